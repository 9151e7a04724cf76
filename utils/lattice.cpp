#include "lattice.hpp"

#include <algorithm>
#include <string_view>

namespace command {
namespace {

Context create_context(const CommonOptions& chosen, const Extents& extents) {
    qslash_context_options options;
    qslash_context_options_init(&options);
    for (int mu = 0; mu < 4; ++mu) {
        options.lattice[mu] = extents[mu];
        options.grid[mu] = chosen.grid[mu];
        options.self_exchange[mu] = chosen.self_exchange[mu];
    }
    options.backend = chosen.backend;
    options.simd = chosen.simd;
    options.transport = chosen.transport;
    options.verbosity = chosen.debug ? QSLASH_DEBUG : chosen.verbose ? QSLASH_VERBOSE : QSLASH_SILENT;
    options.tune = !chosen.no_tune;
    options.profile = chosen.profile;
    return Context(MPI_COMM_WORLD, &options);
}

} // namespace

Lattice::Lattice(const CommonOptions& options, const Extents& global)
    : extents(global), context(create_context(options, global)), profiling(options.profile) {
    check(qslash_context_get_info(context, &info));
}

std::optional<size_t> Lattice::local_site(const Extents& coordinates) const {
    size_t site = 0;
    for (int mu = 3; mu >= 0; --mu) {
        const int x = coordinates[mu] - info.origin[mu];
        if (x < 0 || x >= info.local[mu]) return std::nullopt;
        site = site * info.local[mu] + x;
    }
    return site;
}

Profile Lattice::profile(const Profile& earlier) const {
    if (!profiling) return {};
    int count = 0;
    check(qslash_context_get_profile(context, nullptr, 0, &count));
    Profile kernels(count);
    check(qslash_context_get_profile(context, kernels.data(), count, &count));
    for (auto& kernel : kernels)
        for (const auto& before : earlier)
            if (std::string_view(kernel.name) == before.name) {
                kernel.calls -= before.calls;
                kernel.seconds -= before.seconds;
                kernel.bytes -= before.bytes;
                kernel.flops -= before.flops;
            }
    std::erase_if(kernels, [](const auto& kernel) { return kernel.calls == 0; });
    std::sort(kernels.begin(), kernels.end(), [](const auto& a, const auto& b) { return a.seconds > b.seconds; });
    return kernels;
}

qslash_solver_options solver_options(const SolverOptions& chosen) {
    qslash_solver_options options;
    qslash_solver_options_init(&options);
    options.method = chosen.method.value_or(options.method);
    options.precision = chosen.precision.value_or(options.precision);
    options.tolerance = chosen.tolerance.value_or(options.tolerance);
    options.max_iterations = chosen.max_iterations.value_or(options.max_iterations);
    if (chosen.no_polynomial) options.polynomial = 0;
    return options;
}

} // namespace command
