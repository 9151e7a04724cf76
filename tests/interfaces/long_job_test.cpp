// What a long, large or threaded job needs: flat memory, wide indices and contexts that keep to themselves.
#include <future>
#include <malloc.h>
#ifdef QS_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#define QS_TARGET portable // for the arithmetic of kernels
#include "field/site.hpp"
#include "io/payload.hpp"
#include "support/folders.hpp"
#include "support/job.hpp"

namespace test {
namespace {

// glibc keeps a few freed blocks of each small size, and counts them as in use. A full cache always counts the same.
void fill_cache_of_freed_blocks() {
    for (std::size_t bytes = 24; bytes <= 1032; bytes += 16) {
        const std::vector blocks(64, std::vector<char>(bytes));
    }
}

// Bytes of the heap and of the whole device.
double memory_in_use([[maybe_unused]] const Backend& backend) {
    std::size_t free = 0, total = 0;
#ifdef QS_WITH_CUDA
    if (backend.kind == QSLASH_BACKEND_GPU) {
        EXPECT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
    }
#endif
    // The heap comes last, because the first call above starts this program's own copy of the CUDA runtime.
    fill_cache_of_freed_blocks();
    const auto heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd + total - free);
}

std::ptrdiff_t open_files() { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); }

class LongJob : public BackendTest {};
ON_FAST_BACKENDS(LongJob);

TEST_P(LongJob, TenThousandCyclesLeaveMemoryFlat) {
    if (rank_count() > 1) GTEST_SKIP() << "ranks that share a device see each other's memory";
    const Extents extents{4, 4, 4, 4};
    const Links u = formula_links(extents, 1);
    const Array b = formula_field({extents}, 2);
    Array x(b.size());
    qslash_solver_options options = solver_options();
    options.tolerance = 1e-3;
    const auto cycle = [&](const Lattice& lattice, int number) {
        const qslash_action action = number % 2 == 0 ? action_of(QSLASH_STAGGERED, 8) : [] {
            qslash_action clover = sample_action("clover");
            clover.mass = 8;
            return clover;
        }();
        GaugeHandle gauge;
        OperatorHandle op;
        SolverHandle solver;
        REQUIRE_OK(qslash_gauge_create(lattice.context(), gauge.out()));
        REQUIRE_OK(qslash_gauge_load(gauge, reals(u.array)));
        REQUIRE_OK(qslash_operator_create(gauge, &action, op.out()));
        REQUIRE_OK(qslash_solver_create(op, &options, solver.out()));
        REQUIRE_OK(qslash_solve(solver, reals(x), reals(b), 1, nullptr));
    };
    const Lattice lattice(backend(), extents);
    const auto memory_after = [&](int cycles) {
        for (int number = 0; number < cycles; ++number) {
            cycle(lattice, number);
            if (number % 50 == 0) cycle(Lattice(backend(), extents), number / 50);
        }
        return memory_in_use(backend());
    };
    const double settled = memory_after(200);
    // The smallest block of the heap has 32 bytes.
    EXPECT_LT(memory_after(10000) - settled, 10000 * 16);
}

// A write to an input, or a read beyond its end, is a segmentation fault.
TEST_P(LongJob, EveryCallLeavesItsInputsAlone) {
    const TemporaryFolder folder;
    EXPECT_TRUE(std::isfinite(norm(whole_job(Lattice(job_options(backend())), folder.file("field")))));
}

TEST_P(LongJob, EveryCallGivesBackAllThatItTook) {
    const TemporaryFolder folder;
    const auto memory_after = [&](int jobs) {
        for (int job = 0; job < jobs; ++job) whole_job(Lattice(job_options(backend())), folder.file("field"));
        MPI_Barrier(MPI_COMM_WORLD);
        const double memory = memory_in_use(backend());
        MPI_Barrier(MPI_COMM_WORLD);
        return memory;
    };
    // MPI gives a new communicator the lowest free number.
    const auto communicators = [] {
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        const MPI_Fint number = MPI_Comm_c2f(comm);
        MPI_Comm_free(&comm);
        return number;
    };
    // The CUDA driver's own tables grow during the first few contexts.
    const double settled = memory_after(backend().kind == QSLASH_BACKEND_GPU ? 10 : 3);
    const auto handles = std::pair(open_files(), communicators());
    EXPECT_LT(memory_after(10) - settled, 10 * 1536); // the smallest field
    EXPECT_EQ(std::pair(open_files(), communicators()), handles);
}

TEST_P(LongJob, ReleasingTheWorkspaceGivesItAllBack) {
    if (rank_count() > 1) GTEST_SKIP() << "ranks that share a device see each other's memory";
    qslash_context_options options = context_options(backend(), {8, 8, 8, 16});
    options.self_exchange[3] = 1;
    const Lattice lattice(options);
    REQUIRE_OK(qslash_gauge_formula(lattice.gauge(), 1));
    const Dirac dirac(lattice, action_of(QSLASH_WILSON, 4));
    const Solver solver(dirac, solver_options());
    const auto memory_after = [&](int columns) {
        {
            const FieldHandle x = dirac.field(QSLASH_ALL_SITES, columns), b = dirac.field(QSLASH_ALL_SITES, columns);
            REQUIRE_OK(qslash_field_formula(b, 2));
            REQUIRE_OK(qslash_solve_field(solver, x, b, nullptr));
        }
        REQUIRE_OK(qslash_context_release_workspace(lattice.context()));
        return memory_in_use(backend());
    };
    const double after_one = memory_after(1);
    EXPECT_LT(memory_after(24) - after_one, dirac.shape().size() * sizeof(Complex));
}

TEST_P(LongJob, SolvesMayAlternateBetweenTwoActionsOnOneOperator) {
    for (const auto& [name, parameter, other] : {std::tuple("twisted_clover", &qslash_action::mu, -0.2),
                                                 std::tuple("hisq", &qslash_action::naik_epsilon, 0.0)}) {
        std::array actions{sample_action(name), sample_action(name)};
        actions[1].*parameter = other;
        const Problem first(backend(), actions[0]), second(backend(), actions[1]);
        const Array b = first.source();
        const std::array expected{first.solve(solver_options(), b).x, second.solve(solver_options(), b).x};
        const Solver solver(first.dirac, solver_options());
        for (int turn = 1; turn <= 6; ++turn) {
            REQUIRE_OK(qslash_operator_update(first.dirac, &actions[turn % 2]));
            EXPECT_EQ(distance(solver.solve(b).x, expected[turn % 2]), 0) << name << ", turn " << turn;
        }
    }
}

// They also share a folder for tuning, as jobs do.
TEST_P(LongJob, ContextsWorkInSeparateThreads) {
    int level = 0;
    MPI_Query_thread(&level);
    if (level < MPI_THREAD_MULTIPLE) GTEST_SKIP() << "this MPI does not allow it";
    const TemporaryFolder folder, cache;
    qslash_context_options options = job_options(backend());
    const Array expected = whole_job(Lattice(options), folder.file("field"));
    options.tune = 1;
    options.tune_cache = cache.path().c_str();

    std::array<MPI_Comm, 3> comms{};
    for (MPI_Comm& comm : comms) MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    const auto work = [&](int thread) {
        const Lattice lattice(options, comms[thread]);
        const std::string path = folder.file(std::to_string(thread));
        EXPECT_EQ(qslash_gauge_read(lattice.gauge(), path.c_str()), QSLASH_FILE_ERROR);
        EXPECT_TRUE(whole_job(lattice, path) == expected);
        EXPECT_TRUE(std::string(qslash_last_error()).starts_with(path));
    };
    std::array threads{std::async(std::launch::async, work, 0), std::async(std::launch::async, work, 1),
                       std::async(std::launch::async, work, 2)};
    for (auto& thread : threads) thread.get();
    for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
    for (const auto& entry : std::filesystem::directory_iterator(cache.path()))
        EXPECT_EQ(entry.path().extension(), ".json");
    EXPECT_TRUE(whole_job(Lattice(options), folder.file("field")) == expected);
}

// A field that is constant along a periodic fifth dimension sees only the Wilson operator. So the host needs just one
// slice, however long that dimension is.
TEST_P(LongJob, AFieldMayHaveMoreThanTwoToThe31Reals) {
    if (rank_count() > 1) GTEST_SKIP() << "needs the whole field on one rank";
    qslash_context_options options = context_options(backend(), {32, 32, 32, 44});
    options.profile = 1;
    const Lattice lattice(options);
    REQUIRE_OK(qslash_gauge_formula(lattice.gauge(), 1));
    qslash_action action = action_of(QSLASH_DOMAIN_WALL, -1);
    action.ls = QSLASH_MAX_LS;
    const Dirac dirac(lattice, action);
    ASSERT_GT(2 * dirac.shape().size(), std::size_t{1} << 31);
    FieldHandle in, out;
    for (FieldHandle* field : {&in, &out})
        if (qslash_field_create(dirac, QSLASH_ALL_SITES, 1, QSLASH_HALF, field->out()) == QSLASH_OUT_OF_MEMORY)
            GTEST_SKIP() << qslash_last_error();

    const Array slice = formula_field({lattice.extents()}, 2);
    Array expected(slice.size()), first(slice.size()), last(slice.size());
    REQUIRE_OK(
        qslash_apply(Dirac(lattice, action_of(QSLASH_WILSON, -action.m5)), full, reals(expected), reals(slice), 1));
    qslash_layout layout;
    qslash_layout_init(&layout, QSLASH_HOST_DEFAULT);
    layout.fermions.separate = 1;
    REQUIRE_OK(qslash_context_set_layout(lattice.context(), &layout));
    REQUIRE_OK(qslash_field_load(in, std::vector(action.ls, slice.data()).data()));
    REQUIRE_OK(qslash_apply_field(dirac, full, out, in));
    std::vector slices(action.ls, last.data());
    slices[0] = first.data();
    REQUIRE_OK(qslash_field_store(out, slices.data()));
    for (const Array* result : {&first, &last})
        EXPECT_LT(distance(*result, expected), rounding_error(full, QSLASH_HALF));

    std::vector<qslash_profile_entry> entries(100);
    int count = 0;
    REQUIRE_OK(qslash_context_get_profile(lattice.context(), entries.data(), 100, &count));
    EXPECT_GT(std::ranges::max(entries, {}, &qslash_profile_entry::flops).flops, 1320.0 / 12 * dirac.shape().size());
}

TEST(LargeLattice, NumbersItsSitesBeyondTwoToThe31) {
    const Extents extents{192, 192, 192, 384}, last{191, 191, 191, 383};
    const std::int64_t sites = 192LL * 192 * 192 * 384;
    EXPECT_EQ(qslash::volume(extents), sites);
    EXPECT_EQ(qslash::site_at(last, extents), sites - 1);
    EXPECT_EQ(qslash::coordinates_of(sites - 1, extents), last);
    qslash::Geometry of_last_rank{};
    for (int mu = 0; mu < 4; ++mu) {
        of_last_rank.global[mu] = extents[mu];
        of_last_rank.origin[mu] = extents[mu] - 24;
    }
    EXPECT_EQ(qslash::global_index(of_last_rank, {23, 23, 23, 23}), sites - 1);

    const qslash_context_options options = context_options(best_cpu, extents);
    ContextHandle context;
    EXPECT_REFUSED(qslash_context_create(MPI_COMM_WORLD, &options, context.out()), "use more ranks");
}

} // namespace
} // namespace test
