// Whole solves with halos: on any cut of the lattice, and by any transport. These run on three ranks too.
#include "comm/decomposition.hpp"
#include "support/solver.hpp"

namespace test {
namespace {

qslash_action heavy(qslash_action action) {
    action.mass = is_staggered(action) ? 2.5 : is_domain_wall(action) ? 0.9 : 4;
    if (is_domain_wall(action)) action.m5 = 0.1, action.ls = 2;
    return with_phases(action);
}

// Each solver's answers, one after another.
Array answers(const Lattice& lattice, const qslash_action& action, double tolerance) {
    REQUIRE_OK(qslash_gauge_formula(lattice.gauge(), 1));
    const Dirac dirac(lattice, action);
    const Array b = formula_field(dirac.shape(), 2);
    Array all;
    const auto keep = [&](const Solution& solution) {
        EXPECT_EQ(solution.status, QSLASH_SUCCESS);
        append(all, solution.x);
    };
    for (const qslash_method method : {QSLASH_CG, QSLASH_BICGSTAB, QSLASH_GCR}) {
        if (method == QSLASH_BICGSTAB ? !is_wilson_like(action) : method == QSLASH_GCR && is_domain_wall(action))
            continue;
        qslash_solver_options options = solver_options(full, method);
        options.tolerance = tolerance;
        keep(Solver(dirac, options).solve(b));
    }
    qslash_solver_options options = solver_options(matrix_of(QSLASH_SCHUR_SYMMETRIC, QSLASH_EVEN, QSLASH_NORMAL));
    options.tolerance = tolerance;
    keep(Solver(dirac, options).solve_shifted(b, {0, 0.5}));
    return all;
}

class SolvesOnManyRanks : public ActionTest {};
FOR_ACTIONS(SolvesOnManyRanks, fast_backends(), every_action());

// The grid, and the direction that has 6 sites on a rank, change with the mask.
TEST_P(SolvesOnManyRanks, GiveTheOneRankAnswerUnderEveryMask) {
    const qslash_action sample = heavy(action());
    const std::vector<Extents> grids = every_grid();
    for (int mask = 0; mask < 16; ++mask) {
        Decomposition cut{{2, 2, 2, 2}, grids[mask % grids.size()], mask};
        for (int mu = 0; mu < 4; ++mu) {
            const bool has_halo = cut.grid[mu] > 1 || cut.exchanges_with_itself(mu);
            const bool thick = (has_long_links(sample) && has_halo) || (mu == 3 && sample.open_boundaries != 0);
            cut.extents[mu] = cut.grid[mu] * (mu == mask % 5 ? 6 : thick || mu == mask % 3 ? 4 : 2);
        }
        SCOPED_TRACE(cut.describe());
        const Array on_one = answers(Lattice(backend(), cut.extents, MPI_COMM_SELF), sample, 1e-7);
        EXPECT_LE(distance(answers(cut.lattice(backend()), sample, 1e-7), on_one), 1e-6);
    }
}

class Transports : public ActionTest {};
FOR_ACTIONS(Transports, fast_backends(), main_actions);

TEST_P(Transports, GiveTheSameBits) {
    const Extents grid = every_grid().back();
    Array first;
    for (const qslash_transport transport :
         {QSLASH_TRANSPORT_DIRECT, QSLASH_TRANSPORT_STAGED, QSLASH_TRANSPORT_MPI, QSLASH_TRANSPORT_AUTO}) {
        SCOPED_TRACE("transport " + std::to_string(transport));
        qslash_context_options options =
            Decomposition{times({4, 4, 4, 6}, grid), grid, 0b1101, transport}.options(backend());
        options.tune = transport == QSLASH_TRANSPORT_AUTO && GetParam().action == "staggered" ? 1 : 0;
        const bool gpu = backend().kind == QSLASH_BACKEND_GPU;
        if (ContextHandle context; transport == (gpu ? QSLASH_TRANSPORT_MPI : QSLASH_TRANSPORT_STAGED) &&
                                   qslash_context_create(MPI_COMM_WORLD, &options, context.out()) != QSLASH_SUCCESS) {
            EXPECT_TRUE(std::string(qslash_last_error()).contains(gpu ? "CUDA-aware" : "GPU"));
            continue;
        }
        const Array found = answers(Lattice(options), heavy(action()), 1e-12);
        if (first.empty()) first = found;
        EXPECT_EQ(norm(found - first), 0);
    }
}

class DirectFaces : public BackendTest {};
ON_FAST_BACKENDS(DirectFaces);

// The ranks of a test share a node.
TEST_P(DirectFaces, ReachOtherProcessesOnAGpu) {
    if (rank_count() == 1) GTEST_SKIP() << "needs a neighbour";
    const Extents grid = every_grid().back();
    qslash_context_options options =
        Decomposition{times({4, 4, 4, 4}, grid), grid, 0, QSLASH_TRANSPORT_DIRECT}.options(backend());
    options.profile = 1;
    const Lattice lattice(options);
    REQUIRE_OK(qslash_gauge_formula(lattice.gauge(), 1));
    const Dirac dirac(lattice, action_of(QSLASH_WILSON, 1));
    const FieldHandle in = dirac.field(QSLASH_ALL_SITES, 1), out = dirac.field(QSLASH_ALL_SITES, 1);
    const auto faces_after_a_product = [&](std::string_view way) {
        REQUIRE_OK(qslash_apply_field(dirac, full, out, in));
        std::vector<qslash_profile_entry> entries(100);
        int count = 0;
        REQUIRE_OK(qslash_context_get_profile(lattice.context(), entries.data(), 100, &count));
        entries.resize(count);
        const auto found = std::ranges::find_if(entries, [&](const auto& entry) { return entry.name == way; });
        return found == entries.end() ? 0 : found->calls;
    };
    const bool on_gpu = backend().kind == QSLASH_BACKEND_GPU;
    const auto sent = faces_after_a_product("faces sent by MPI"); // with those of the links
    EXPECT_EQ(faces_after_a_product("faces sent by MPI") == sent, on_gpu);
    EXPECT_EQ(faces_after_a_product("faces written directly") > 0, on_gpu);
}

} // namespace
} // namespace test
