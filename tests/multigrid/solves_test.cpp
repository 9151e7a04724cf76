// Solves by multigrid: their answers, their iterations, and the life of a set-up.
#include "setup.hpp"

#include "support/folders.hpp"

namespace test {
namespace {

// A fall back to CG would hide a cycle that does not work.
Solution solve(const Problem& problem, const qslash_solver_options& options, const Array& b, int most_iterations) {
    Solution solution = problem.solve(options, b);
    for (const qslash_result& result : solution.results) {
        EXPECT_EQ(result.final_method, QSLASH_MULTIGRID) << describe(options.matrix);
        EXPECT_LE(result.iterations, most_iterations) << describe(options.matrix);
    }
    return solution;
}

class MultigridActions : public ActionTest {};
FOR_ACTIONS(MultigridActions, fast_backends(),
            (Names{"wilson", "clover", "twisted_mass", "twisted_clover", "open_wilson"}));

TEST_P(MultigridActions, AgreeWithCg) {
    const Problem problem(backend(), action());
    const Multigrid multigrid(problem.dirac, cheap_multigrid());
    const Array b = problem.source(2);
    EXPECT_LT(
        distance(solve(problem, multigrid.solver(), b, 10).x, problem.solve(solver_options(full, QSLASH_CG), b).x),
        1e-9);
}

Links thermalised_links(const Backend& backend, const Extents& extents) {
    const Lattice lattice(backend, extents);
    REQUIRE_OK(qslash_gauge_heatbath(lattice.gauge(), 6.0, 1, 0, 10));
    return {extents, lattice.links()};
}

double mass_of(double kappa) { return 0.5 / kappa - 4; }

qslash_action light_quark(double mu) {
    qslash_action action = action_of(QSLASH_TWISTED_CLOVER, mass_of(0.1352));
    action.csw_spatial = action.csw_temporal = 1.769;
    action.mu = mu;
    return action;
}

// Two smoothing steps leave the work to the coarse levels.
qslash_multigrid_options weak_smoother(int levels) {
    qslash_multigrid_options options = cheap_multigrid(levels);
    std::fill_n(options.block[0], 4, 2);
    options.vectors[0] = 16;
    options.setup_iterations[0] = 24;
    options.smoothing_steps[0] = 2;
    return options;
}

class MultigridSolves : public BackendTest {
protected:
    static Links links() { return thermalised_links(backend(), {4, 4, 8, 8}); }
};
ON_FAST_BACKENDS(MultigridSolves);

TEST_P(MultigridSolves, EveryMatrixTakesAboutAsLongAsD) {
    const qslash_action action = light_quark(0.1);
    const Problem problem(backend(), action, links());
    const Multigrid multigrid(problem.dirac, weak_smoother(2));
    const auto loose = [&](const qslash_matrix& matrix) {
        qslash_solver_options options = multigrid.solver(matrix);
        options.tolerance = 1e-6;
        return options;
    };
    const int of_d = solve(problem, loose(full), problem.source(), 30).iterations();
    for (const qslash_matrix& matrix : every_matrix(action))
        if (matrix.form != QSLASH_HOP && matrix.variant != QSLASH_NORMAL)
            solve(problem, loose(matrix), problem.source(), of_d + of_d / 3);
}

TEST_P(MultigridSolves, FourLevelsAndABatchGiveEachColumnItsOwnAnswer) {
    const Problem problem(backend(), light_quark(0.01), thermalised_links(backend(), {4, 4, 4, 16}));
    qslash_multigrid_options options = weak_smoother(4);
    options.block[0][3] = 1;
    const Multigrid multigrid(problem.dirac, options);
    Array b = problem.source(4);
    append(b, Array(problem.shape().size()));
    const Solution batch = solve(problem, multigrid.solver(), b, 50);
    const Solution alone = solve(problem, multigrid.solver(), column(problem.shape(), b, 3), 50);
    EXPECT_LT(distance(column(problem.shape(), batch.x, 3), alone.x), 1e-8);
    EXPECT_NEAR(batch.results[3].iterations, alone.iterations(), 1);
    EXPECT_EQ(batch.results[4].iterations, 0);
}

TEST_P(MultigridSolves, OneSetUpServesOtherMassesAndBothSignsOfMu) {
    const Links u = links();
    const Problem problem(backend(), light_quark(0.01), u);
    const Multigrid multigrid(problem.dirac, weak_smoother(3));
    const Array b = problem.source();
    const int lightest = solve(problem, multigrid.solver(), b, 50).iterations();
    const Dirac other(problem.lattice, light_quark(0.01));
    const Solver solver(other, multigrid.solver());
    qslash_action heavy = light_quark(0);
    heavy.mass = mass_of(0.12);
    for (const qslash_action& action : {light_quark(-0.01), light_quark(0.2), heavy}) {
        REQUIRE_OK(qslash_operator_update(other, &action));
        const Solution solution = solver.solve(b);
        EXPECT_LT(distance(Reference(u, action).apply(full, solution.x), b), 1.01e-10);
        EXPECT_LE(solution.iterations(), lightest + 2);
    }
    EXPECT_EQ(multigrid.info().setups, 1);
}

TEST_P(MultigridSolves, SmallChangesOfTheLinksRefreshItAndLargeOnesStartAfresh) {
    const Links u = links(), noise = formula_links(u.extents, 5);
    const qslash_action action = light_quark(0.01);
    const Problem problem(backend(), action, u);
    int spent = 0;
    qslash_multigrid_options options = weak_smoother(2);
    options.user = &spent;
    options.progress = [](void* user, int, int iteration, double) { return *static_cast<int*>(user) = iteration, 0; };
    const Multigrid multigrid(problem.dirac, options);
    const Solver solver(problem.dirac, multigrid.solver());
    const Array b = problem.source();
    const int before = solver.solve(b).iterations(), spent_before = spent;
    const auto iterations_on = [&](const Links& changed) {
        problem.lattice.load_links(changed.array);
        const Solution solution = solver.solve(b);
        EXPECT_LT(distance(Reference(changed, action).apply(full, solution.x), b), 1.01e-10);
        return solution.iterations();
    };

    const Links stepped = make_links(
        u.extents, [&](const Coordinates& x, int mu) { return reunitarised(u.at(x, mu) + 0.05 * noise.at(x, mu)); });
    EXPECT_LE(iterations_on(stepped), before + 3);
    EXPECT_LE(3 * spent, spent_before);
    REQUIRE_OK(qslash_multigrid_refresh(multigrid));
    EXPECT_EQ(std::pair(multigrid.info().setups, multigrid.info().refreshes), std::pair(1, 1));
    const int afresh = iterations_on(GaugeTransformation(u.extents, 6)(u));
    EXPECT_EQ(afresh, Solver(problem.dirac, Multigrid(problem.dirac, options).solver()).solve(b).iterations());
    EXPECT_EQ(std::pair(multigrid.info().setups, multigrid.info().refreshes), std::pair(2, 1));
}

TEST_P(MultigridSolves, DefaultsSolveLightTwistedMassOnAPublishedField) {
    SKIP_WITHOUT_GAUGE_FILES();
    const Lattice lattice(backend(), {8, 8, 8, 8});
    REQUIRE_OK(qslash_gauge_read(lattice.gauge(), gauge_file("milc/lat.sample.l8888").c_str()));
    qslash_action action = action_of(QSLASH_TWISTED_MASS, mass_of(0.157));
    action.mu = 0.005;
    const Problem problem(backend(), action, {lattice.extents(), lattice.links()});
    solve(problem, solver_options(full, QSLASH_MULTIGRID), problem.source(), 40);
}

TEST_P(MultigridSolves, TuningChangesNoBit) {
    if (rank_count() > 1) GTEST_SKIP() << "slow on several ranks";
    const auto solution = [&](int tune) {
        qslash_context_options options = context_options(backend(), small_extents());
        options.tune = tune;
        const Lattice lattice(options);
        load_formula_links(lattice);
        const Dirac dirac(lattice, sample_action("wilson"));
        const Multigrid multigrid(dirac, cheap_multigrid());
        return Solver(dirac, multigrid.solver()).solve(formula_field(dirac.shape(), 2, 6)).x;
    };
    EXPECT_TRUE(solution(1) == solution(0));
}

// Its blocks have one site, and fewer components than there are vectors.
TEST_P(MultigridSolves, TheSmallestLatticeAndFreeFieldsWork) {
    const Problem problem(backend(), sample_action("wilson"), unit_links({2, 2, 2, 2 * rank_count()}));
    solve(problem, solver_options(full, QSLASH_MULTIGRID), problem.source(), 10);
}

TEST_P(MultigridSolves, ASolverOutlivesItsSetUpAndThatOperator) {
    const Problem problem(backend(), sample_action("clover"));
    std::optional<Solver> solver;
    {
        const Dirac other(problem.lattice, sample_action("wilson"));
        solver.emplace(problem.dirac, Multigrid(other, cheap_multigrid()).solver());
    }
    load_formula_links(problem.lattice, 2);
    const Solution solution = solver->solve(problem.source());
    EXPECT_EQ(solution.status, QSLASH_SUCCESS);
    EXPECT_EQ(solution.results[0].final_method, QSLASH_MULTIGRID);
}

TEST_P(MultigridSolves, WhatItCannotDoIsRefused) {
    const Problem problem(backend(), sample_action("wilson"));
    qslash::MultigridHandle handle;
    const auto create = [&](const auto& change) {
        qslash_multigrid_options options = cheap_multigrid();
        change(options);
        return qslash_multigrid_create(problem.dirac, &options, handle.out());
    };
    EXPECT_REFUSED(create([](auto& o) { o.size = 0; }), "qslash_multigrid_options_init");
    EXPECT_REFUSED(create([](auto& o) { o.levels = 1; }), "levels");
    EXPECT_REFUSED(create([](auto& o) { o.levels = 4; }), "do not coarsen");
    EXPECT_REFUSED(create([](auto& o) { o.vectors[0] = 20; }), "multiple of 8");
    EXPECT_REFUSED(create([](auto& o) { o.block[0][2] = -1; }), "block");
    EXPECT_REFUSED(create([](auto& o) { o.coarse_mu = NAN; }), "coarse mu");
    const qslash_setup_progress last_rank_stops = [](void*, int, int, double) {
        return int(rank() == rank_count() - 1);
    };
    EXPECT_FAILS(create([&](auto& o) { o.progress = last_rank_stops; }), QSLASH_NOT_CONVERGED, "cancelled");
    EXPECT_EQ(qslash_multigrid(handle), nullptr);

    const Multigrid multigrid(problem.dirac, cheap_multigrid());
    Array out(problem.shape().size()), in(out.size());
    EXPECT_REFUSED(qslash_multigrid_apply(multigrid, QSLASH_RESTRICTOR, 2, reals(out), reals(in), 1), "levels");
    in[1] = on_last_rank() ? NAN : 0;
    for (const qslash_multigrid_part part : {QSLASH_PROLONGATOR, QSLASH_RESTRICTOR, QSLASH_COARSE_OPERATOR}) {
        EXPECT_REFUSED(qslash_multigrid_apply(multigrid, part, 1, reals(out), reals(out), 1), "overlap");
        EXPECT_REFUSED(qslash_multigrid_apply(multigrid, part, 1, reals(out), reals(in), 1), "NaN");
    }
    SolverHandle solver;
    const auto use = [&](const Dirac& dirac, const auto& change) {
        qslash_solver_options options = multigrid.solver();
        change(options);
        return qslash_solver_create(dirac, &options, solver.out());
    };
    EXPECT_REFUSED(use(problem.dirac, [](auto& o) { o.method = QSLASH_CG; }), "method");
    EXPECT_REFUSED(use(problem.dirac, [](auto& o) { o.precision = QSLASH_HALF; }), "precision");
    EXPECT_REFUSED(use(problem.dirac, [](auto& o) { o.matrix.variant = QSLASH_NORMAL; }), "normal");
    EXPECT_REFUSED(use(Dirac(problem.lattice, sample_action("staggered")), [](auto&) {}), "staggered");
    const Problem elsewhere(backend(), sample_action("wilson"));
    EXPECT_REFUSED(use(elsewhere.dirac, [](auto&) {}), "another gauge field");
}

} // namespace
} // namespace test
