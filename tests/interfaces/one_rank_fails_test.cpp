// Failures of the last rank alone, at any place in any call. This file replaces the allocators of the whole suite.
#include <cstdlib>
#include <new>

#include "support/folders.hpp"
#include "support/job.hpp"

namespace {

// Lets `grants` allocations through, and then refuses `refusals`.
struct Shortage {
    std::int64_t grants = 0, refusals = 0;
    bool struck = false;

    bool strikes() {
        if (grants-- > 0 || refusals-- <= 0) return false;
        return struck = true;
    }
};

// The CPU back end takes its fields from aligned_alloc. All that is small comes from new.
thread_local Shortage *of_fields = nullptr, *of_small_things = nullptr;

} // namespace

extern "C" void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
    void* memory = nullptr;
    if (of_fields != nullptr && of_fields->strikes()) return nullptr;
    return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
}

// They are not inlined, or the compiler would see new paired with free.
[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
    return of_small_things != nullptr && of_small_things->strikes() ? nullptr : std::malloc(bytes);
}
[[gnu::noinline]] void* operator new(std::size_t bytes) {
    void* memory = operator new(bytes, std::nothrow);
    return memory != nullptr ? memory : throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace test {
namespace {

constexpr std::int64_t for_ever = INT64_MAX;

qslash_status call_during(Shortage& shortage, Shortage*& allocator, const Call& call) {
    allocator = on_last_rank() ? &shortage : nullptr;
    const qslash_status status = call();
    allocator = nullptr;
    return status;
}

void expect_on_all_ranks(qslash_status status, qslash_status expected, const std::string& cause) {
    EXPECT_FAILS(status, expected, cause);
    EXPECT_EQ(qslash_last_error(), from_first_rank(qslash_last_error()));
}

class OneRankFails : public testing::Test {
protected:
    Array job(const Runner& run = run_once) const {
        return whole_job(Lattice(job_options(best_cpu)), folder.file("field"), run);
    }
    const TemporaryFolder folder;
};

TEST_F(OneRankFails, ForWantOfRoomForAFieldAndTheCallCanBeRepeated) {
    int failures = 0;
    const Array results = job([&](const char* text, const Call& call) {
        SCOPED_TRACE(text);
        // Long calls repeat the same allocations, so the steps grow.
        for (std::int64_t grants = 0;; grants += 1 + grants / 64, ++failures) {
            Shortage shortage{grants, for_ever};
            const qslash_status status = call_during(shortage, of_fields, call);
            if (!on_any_rank(shortage.struck)) return run_once(text, [&] { return status; });
            expect_on_all_ranks(status, QSLASH_OUT_OF_MEMORY, "out of host memory");
        }
    });
    EXPECT_GT(failures, 300);
    EXPECT_TRUE(results == job());
}

TEST_F(OneRankFails, ForWantOfRoomForABatchWhichIsThenSplit) {
    const Problem problem(best_cpu, sample_action("wilson"));
    const Solver solver(problem.dirac, solver_options());
    const Array b = problem.source(4), expected = solver.solve(b).x;
    for (const std::int64_t grants : {0, 5, 20}) {
        Shortage shortage{grants, 1};
        Array x;
        call_during(shortage, of_fields, [&] { return x = solver.solve(b).x, QSLASH_SUCCESS; });
        EXPECT_TRUE(on_any_rank(shortage.struck));
        EXPECT_EQ(distance(x, expected), 0);
    }
}

// An error of a device takes the same path as this exception.
TEST_F(OneRankFails, AnywhereAndNoRankIsLeftWaiting) {
    struct ContextEnded {};
    Shortage plenty{for_ever};
    const Array expected = job([&](const char* text, const Call& call) {
        run_once(text, [&] { return call_during(plenty, of_small_things, call); });
    });
    std::int64_t total = for_ever - plenty.grants;
    MPI_Bcast(&total, 1, MPI_INT64_T, rank_count() - 1, MPI_COMM_WORLD);
    constexpr int trials = 40;
    int ended = 0;
    for (int trial = 0; trial < trials; ++trial) {
        // Early calls allocate little, so they get more than their share of the trials.
        Shortage shortage{total * trial * trial / (trials * trials), trial % 2 == 0 ? 1 : for_ever};
        try {
            const Array results = job([&](const char* text, const Call& call) {
                SCOPED_TRACE(text);
                const qslash_status status = call_during(shortage, of_small_things, call);
                if (!on_any_rank(status != QSLASH_SUCCESS)) return;
                expect_on_all_ranks(status, QSLASH_OUT_OF_MEMORY, "out of host memory");
                shortage.refusals = 0;
                const qslash_status again = call();
                if (again == QSLASH_SUCCESS) return;
                expect_on_all_ranks(again, QSLASH_OUT_OF_MEMORY, "can only be destroyed");
                throw ContextEnded{};
            });
            EXPECT_TRUE(results == expected) << trial;
        } catch (const ContextEnded&) {
            ++ended;
        }
        EXPECT_TRUE(on_any_rank(shortage.struck));
    }
    EXPECT_GT(ended, 0);
    EXPECT_TRUE(job() == expected);
}

TEST_F(OneRankFails, AtEachAllocationOfANewContext) {
    qslash_context_options options = job_options(best_cpu);
    std::ranges::copy(Extents{0, 0, 0, rank_count() - 1 - rank()}, options.position);
    int failures = 0;
    for (std::int64_t grants = 0;; ++grants) {
        Shortage shortage{grants, for_ever};
        ContextHandle context;
        const qslash_status status = call_during(
            shortage, of_small_things, [&] { return qslash_context_create(MPI_COMM_WORLD, &options, context.out()); });
        if (!on_any_rank(shortage.struck)) break;
        expect_on_all_ranks(status, QSLASH_OUT_OF_MEMORY, "out of host memory");
        EXPECT_EQ(context, nullptr);
        ++failures;
    }
    EXPECT_GT(failures, 3);
}

class Breakdown : public BackendTest {};
ON_FAST_BACKENDS(Breakdown);

TEST_P(Breakdown, OfACallbackEndsOnlyItsOwnContext) {
    const Problem problem(backend(), sample_action("wilson")), other(backend(), sample_action("wilson"));
    qslash_solver_options options = solver_options();
    options.progress = [](void*, int, double) -> int { return on_last_rank() ? throw 1 : 0; };
    const FieldHandle b = problem.dirac.load(problem.source(), QSLASH_ALL_SITES);
    const qslash_status status =
        qslash_solve_field(Solver(problem.dirac, options), problem.dirac.field(QSLASH_ALL_SITES, 1), b, nullptr);
    expect_on_all_ranks(status, QSLASH_INTERNAL_ERROR, "a callback threw");
    expect_on_all_ranks(problem.dirac.try_to_apply(), QSLASH_INTERNAL_ERROR, "can only be destroyed");
    other.solve(solver_options(), other.source());
}

TEST_P(Breakdown, IsNotCausedByAFieldThatNoMachineHolds) {
    const Lattice lattice(backend(), {16, 16, 16, 16});
    qslash_action action = sample_action("domain_wall");
    action.ls = QSLASH_MAX_LS;
    const Dirac dirac(lattice, action);
    FieldHandle field;
    const qslash_status status =
        qslash_field_create(dirac, QSLASH_ALL_SITES, QSLASH_MAX_COLUMNS, QSLASH_DOUBLE, field.out());
    expect_on_all_ranks(status, QSLASH_OUT_OF_MEMORY, "memory");
    EXPECT_EQ(field, nullptr);
    REQUIRE_OK(qslash_field_create(dirac, QSLASH_EVEN, 1, QSLASH_HALF, field.out()));
}

} // namespace
} // namespace test
