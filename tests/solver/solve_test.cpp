// What every method promises: batches, guesses, stopping rules, honest results and repeatable bits.
#include "support/solver.hpp"

#include <limits>

namespace test {
namespace {

struct MethodCase {
    Backend backend;
    const char* name;
    const char* action;
    qslash_method method;
};

std::ostream& operator<<(std::ostream& out, const MethodCase& c) { return out << c.backend << "_" << c.name; }

std::vector<MethodCase> method_cases() {
    std::vector<MethodCase> cases;
    for (const Backend& backend : fast_backends())
        cases.insert(cases.end(), {{backend, "cg_wilson", "wilson", QSLASH_CG},
                                   {backend, "cg_doublet", "doublet", QSLASH_CG},
                                   {backend, "cg_staggered", "staggered", QSLASH_CG},
                                   {backend, "bicgstab_clover", "clover", QSLASH_BICGSTAB},
                                   {backend, "gcr_twisted_mass", "twisted_mass", QSLASH_GCR}});
    return cases;
}

class Solve : public testing::TestWithParam<MethodCase> {
protected:
    void SetUp() override { skip_without_hardware(GetParam().backend); }

    static qslash_action action() { return sample_action(GetParam().action); }
    static Problem make_problem() { return {GetParam().backend, action()}; }
    static qslash_solver_options options_for(const qslash_matrix& matrix = full) {
        return solver_options(matrix, GetParam().method);
    }
};
INSTANTIATE_TEST_SUITE_P(, Solve, testing::ValuesIn(method_cases()), testing::PrintToStringParamName());

const std::array main_systems{full, matrix_of(QSLASH_SCHUR_ASYMMETRIC, QSLASH_ODD),
                              matrix_of(QSLASH_SCHUR_SYMMETRIC, QSLASH_EVEN, QSLASH_NORMAL)};

// ---- Sources and batches ----

TEST_P(Solve, ZeroSourceGivesZeroAtOnce) {
    const Problem problem = make_problem();
    const Array zero(problem.shape().size());
    for (const qslash_matrix& matrix : main_systems)
        for (const int use_guess : {0, 1}) {
            qslash_solver_options options = options_for(matrix);
            options.use_guess = use_guess;
            const Solution solution = problem.solve(options, zero, problem.source());
            EXPECT_EQ(norm(solution.x), 0);
            EXPECT_EQ(solution.iterations(), 0);
        }
}

TEST_P(Solve, SourceMayLiveOnOneParity) {
    const Problem problem = make_problem();
    for (const qslash_sites parity : {QSLASH_EVEN, QSLASH_ODD})
        problem.solve(options_for(), restricted(problem.shape(), problem.source(), parity));
}

TEST_P(Solve, ScalingTheSourceOnlyScalesTheSolution) {
    const Problem problem = make_problem();
    for (const qslash_precision precision : precisions) {
        SCOPED_TRACE(describe(precision));
        qslash_solver_options options = options_for();
        options.precision = precision;
        const Solution plain = problem.solve(options, problem.source());
        for (const double scale : {0x1p100, 0x1p-100}) {
            const Solution scaled = problem.solve(options, scale * problem.source());
            EXPECT_EQ(scaled.iterations(), plain.iterations());
            EXPECT_EQ(distance(scaled.x, scale * plain.x), 0);
        }
    }
}

TEST_P(Solve, BatchMixesZeroPointHugeAndTinyColumnsAndMayBeSplit) {
    const Problem problem = make_problem();
    const Shape& shape = problem.shape();
    Array b = problem.source(2);
    append(b, Array(shape.size()));
    append(b, 1e30 * formula_field(shape, 5));
    append(b, 1e-30 * formula_field(shape, 6));
    append(b, column(shape, point_sources(shape, {1, 0, 0, 0}), 2));
    append(b, formula_field(shape, 7, 7));
    Array first;
    for (const int max_batch : {0, 1, 5, std::numeric_limits<int>::max()}) {
        SCOPED_TRACE("max_batch " + std::to_string(max_batch));
        qslash_solver_options options = options_for();
        options.max_batch = max_batch;
        const Solution solution = problem.solve(options, b);
        EXPECT_EQ(norm(column(shape, solution.x, 2)), 0);
        EXPECT_EQ(solution.results[2].iterations, 0);
        // Batches are split when memory is short, which must not show in the answer.
        if (max_batch == 0) first = solution.x;
        EXPECT_EQ(norm(solution.x - first), 0);
    }
}

// Before the solution has crossed the lattice, most sites have no residual.
TEST_P(Solve, LooseHeavyQuarkToleranceIsNotMetByZero) {
    const Problem problem = make_problem();
    qslash_solver_options options = options_for();
    options.tolerance = 0;
    options.heavy_quark_tolerance = 0.3;
    const Solution solution =
        problem.solve(options, column(problem.shape(), point_sources(problem.shape(), {0, 0, 0, 0}), 0));
    EXPECT_GT(solution.iterations(), 0);
    EXPECT_LT(solution.results[0].residual, 0.5);
}

TEST_P(Solve, ProgressMayBeWatchedOnOneRankOnly) {
    const Problem problem = make_problem();
    qslash_solver_options options = options_for();
    if (rank() == 0) options.progress = [](void*, int, double) { return 0; };
    problem.solve(options, problem.source());
}

// Under an absolute tolerance the smaller sources have less to do.
TEST_P(Solve, ColumnsRetireAsTheyConverge) {
    const Problem problem = make_problem();
    Array b;
    for (const double scale : {1e-3, 1e3, 1e-15, 1.0}) append(b, scale * problem.source());
    qslash_solver_options options = options_for();
    options.tolerance = 0;
    options.absolute_tolerance = 1e-6;
    const std::vector<qslash_result> results = problem.solve(options, b).results;
    EXPECT_EQ(results[2].iterations, 0);
    EXPECT_LT(results[0].iterations, results[3].iterations);
    EXPECT_LT(results[3].iterations, results[1].iterations);
}

TEST_P(Solve, ResidentFieldsGiveTheSameBitsAndKeepTheSource) {
    const Problem problem = make_problem();
    for (const qslash_matrix& matrix : main_systems) {
        const qslash_sites sites = output_sites(matrix);
        const Array b = restricted(problem.shape(), problem.source(2), sites);
        const FieldHandle source = problem.dirac.load(b, sites), x = problem.dirac.load(b, sites);
        REQUIRE_OK(qslash_solve_field(Solver(problem.dirac, options_for(matrix)), x, source, nullptr));
        EXPECT_EQ(distance(problem.dirac.store(x, sites, 2), problem.solve(options_for(matrix), b).x), 0);
        EXPECT_EQ(distance(problem.dirac.store(source, sites, 2), b), 0);
    }
}

// ---- Solvers that are used again ----

TEST_P(Solve, RepeatsItsBits) {
    const Problem problem = make_problem();
    const Array b = problem.source(3);
    for (const qslash_precision precision : precisions) {
        qslash_solver_options options = options_for();
        options.precision = precision;
        const Solver solver(problem.dirac, options);
        const Solution first = solver.solve(b);
        problem.expect_solved(options, b, first);
        solver.solve(formula_field(problem.shape(), 9));
        REQUIRE_OK(qslash_context_release_workspace(problem.lattice.context()));
        for (const Solution& again : {solver.solve(b), make_problem().solve(options, b)}) {
            EXPECT_EQ(distance(again.x, first.x), 0) << describe(precision);
            EXPECT_EQ(again.iterations(), first.iterations());
        }
    }
}

TEST_P(Solve, AfterAChangeEqualsAFreshStart) {
    const Problem problem = make_problem();
    const Array b = problem.source();
    const Solver solver(problem.dirac, options_for());
    solver.solve(b);

    const Links u = load_formula_links(problem.lattice, 4);
    qslash_action current = action();
    for (int step = 0; step < 3; ++step) {
        const Problem fresh(GetParam().backend, current, u);
        EXPECT_EQ(distance(solver.solve(b).x, fresh.solve(options_for(), b).x), 0) << "step " << step;
        current.mass += 0.1;
        current.mu = -current.mu;
        current.csw_spatial *= 0.9;
        REQUIRE_OK(qslash_operator_update(problem.dirac, &current));
    }
}

TEST_P(Solve, AGuessSavesIterations) {
    const Problem problem = make_problem();
    const Array b = problem.source();
    for (const qslash_matrix& matrix : main_systems) {
        qslash_solver_options options = options_for(matrix);
        const Solution from_zero = problem.solve(options, b);
        options.use_guess = 1;
        EXPECT_EQ(problem.solve(options, b, from_zero.x).iterations(), 0);
        const Array nearby = from_zero.x + 1e-7 * formula_field(problem.shape(), 9);
        EXPECT_LT(problem.solve(options, b, nearby).iterations(), 0.7 * from_zero.iterations());
        problem.solve(options, b, 1e3 * formula_field(problem.shape(), 9));
    }
}

TEST_P(Solve, HistoryCombinesTheLastSolutions) {
    const Problem problem = make_problem();
    const auto source = [&](int k) { return formula_field(problem.shape(), k); };
    for (const qslash_matrix& matrix : main_systems) {
        qslash_solver_options options = options_for(matrix);
        options.history = 2;
        const Solver solver(problem.dirac, options);
        const auto iterations = [&](const Array& b) {
            const Solution solution = solver.solve(b);
            problem.expect_solved(options, b, solution);
            return solution.iterations();
        };
        const int unaided = iterations(source(1));
        iterations(source(2));
        iterations(source(3));
        EXPECT_LT(iterations(source(2) + Complex(0.5, -2) * source(3)), 0.3 * unaided);
        EXPECT_GT(iterations(source(1)), 0.7 * unaided); // forgotten by now
        // These leave two equal solutions in the history.
        EXPECT_LT(iterations(source(1)), 0.3 * unaided);
        EXPECT_LT(iterations(source(1)), 0.3 * unaided);
    }
}

// As along an HMC trajectory.
TEST_P(Solve, HistoryExtrapolatesAsTheLinksMove) {
    const Problem problem = make_problem();
    const Links start = formula_links(small_extents(), 1), velocity = formula_links(small_extents(), 4);
    qslash_solver_options options = options_for(main_systems.back());
    options.history = 4;
    const Solver solver(problem.dirac, options);
    std::vector<int> iterations;
    for (int step = 0; step < 5; ++step) {
        const Links u = make_links(start.extents, [&](const Coordinates& x, int mu) {
            return reunitarised(start.at(x, mu) + 1e-3 * step * velocity.at(x, mu));
        });
        problem.lattice.load_links(u.array);
        const Solution solution = solver.solve(problem.source());
        Problem(GetParam().backend, action(), u).expect_solved(options, problem.source(), solution);
        iterations.push_back(solution.iterations());
    }
    EXPECT_LT(iterations[1], iterations[0]);
    EXPECT_LT(iterations[4], 0.7 * iterations[1]);
}

// ---- Stopping ----

TEST_P(Solve, StopsSoonAfterEveryGivenToleranceIsMet) {
    const Problem problem = make_problem();
    const Array b = 1e3 * problem.source();
    for (const qslash_matrix& matrix : main_systems) {
        const int to_the_end = problem.solve(options_for(matrix), b).iterations();
        // Relative, absolute and heavy-quark: alone, and together with each in turn the strictest.
        for (const auto& tolerances : std::vector<std::array<double, 3>>{
                 {1e-6, 0, 0}, {0, 1e-2, 0}, {0, 0, 1e-6}, {1e-6, 1e3, 1e-2}, {1e-2, 1e-2, 1e-2}, {1e-2, 1e3, 1e-6}}) {
            SCOPED_TRACE(testing::PrintToString(tolerances));
            qslash_solver_options options = options_for(matrix);
            options.tolerance = tolerances[0];
            options.absolute_tolerance = tolerances[1];
            options.heavy_quark_tolerance = tolerances[2];
            EXPECT_LT(problem.solve(options, b).iterations(), to_the_end);
        }
    }
}

// Far from the source a heavy propagator is too small to count in |r|.
TEST_P(Solve, HeavyQuarkToleranceControlsTheFarEnd) {
    qslash_action heavy = action();
    heavy.mass = 1.5;
    const Problem problem(GetParam().backend, heavy, formula_links({2, 2, 4, 48}, 1));
    qslash_solver_options options = options_for();
    options.tolerance = 0;
    options.heavy_quark_tolerance = 1e-6;
    for (const Coordinates& x : {Coordinates{0, 0, 0, 0}, Coordinates{1, 0, 0, 0}})
        problem.solve(options, column(problem.shape(), point_sources(problem.shape(), x), 0));
}

TEST_P(Solve, IterationLimitReturnsTheIterateWithItsTrueResidual) {
    const Problem problem = make_problem();
    Array b = problem.source();
    append(b, Array(problem.shape().size()));
    for (const qslash_matrix& matrix : main_systems) {
        SCOPED_TRACE(describe(matrix));
        qslash_solver_options options = options_for(matrix);
        options.max_iterations = 5;
        options.heavy_quark_tolerance = 1e-10;
        const Solution solution = Solver(problem.dirac, options).solve(b);
        EXPECT_EQ(solution.status, QSLASH_NOT_CONVERGED);
        EXPECT_EQ(solution.results[0].stop, QSLASH_ITERATION_LIMIT);
        EXPECT_EQ(solution.results[0].iterations, 5);
        EXPECT_EQ(solution.results[1].stop, QSLASH_CONVERGED);
        problem.expect_true_results(options, b, solution);
    }
}

// The first iterate of D is not 0: its odd sites already follow from the source.
TEST_P(Solve, IterationLimitNeverReturnsWorseThanTheFirstIterate) {
    const Problem problem = make_problem();
    for (const qslash_matrix& matrix : main_systems) {
        SCOPED_TRACE(describe(matrix));
        const auto residual_after = [&](int iterations) {
            qslash_solver_options options = options_for(matrix);
            options.max_iterations = iterations;
            return Solver(problem.dirac, options).solve(problem.source()).results[0].residual;
        };
        const double first = residual_after(0);
        for (const int iterations : {1, 2, 5}) EXPECT_LE(residual_after(iterations), first);
    }
}

TEST_P(Solve, UnreachableToleranceEndsAsStagnated) {
    const Problem problem = make_problem();
    const int to_ten_digits = problem.solve(options_for(), problem.source()).iterations();
    qslash_solver_options options = options_for();
    options.tolerance = 1e-20;
    const Solution solution = Solver(problem.dirac, options).solve(problem.source());
    EXPECT_EQ(solution.status, QSLASH_NOT_CONVERGED);
    EXPECT_EQ(solution.results[0].stop, QSLASH_STAGNATED);
    EXPECT_LE(solution.results[0].residual, 1e-13);
    EXPECT_LT(solution.iterations(), 50 * to_ten_digits);
    problem.expect_true_results(options, problem.source(), solution);
}

struct Progress {
    bool cancel = false;
    std::vector<int> iterations;
    std::vector<double> residuals;
};

int record(void* user, int iteration, double residual) {
    auto& progress = *static_cast<Progress*>(user);
    progress.iterations.push_back(iteration);
    progress.residuals.push_back(residual);
    return progress.cancel ? 1 : 0;
}

qslash_solver_options watched(qslash_solver_options options, Progress& progress) {
    options.progress = record;
    options.user = &progress;
    return options;
}

TEST_P(Solve, ReportsProgressWithoutChangingTheAnswer) {
    const Problem problem = make_problem();
    const Array b = 1e6 * problem.source();
    const qslash_solver_options options = options_for(main_systems.back());
    Progress progress;
    const Solution solution = problem.solve(watched(options, progress), b);
    EXPECT_EQ(distance(solution.x, problem.solve(options, b).x), 0);
    ASSERT_GE(progress.iterations.size(), 2U);
    EXPECT_TRUE(std::ranges::is_sorted(progress.iterations));
    EXPECT_LE(progress.iterations.back(), solution.iterations());
    EXPECT_LT(progress.residuals.front(), 10); // relative, not absolute
    EXPECT_LT(progress.residuals.back(), progress.residuals.front());
}

TEST_P(Solve, OneRankCanCancel) {
    const Problem problem = make_problem();
    Progress progress{rank() == rank_count() - 1, {}, {}};
    qslash_solver_options options = watched(options_for(main_systems.back()), progress);
    options.max_batch = 1;
    const Solution solution = Solver(problem.dirac, options).solve(problem.source(2));
    EXPECT_EQ(solution.status, QSLASH_NOT_CONVERGED);
    EXPECT_EQ(progress.iterations.size(), 1U);
    for (const qslash_result& result : solution.results) EXPECT_EQ(result.stop, QSLASH_CANCELLED);
    problem.expect_true_results(options, problem.source(2), solution);
}

} // namespace
} // namespace test
