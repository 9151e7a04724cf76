// Runs a test once on each back end. Its name ends in the back end's, so --gtest_filter='*/gpu*' selects one.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "api.hpp"
#include "geometry.hpp"
#include "ranks.hpp"

namespace test {

struct Backend {
    const char* name;
    qslash_backend kind;
    qslash_simd simd;
};

inline std::ostream& operator<<(std::ostream& out, const Backend& backend) { return out << backend.name; }

inline constexpr Backend best_cpu{"cpu", QSLASH_BACKEND_CPU, QSLASH_SIMD_AUTO};
inline constexpr Backend gpu{"gpu", QSLASH_BACKEND_GPU, QSLASH_SIMD_AUTO};

inline std::vector<Backend> fast_backends() { return {best_cpu, gpu}; }

// Several ranks leave out the slower instruction sets, to save time.
inline std::vector<Backend> every_backend() {
    if (rank_count() > 1) return fast_backends();
    return {{"cpu_portable", QSLASH_BACKEND_CPU, QSLASH_SIMD_PORTABLE},
            {"cpu_avx2", QSLASH_BACKEND_CPU, QSLASH_SIMD_AVX2},
            {"cpu_avx512", QSLASH_BACKEND_CPU, QSLASH_SIMD_AVX512},
            gpu};
}

// Options with no tuning, no cache and a grid of the library's choice.
inline qslash_context_options context_options(const Backend& backend, const Extents& extents) {
    qslash_context_options options;
    qslash_context_options_init(&options);
    std::copy(extents.begin(), extents.end(), options.lattice);
    options.backend = backend.kind;
    options.simd = backend.simd;
    options.tune = 0;
    options.tune_cache = "";
    return options;
}

// For SetUp. Every machine has a CPU, so the refusal of a plain one is left to fail the test.
inline void skip_without_hardware(const Backend& backend) {
    if (backend.kind == QSLASH_BACKEND_CPU && backend.simd <= QSLASH_SIMD_PORTABLE) return;
    const qslash_context_options options = context_options(backend, {2, 2, 2, 2 * rank_count()});
    ContextHandle context;
    if (qslash_context_create(MPI_COMM_WORLD, &options, context.out()) != QSLASH_SUCCESS)
        GTEST_SKIP() << qslash_last_error();
}

// Derive a suite from this, write its tests with TEST_P, and name it in one of the macros below.
class BackendTest : public testing::TestWithParam<Backend> {
protected:
    void SetUp() override { skip_without_hardware(backend()); }
    static const Backend& backend() { return GetParam(); }
};

} // namespace test

#define ON_EVERY_BACKEND(Suite)                                                                                        \
    INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(test::every_backend()), testing::PrintToStringParamName())
#define ON_FAST_BACKENDS(Suite)                                                                                        \
    INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(test::fast_backends()), testing::PrintToStringParamName())
