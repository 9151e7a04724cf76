// Slow solves, which go on with a long polynomial. On a GPU these are the tests of rough precision.
#include <numeric>

#include "support/solver.hpp"

namespace test {
namespace {

Links random_links(const Backend& backend, const Extents& extents, double beta = 0) {
    const Lattice lattice(backend, extents);
    REQUIRE_OK(qslash_gauge_heatbath(lattice.gauge(), beta, 1, 0, 2));
    return {extents, lattice.links()};
}

qslash_action slow_action(qslash_action action, qslash_method method) {
    action.mass = !is_wilson_like(action) ? 0.02 : method == QSLASH_CG ? -2.4 : -0.9;
    if (action.mu != 0) action.mu = 0.03;
    if (action.epsilon != 0) action.epsilon = 0.01;
    if (is_domain_wall(action)) action.ls = 6, action.m5 = 2.6;
    return action;
}

// These take some hundreds of iterations. Smearing would make formula links too smooth for that.
Problem slow_problem(const Backend& backend, const qslash_action& action, qslash_method method) {
    return {backend, slow_action(action, method),
            has_long_links(action) ? random_links(backend, small_extents()) : formula_links(small_extents(), 1)};
}

qslash_solver_options with_polynomial(const qslash_matrix& matrix, qslash_method method, int polynomial) {
    qslash_solver_options options = solver_options(matrix, method);
    options.polynomial = polynomial;
    return options;
}

// A wrong polynomial would show only in the number of iterations, or in a fallback.
void expect_as_good_as_none(const Problem& problem, const qslash_matrix& matrix, qslash_method method) {
    SCOPED_TRACE(describe(matrix));
    const Solution plain = problem.solve(with_polynomial(matrix, method, 0), problem.source());
    const Solution solution = problem.solve(with_polynomial(matrix, method, 1), problem.source());
    EXPECT_GT(norm(solution.x - plain.x), 0) << "it was not used in " << plain.iterations() << " iterations";
    EXPECT_LT(solution.iterations(), 2 * plain.iterations());
    EXPECT_EQ(solution.results[0].final_method, method);
    EXPECT_EQ(solution.results[0].final_precision, QSLASH_HALF);
}

class Chebyshev : public ActionTest {};
FOR_ACTIONS(Chebyshev, fast_backends(),
            (Names{"twisted_mass", "twisted_clover", "clover_doublet", "mobius", "zmobius", "staggered", "asqtad"}));

TEST_P(Chebyshev, TakesAboutAsManyProducts) {
    expect_as_good_as_none(slow_problem(backend(), action(), QSLASH_CG), full, QSLASH_CG);
}

class TunedPolynomials : public ActionTest {};
FOR_ACTIONS(TunedPolynomials, fast_backends(), (Names{"clover_doublet", "mobius", "asqtad"}));

// The tuner tries many shapes of the rough stencils, and of those that pass slices through shared memory.
TEST_P(TunedPolynomials, GiveTheUntunedBits) {
    const Problem problem = slow_problem(backend(), action(), QSLASH_CG);
    const auto solve = [&](int tune, int polynomial) {
        qslash_context_options context = context_options(backend(), small_extents());
        std::ranges::copy(problem.lattice.info().grid, context.grid);
        context.tune = tune;
        const Lattice lattice(context);
        lattice.load_links(problem.lattice.links());
        qslash_solver_options options = with_polynomial(full, QSLASH_CG, polynomial);
        options.max_iterations = 200;
        return Solver(Dirac(lattice, slow_action(action(), QSLASH_CG)), options).solve(problem.source(2)).x;
    };
    const Array untuned = solve(0, 1);
    EXPECT_EQ(norm(solve(1, 1) - untuned), 0);
    EXPECT_GT(norm(solve(0, 0) - untuned), 0) << "the polynomial was not used";
}

class VerySlowSolves : public BackendTest {};
ON_FAST_BACKENDS(VerySlowSolves);

// Iterations come in steps of 17 with the polynomial, and of 16 or fewer without.
TEST_P(VerySlowSolves, DropThePolynomialAgain) {
    const Problem problem(backend(), action_of(QSLASH_STAGGERED, 0.002), random_links(backend(), {8, 8, 8, 8}));
    qslash_solver_options options = with_polynomial(full, QSLASH_CG, 1);
    options.max_iterations = 3000;
    std::vector<int> counts;
    options.user = &counts;
    options.progress = [](void* user, int iteration, double) {
        static_cast<std::vector<int>*>(user)->push_back(iteration);
        return 0;
    };
    Solver(problem.dirac, options).solve(problem.source());
    std::adjacent_difference(counts.begin(), counts.end(), counts.begin());
    EXPECT_GT(std::ranges::count(counts, 17), 1000 / 17);
    EXPECT_GT(std::count(counts.end() - 10, counts.end(), 16), 5);
}

class LargeLattices : public BackendTest {};
ON_FAST_BACKENDS(LargeLattices);

// They have smaller rough links, and add the polynomial's terms up in groups.
TEST_P(LargeLattices, TakeAboutAsManyProducts) {
    if (backend().kind != QSLASH_BACKEND_GPU || rank_count() > 1) GTEST_SKIP() << "needs a whole GPU";
    const Lattice lattice(backend(), {32, 32, 32, 40});
    REQUIRE_OK(qslash_gauge_heatbath(lattice.gauge(), 6, 1, 0, 5));
    const Dirac dirac(lattice, action_of(QSLASH_WILSON, -0.7));
    const FieldHandle x = dirac.field(QSLASH_ALL_SITES, 1), b = dirac.field(QSLASH_ALL_SITES, 1);
    REQUIRE_OK(qslash_field_formula(b, 2));
    for (const qslash_method method : {QSLASH_CG, QSLASH_BICGSTAB}) {
        std::array<qslash_result, 2> results{};
        for (const int used : {0, 1})
            REQUIRE_OK(qslash_solve_field(Solver(dirac, with_polynomial(full, method, used)), x, b, &results[used]));
        EXPECT_NE(results[1].residual, results[0].residual);
        EXPECT_LT(results[1].iterations, 1.4 * results[0].iterations);
        EXPECT_EQ(results[1].final_precision, QSLASH_HALF);
    }
}

class Fitted : public ActionTest {};
FOR_ACTIONS(Fitted, fast_backends(), (Names{"wilson", "clover"}));

TEST_P(Fitted, TakesAboutAsManyProducts) {
    const Problem problem = slow_problem(backend(), action(), QSLASH_BICGSTAB);
    for (const qslash_matrix& matrix : {full, matrix_of(QSLASH_SCHUR_ASYMMETRIC, QSLASH_ODD, QSLASH_ADJOINT)})
        expect_as_good_as_none(problem, matrix, QSLASH_BICGSTAB);
}

class RandomLinks : public BackendTest {};
ON_FAST_BACKENDS(RandomLinks);

// Their spectrum is a disc, on which a polynomial that suits smooth links turns round the origin.
TEST_P(RandomLinks, GetAPolynomialThatSuitsThem) {
    const Problem problem(backend(), action_of(QSLASH_WILSON, -1.9), random_links(backend(), small_extents()));
    expect_as_good_as_none(problem, full, QSLASH_BICGSTAB);
}

class Trail : public BackendTest {};
ON_FAST_BACKENDS(Trail);

// Without it, this takes 2.7 times the iterations of double precision.
TEST_P(Trail, KeepsLowModesFromComingBack) {
    const Problem problem(backend(), action_of(QSLASH_WILSON, -1.4), random_links(backend(), {8, 8, 8, 8}, 5));
    qslash_solver_options options = with_polynomial(full, QSLASH_CG, 1);
    const int mixed = problem.solve(options, problem.source()).iterations();
    options.precision = QSLASH_DOUBLE;
    EXPECT_LT(mixed, 2.2 * problem.solve(options, problem.source()).iterations());
}

// Without it, the second source takes 1.4 times the iterations of double precision. The first is done early.
TEST(TrailOnACpu, ServesPlainCgForDomainWallsInAnyBatch) {
    const Extents extents{4, 4, 8, 8};
    const Lattice lattice(best_cpu, extents);
    REQUIRE_OK(qslash_gauge_heatbath(lattice.gauge(), 5.7, 3, 0, 10));
    qslash_action action = action_of(QSLASH_DOMAIN_WALL, 0.002);
    action.ls = 16;
    const Problem problem(best_cpu, action, {extents, lattice.links()});
    const Array point = column(problem.shape(), point_sources(problem.shape(), {0, 0, 0, 0}), 1);
    Array b = 1e-9 * problem.source();
    append(b, point);
    qslash_solver_options options = solver_options();
    options.tolerance = 0;
    options.absolute_tolerance = 1e-10;
    const Solution together = problem.solve(options, b);
    options.max_batch = 1;
    EXPECT_EQ(norm(problem.solve(options, b).x - together.x), 0);
    options.precision = QSLASH_DOUBLE;
    EXPECT_LT(together.results[1].iterations, 1.25 * problem.solve(options, point).iterations());
}

class Polynomials : public ActionTest {};
FOR_ACTIONS(Polynomials, fast_backends(), (Names{"wilson", "asqtad"}));

// Under an absolute tolerance, the small source is done before it could turn out slow.
TEST_P(Polynomials, LeaveAColumnTheSameBitsInAnyBatch) {
    const qslash_method method = is_staggered(action()) ? QSLASH_CG : QSLASH_BICGSTAB;
    const Problem problem = slow_problem(backend(), action(), method);
    Array b = 1e-6 * problem.source();
    append(b, problem.source());
    append(b, column(problem.shape(), point_sources(problem.shape(), {0, 0, 0, 0}), 1));
    qslash_solver_options options = with_polynomial(full, method, 1);
    options.tolerance = 0;
    options.absolute_tolerance = 1e-6;
    const Array together = problem.solve(options, b).x;
    options.max_batch = 1;
    EXPECT_EQ(norm(problem.solve(options, b).x - together), 0);
}

} // namespace
} // namespace test
