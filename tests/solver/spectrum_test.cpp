// The solvers of Hermitian systems that HMC and light quarks need: multi-shift CG, eigenpairs and deflation.
#include "support/solver.hpp"

namespace test {
namespace {

qslash_matrix positive_schur_form(const qslash_action& action, qslash_form form, qslash_sites parity) {
    return matrix_of(form, parity, is_staggered(action) ? QSLASH_PLAIN : QSLASH_NORMAL);
}

// ---- Multi-shift CG ----

// Checks each shift's result, with tolerances[k] as its relative tolerance.
Solution solve_shifted(const Problem& problem, const qslash_solver_options& options, const Array& b,
                       const std::vector<double>& shifts, const std::vector<double>& tolerances = {}) {
    Solution solution = Solver(problem.dirac, options).solve_shifted(b, shifts, tolerances);
    for (int k = 0; k < std::ssize(shifts); ++k) {
        SCOPED_TRACE("shift " + std::to_string(shifts[k]));
        qslash_solver_options of_shift = options;
        if (!tolerances.empty()) of_shift.tolerance = tolerances[k];
        const Solution single{solution.status, column(problem.shape(), solution.x, k), {solution.results[k]}};
        problem.expect_true_results(of_shift, b, single, shifts[k]);
        EXPECT_TRUE(solution.status != QSLASH_SUCCESS || solution.results[k].stop == QSLASH_CONVERGED);
    }
    return solution;
}

class MultiShift : public ActionTest {
protected:
    static qslash_solver_options options_for(qslash_precision precision = QSLASH_PRECISION_AUTO) {
        return solver_options(positive_schur_form(action(), QSLASH_SCHUR_SYMMETRIC, QSLASH_EVEN), QSLASH_METHOD_AUTO,
                              precision);
    }
};
FOR_ACTIONS(MultiShift, fast_backends(), main_actions);

TEST_P(MultiShift, SolvesUnorderedShiftsInEveryPrecision) {
    const Problem problem(backend(), action());
    const std::vector<double> shifts{0.3, 1e-4, 40, 0, 0.02, 1e4, 0.3, 2, 1e-3, 5e-3, 0.08, 9};
    for (const qslash_precision precision : precisions) {
        SCOPED_TRACE(describe(precision));
        EXPECT_EQ(solve_shifted(problem, options_for(precision), problem.source(), shifts).status, QSLASH_SUCCESS);
    }
}

TEST_P(MultiShift, SolvesTheOtherNormalMatrices) {
    const Problem problem(backend(), action());
    for (const qslash_matrix& matrix : {matrix_of(QSLASH_FULL, QSLASH_EVEN, QSLASH_NORMAL),
                                        qslash_matrix{QSLASH_SCHUR_ASYMMETRIC, QSLASH_ODD, QSLASH_NORMAL, 0, 0.2}})
        EXPECT_EQ(solve_shifted(problem, solver_options(matrix), problem.source(), {2, 0.5}).status, QSLASH_SUCCESS);
}

TEST_P(MultiShift, TakesAToleranceForEachShift) {
    const Problem problem(backend(), action());
    const Array b = problem.source();
    const Solution mixed = solve_shifted(problem, options_for(), b, {1, 0.01, 3, 0.1}, {1e-12, 1e-3, 0, 1e-7});
    EXPECT_EQ(mixed.status, QSLASH_SUCCESS);
    EXPECT_LT(mixed.results[2].residual, 1e-3); // carried along, and easier than the rest

    const Solution loose = solve_shifted(problem, options_for(), b, {0, 1}, {0, 1e-3});
    const Solution unset = solve_shifted(problem, options_for(), b, {0, 1}, {0, 0});
    EXPECT_EQ(loose.status, QSLASH_SUCCESS);
    EXPECT_LT(loose.iterations(), unset.iterations());
    for (const qslash_result& result : unset.results) EXPECT_LE(result.residual, options_for().tolerance);
}

class MultiShiftLimits : public BackendTest {
protected:
    static Problem make_problem(double mass = 0.1) { return {backend(), action_of(QSLASH_STAGGERED, mass)}; }
    static qslash_solver_options options_for() { return solver_options(matrix_of(QSLASH_SCHUR_SYMMETRIC)); }
};
ON_EVERY_BACKEND(MultiShiftLimits);

// In mixed precision the true residuals of the shifts drift furthest from the iterated ones at a light mass.
TEST_P(MultiShiftLimits, LightQuarkWithTheMostShifts) {
    const Problem problem = make_problem(0.002);
    std::vector<double> shifts(QSLASH_MAX_SHIFTS);
    for (int k = 0; k < QSLASH_MAX_SHIFTS; ++k) shifts[k] = 1e-6 * std::pow(1.35, k);
    EXPECT_EQ(solve_shifted(problem, options_for(), problem.source(), shifts).status, QSLASH_SUCCESS);
}

TEST_P(MultiShiftLimits, ZeroSourceGivesZeroAtOnce) {
    const Problem problem = make_problem();
    const Solution solution = solve_shifted(problem, options_for(), Array(problem.shape().size()), {0.1, 0});
    EXPECT_EQ(solution.status, QSLASH_SUCCESS);
    EXPECT_EQ(norm(solution.x), 0);
    EXPECT_EQ(solution.iterations(), 0);
}

TEST_P(MultiShiftLimits, RepeatsItsBitsAtAnyScale) {
    const Problem problem = make_problem();
    const Solution first = solve_shifted(problem, options_for(), problem.source(), {0.1, 0});
    for (const double scale : {1.0, 0x1p100, 0x1p-100}) {
        const Solution again = solve_shifted(problem, options_for(), scale * problem.source(), {0.1, 0});
        EXPECT_EQ(distance(again.x, scale * first.x), 0);
        EXPECT_EQ(again.iterations(), first.iterations());
    }
}

TEST_P(MultiShiftLimits, IterationLimitIsReportedForEachShift) {
    const Problem problem = make_problem();
    qslash_solver_options options = options_for();
    options.max_iterations = 20;
    const Solution solution = solve_shifted(problem, options, problem.source(), {0, 1e3}, {1e-10, 1e-3});
    EXPECT_EQ(solution.status, QSLASH_NOT_CONVERGED);
    EXPECT_EQ(solution.results[0].stop, QSLASH_ITERATION_LIMIT);
    EXPECT_EQ(solution.results[1].stop, QSLASH_CONVERGED);
}

TEST_P(MultiShiftLimits, RefusesBadShiftsAndMatricesThatAreNotPositive) {
    const Problem problem = make_problem();
    const Array b(problem.lattice.info().local_volume * 3, 1.0);
    const auto attempt = [&](const qslash_solver_options& options, const std::vector<double>& shifts) {
        Array x(b.size() * shifts.size());
        return qslash_solve_shifted(Solver(problem.dirac, options), reals(x), reals(b), static_cast<int>(shifts.size()),
                                    shifts.data(), nullptr, nullptr);
    };
    EXPECT_REFUSED(attempt(options_for(), {0.1, -0.1}), "shift");
    EXPECT_REFUSED(attempt(options_for(), {NAN}), "shift");
    EXPECT_REFUSED(attempt(options_for(), std::vector<double>(QSLASH_MAX_SHIFTS + 1, 0.1)), "shift");
    EXPECT_REFUSED(attempt(solver_options(), {0.1}), "normal");
}

// ---- Eigenpairs ----

void expect_orthonormal_eigenpairs(const Problem& problem, const qslash_matrix& matrix, const Eigenpairs& pairs,
                                   double tolerance) {
    EXPECT_TRUE(std::ranges::is_sorted(pairs.values));
    for (int k = 0; k < std::ssize(pairs.values); ++k) {
        const Array v = column(problem.shape(), pairs.vectors, k);
        const double value = pairs.values[k];
        EXPECT_LE(norm(problem.reference.apply(matrix, v) - value * v), tolerance * value) << "pair " << k;
        EXPECT_NEAR(norm(v), 1, 1e-12);
        for (int j = 0; j < k; ++j) EXPECT_LE(std::abs(dot(column(problem.shape(), pairs.vectors, j), v)), tolerance);
    }
}

class Eigensolver : public ActionTest {};
FOR_ACTIONS(Eigensolver, fast_backends(), main_actions);

TEST_P(Eigensolver, FindsOrthonormalPairsOfEitherForm) {
    const Problem problem(backend(), action());
    const qslash_matrix asymmetric = matrix_of(QSLASH_SCHUR_ASYMMETRIC, QSLASH_ODD);
    expect_orthonormal_eigenpairs(problem, positive_schur_form(action(), QSLASH_SCHUR_ASYMMETRIC, QSLASH_ODD),
                                  Solver(problem.dirac, solver_options(asymmetric)).find_eigenpairs(1, 1e-6), 1e-6);
    expect_orthonormal_eigenpairs(problem, positive_schur_form(action(), QSLASH_SCHUR_SYMMETRIC, QSLASH_EVEN),
                                  Solver(problem.dirac, solver_options()).find_eigenpairs(6, 1e-8), 1e-8);
}

class LowestEigenvalues : public ActionTest {};
FOR_ACTIONS(LowestEigenvalues, fast_backends(), (Names{"clover", "open_wilson", "staggered"}));

// With open boundaries the end slices must not show up as null vectors.
TEST_P(LowestEigenvalues, MatchADenseDiagonalisationAndRepeatTheirBits) {
    const Problem problem(backend(), action(), formula_links({2, 2, 2, 8}, 1));
    const std::vector<double> expected =
        problem.reference.eigenvalues(positive_schur_form(action(), QSLASH_SCHUR_SYMMETRIC, QSLASH_EVEN));
    const Eigenpairs pairs = Solver(problem.dirac, solver_options()).find_eigenpairs(12, 1e-9);
    for (int k = 0; k < 12; ++k) EXPECT_NEAR(pairs.values[k], expected[k], 1e-9 * expected[k]) << k;

    std::vector<double> again(12);
    REQUIRE_OK(qslash_solver_find_eigenpairs(Solver(problem.dirac, solver_options()), 12, 1e-9, again.data(), nullptr));
    EXPECT_EQ(again, pairs.values);
}

// ---- Deflation ----

class Deflation : public BackendTest {};
ON_FAST_BACKENDS(Deflation);

TEST_P(Deflation, HalvesTheIterationsOfALightQuark) {
    const Problem problem(backend(), action_of(QSLASH_HISQ, 0.003));
    const int count = static_cast<int>(volume(problem.lattice.extents()) / 8);
    const Array b = problem.source(2);
    for (const qslash_matrix& matrix : {full, matrix_of(QSLASH_SCHUR_SYMMETRIC, QSLASH_ODD)}) {
        const qslash_solver_options options = solver_options(matrix);
        const auto iterations = [&](const Solver& solver) {
            const Solution solution = solver.solve(b);
            problem.expect_solved(options, b, solution);
            return solution.iterations();
        };
        const Solver finder(problem.dirac, options), borrower(problem.dirac, options);
        const int undeflated = iterations(finder);
        const Array vectors = finder.find_eigenpairs(count, 1e-8).vectors;
        EXPECT_LT(iterations(finder), undeflated / 2);

        const Array kept = problem.dirac.scatter(vectors, matrix.parity);
        REQUIRE_OK(qslash_solver_set_eigenvectors(borrower, count, reals(kept)));
        EXPECT_LT(iterations(borrower), undeflated / 2);
        REQUIRE_OK(qslash_solver_set_eigenvectors(borrower, 0, nullptr));
        EXPECT_EQ(iterations(borrower), undeflated);
    }
}

TEST_P(Deflation, DefaultsToCgAndSavesIterationsForWilsonQuarks) {
    const Problem problem(backend(), action_of(QSLASH_WILSON, -1.1));
    for (const qslash_matrix& matrix :
         {full, matrix_of(QSLASH_SCHUR_ASYMMETRIC), matrix_of(QSLASH_SCHUR_SYMMETRIC, QSLASH_ODD, QSLASH_NORMAL)}) {
        const int undeflated = problem.solve(solver_options(matrix, QSLASH_CG), problem.source()).iterations();
        const Solver solver(problem.dirac, solver_options(matrix));
        solver.find_eigenpairs(24, 1e-8);
        const Solution solution = solver.solve(problem.source());
        problem.expect_solved(solver_options(matrix), problem.source(), solution);
        EXPECT_EQ(solution.results[0].method, QSLASH_CG);
        EXPECT_LT(solution.iterations(), undeflated) << describe(matrix);
    }
}

TEST_P(Deflation, OutdatedVectorsNeverSpoilTheAnswer) {
    const Problem problem(backend(), action_of(QSLASH_STAGGERED, 0.02));
    const Solver solver(problem.dirac, solver_options());
    solver.find_eigenpairs(8, 1e-6);

    const qslash_action heavier = action_of(QSLASH_STAGGERED, 0.05);
    REQUIRE_OK(qslash_operator_update(problem.dirac, &heavier));
    const Array b = problem.source();
    Problem(backend(), heavier).expect_solved(solver_options(), b, solver.solve(b));
    const Links u = load_formula_links(problem.lattice, 4);
    Problem(backend(), heavier, u).expect_solved(solver_options(), b, solver.solve(b));
}

} // namespace
} // namespace test
