// The manners of the C API: defaults, lifetimes, silence, and a named error on every rank for bad input.
#include <cfenv>
#include <climits>

#include "support/solver.hpp"

namespace test {
namespace {

qslash_status try_to_create(const qslash_context_options& options) {
    ContextHandle context;
    const qslash_status status = qslash_context_create(MPI_COMM_WORLD, &options, context.out());
    EXPECT_EQ(context != nullptr, status == QSLASH_SUCCESS);
    return status;
}

// Only the last rank sees the bad number, but all must report it.
Array spoiled(Array local, double bad) {
    if (rank() == rank_count() - 1) local.back() = {0, bad};
    return local;
}

TEST(Defaults, AreThoseOfTheHeader) {
    qslash_context_options context;
    qslash_context_options_init(&context);
    EXPECT_EQ(context.size, sizeof context);
    EXPECT_EQ(context.backend, QSLASH_BACKEND_AUTO);
    EXPECT_EQ(context.device, -1);
    EXPECT_EQ(context.tune, 1);
    EXPECT_EQ(context.tune_cache, nullptr);
    EXPECT_EQ(context.profile, 0);

    qslash_solver_options solver;
    qslash_solver_options_init(&solver);
    EXPECT_EQ(solver.size, sizeof solver);
    EXPECT_EQ(solver.matrix.form, QSLASH_FULL);
    EXPECT_EQ(solver.tolerance, 1e-10);
    EXPECT_EQ(solver.max_iterations, 100000);
    EXPECT_EQ(solver.use_guess, 0);
    EXPECT_STRNE(qslash_version(), "");
}

TEST(Context, AutomaticBackendLeavesATinyLatticeOnTheCpu) {
    const Lattice lattice({"auto", QSLASH_BACKEND_AUTO, QSLASH_SIMD_AUTO}, {2, 2, 2, 8});
    EXPECT_EQ(lattice.info().backend, QSLASH_BACKEND_CPU);
}

#ifdef QS_WITH_AVX
// Otherwise a wrong refusal would pass for a skipped back end.
TEST(Context, TakesExactlyTheInstructionSetsThatTheCpuHas) {
    const auto accepted = [](qslash_simd simd) {
        return try_to_create(context_options({"", QSLASH_BACKEND_CPU, simd}, small_extents())) == QSLASH_SUCCESS;
    };
    EXPECT_EQ(accepted(QSLASH_SIMD_AVX2), __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"));
    EXPECT_EQ(accepted(QSLASH_SIMD_AVX512), __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vnni"));
}
#endif

TEST(Context, RefusesBadGeometryByName) {
    EXPECT_REFUSED(try_to_create(context_options(best_cpu, {4, 5, 4, 8})), "even");
    EXPECT_REFUSED(try_to_create(context_options(best_cpu, {4, 4, 0, 8})), "extent");
    EXPECT_REFUSED(try_to_create(context_options(best_cpu, {-4, 4, 4, 8})), "extent");

    const auto on_grid = [](const Extents& extents, const Extents& grid) {
        qslash_context_options options = context_options(best_cpu, extents);
        std::ranges::copy(grid, options.grid);
        return try_to_create(options);
    };
    EXPECT_REFUSED(on_grid({8, 8, 8, 8}, {2, 1, 1, rank_count()}), "grid");
    EXPECT_REFUSED(on_grid({8, 8, 8, 8}, {-1, 1, 1, -rank_count()}), "grid");
    if (rank_count() == 1) return;
    EXPECT_REFUSED(on_grid({6, 6, 6, 12}, {rank_count(), 1, 1, 1}), "grid");
    EXPECT_REFUSED(on_grid({6, 6, 6, 6}, {0, 0, 0, 0}), "grid");
}

TEST(Context, RefusesOptionsThatWereNeverInitialised) {
    qslash_context_options options = context_options(best_cpu, small_extents());
    options.size = 0;
    EXPECT_REFUSED(try_to_create(options), "init");
}

TEST(NullPointers, AreRefused) {
    const Problem problem(best_cpu, sample_action("wilson"));
    const Solver solver(problem.dirac, solver_options());
    const qslash_action action = sample_action("wilson");
    const qslash_solver_options options = solver_options();
    const FieldHandle field = problem.dirac.field(QSLASH_ALL_SITES, 1);
    Array x(problem.shape().size());
    const Array b(x.size());
    ContextHandle context;
    GaugeHandle gauge;
    OperatorHandle op;
    FieldHandle new_field;
    SolverHandle new_solver;
    qslash_context_info info;

    EXPECT_REFUSED(qslash_context_create(MPI_COMM_WORLD, nullptr, context.out()), "null");
    EXPECT_REFUSED(qslash_context_get_info(nullptr, &info), "null");
    EXPECT_REFUSED(qslash_context_get_info(problem.lattice.context(), nullptr), "null");
    EXPECT_REFUSED(qslash_context_synchronize(nullptr), "null");
    EXPECT_REFUSED(qslash_gauge_create(nullptr, gauge.out()), "null");
    EXPECT_REFUSED(qslash_gauge_create(problem.lattice.context(), nullptr), "null");
    EXPECT_REFUSED(qslash_gauge_load(problem.lattice.gauge(), nullptr), "null");
    EXPECT_REFUSED(qslash_gauge_plaquette(nullptr, reals(x)), "null");
    EXPECT_REFUSED(qslash_gauge_read(problem.lattice.gauge(), nullptr), "null");
    EXPECT_REFUSED(qslash_operator_create(nullptr, &action, op.out()), "null");
    EXPECT_REFUSED(qslash_operator_create(problem.lattice.gauge(), nullptr, op.out()), "null");
    EXPECT_REFUSED(qslash_apply(nullptr, full, reals(x), reals(b), 1), "null");
    EXPECT_REFUSED(qslash_apply(problem.dirac, full, nullptr, reals(b), 1), "null");
    EXPECT_REFUSED(qslash_field_create(nullptr, QSLASH_EVEN, 1, QSLASH_DOUBLE, new_field.out()), "null");
    EXPECT_REFUSED(qslash_field_store(field, nullptr), "null");
    EXPECT_REFUSED(qslash_apply_field(problem.dirac, full, field, nullptr), "null");
    EXPECT_REFUSED(qslash_solver_create(nullptr, &options, new_solver.out()), "null");
    EXPECT_REFUSED(qslash_solve(nullptr, reals(x), reals(b), 1, nullptr), "null");
    EXPECT_REFUSED(qslash_solve_field(solver, nullptr, field, nullptr), "null");
    // On one rank alone, which must not leave the others waiting.
    EXPECT_REFUSED(qslash_solve(solver, reals(x), rank() == 0 ? nullptr : reals(b), 1, nullptr), "null");
}

class Api : public BackendTest {};
ON_FAST_BACKENDS(Api);

TEST_P(Api, ReportsItsBackend) {
    const Lattice lattice(backend(), small_extents());
    EXPECT_EQ(lattice.info().backend, backend().kind);
    EXPECT_STRNE(lattice.info().device, "");
}

TEST_P(Api, RefusesLinksThatAreNotFiniteAndKeepsTheOldOnes) {
    const Lattice lattice(backend(), small_extents());
    const Links u = load_formula_links(lattice);
    const Array local = lattice.scatter(unit_links(u.extents).array, link_entries);
    EXPECT_REFUSED(qslash_gauge_load(lattice.gauge(), reals(spoiled(local, NAN))), "NaN");
    EXPECT_REFUSED(qslash_gauge_load(lattice.gauge(), reals(spoiled(local, INFINITY))), "infinit");
    EXPECT_REFUSED(qslash_gauge_heatbath(lattice.gauge(), NAN, 1, 0, 1), "beta");
    EXPECT_REFUSED(qslash_gauge_heatbath(lattice.gauge(), 6, 1, 0, -1), "sweep");
    EXPECT_EQ(distance(lattice.links(), u.array), 0);
}

TEST_P(Api, RefusesNanInASourceOrGuessAndCarriesOn) {
    const Problem problem(backend(), sample_action("wilson"));
    qslash_solver_options options = solver_options(matrix_of(QSLASH_FULL, QSLASH_EVEN, QSLASH_NORMAL));
    options.use_guess = 1;
    const Solver solver(problem.dirac, options);
    const Array b = problem.dirac.scatter(problem.source(2), QSLASH_ALL_SITES);
    Array x(b.size());
    EXPECT_REFUSED(qslash_solve(solver, reals(x), reals(spoiled(b, NAN)), 2, nullptr), "NaN");
    const double shift = 0.1;
    const Array one_column = problem.dirac.scatter(problem.source(), QSLASH_ALL_SITES);
    EXPECT_REFUSED(qslash_solve_shifted(solver, reals(x), reals(spoiled(one_column, NAN)), 1, &shift, nullptr, nullptr),
                   "NaN");
    x = spoiled(b, NAN);
    EXPECT_REFUSED(qslash_solve(solver, reals(x), reals(b), 2, nullptr), "NaN");
    problem.expect_solved(options, problem.source(), solver.solve(problem.source(), problem.source()));
}

TEST_P(Api, RefusesNanInTermsFromTheHost) {
    const Lattice lattice(backend(), small_extents());
    const Links u = load_formula_links(lattice);
    const Dirac clover(lattice, sample_action("clover")), hisq(lattice, sample_action("hisq"));
    const Array term = lattice.scatter(packed_clover(u, sample_action("clover")), 36);
    const Array links = lattice.scatter(u.array, link_entries);
    EXPECT_REFUSED(qslash_operator_set_clover(clover, reals(spoiled(term, NAN))), "NaN");
    EXPECT_REFUSED(qslash_operator_set_fat_links(hisq, reals(links), reals(spoiled(links, NAN))), "NaN");
    EXPECT_REFUSED(qslash_operator_set_fat_links(hisq, reals(links), nullptr), "");
    EXPECT_REFUSED(qslash_operator_set_clover(hisq, reals(term)), "clover");
    EXPECT_REFUSED(qslash_operator_set_fat_links(clover, reals(links), reals(links)), "fat");
}

TEST_P(Api, RefusesFieldsThatDoNotMatch) {
    const Lattice lattice(backend(), small_extents()), other_lattice(backend(), {4, 4, 4, 16});
    const Dirac dirac(lattice, sample_action("wilson"));
    const qslash_matrix schur = matrix_of(QSLASH_SCHUR_SYMMETRIC);
    const Solver solver(dirac, solver_options(schur));
    const FieldHandle good = dirac.field(QSLASH_EVEN, 2);
    const auto expect_refused = [&](const char* fault, const FieldHandle& bad) {
        EXPECT_REFUSED(qslash_apply_field(dirac, schur, good, bad), "") << fault;
        EXPECT_REFUSED(qslash_apply_field(dirac, schur, bad, good), "") << fault;
        EXPECT_REFUSED(qslash_solve_field(solver, good, bad, nullptr), "") << fault;
        EXPECT_REFUSED(qslash_solve_field(solver, bad, good, nullptr), "") << fault;
    };
    expect_refused("parity", dirac.field(QSLASH_ODD, 2));
    expect_refused("sites", dirac.field(QSLASH_ALL_SITES, 2));
    expect_refused("columns", dirac.field(QSLASH_EVEN, 1));
    expect_refused("precision", dirac.field(QSLASH_EVEN, 2, QSLASH_SINGLE));
    expect_refused("components", Dirac(lattice, sample_action("staggered")).field(QSLASH_EVEN, 2));
    expect_refused("slices", Dirac(lattice, sample_action("doublet")).field(QSLASH_EVEN, 2));
    expect_refused("lattice", Dirac(other_lattice, sample_action("wilson")).field(QSLASH_EVEN, 2));
    expect_refused("the same field twice", good);

    FieldHandle empty;
    EXPECT_REFUSED(qslash_field_create(dirac, QSLASH_EVEN, 0, QSLASH_DOUBLE, empty.out()), "column");
}

TEST_P(Api, RefusesMatricesThatAreNotDefined) {
    const Lattice lattice(backend(), small_extents());
    const Dirac wilson(lattice, sample_action("wilson")), staggered(lattice, sample_action("staggered"));
    const Array in(lattice.info().local_volume * 12);
    Array out(in.size());
    const auto apply = [&](const Dirac& dirac, const qslash_matrix& matrix) {
        return qslash_apply(dirac, matrix, reals(out), reals(in), 1);
    };
    for (const qslash_form form : {QSLASH_FULL, QSLASH_SCHUR_SYMMETRIC, QSLASH_HOP}) {
        EXPECT_REFUSED(apply(wilson, {form, QSLASH_EVEN, QSLASH_PLAIN, 0.1, 0}), "shift");
        EXPECT_REFUSED(apply(wilson, {form, QSLASH_EVEN, QSLASH_PLAIN, 0, 0.1}), "shift");
    }
    EXPECT_REFUSED(apply(staggered, {QSLASH_SCHUR_ASYMMETRIC, QSLASH_EVEN, QSLASH_PLAIN, 0.1, 0}), "twisted");
    EXPECT_REFUSED(apply(wilson, matrix_of(QSLASH_SCHUR_SYMMETRIC, QSLASH_ALL_SITES)), "parity");
    EXPECT_REFUSED(qslash_apply(wilson, full, reals(out), reals(in), -1), "column");
}

TEST_P(Api, RefusesBadSolverOptionsByName) {
    const Lattice lattice(backend(), small_extents());
    const Dirac dirac(lattice, sample_action("wilson"));
    using Options = qslash_solver_options;
    const auto create = [&](void (*change)(Options&)) {
        Options options = solver_options();
        change(options);
        SolverHandle solver;
        return qslash_solver_create(dirac, &options, solver.out());
    };
    EXPECT_REFUSED(create([](Options& o) { o.tolerance = -1; }), "tolerance");
    EXPECT_REFUSED(create([](Options& o) { o.heavy_quark_tolerance = NAN; }), "tolerance");
    EXPECT_REFUSED(create([](Options& o) { o.max_iterations = -1; }), "iterations");
    EXPECT_REFUSED(create([](Options& o) { o.history = QSLASH_MAX_HISTORY + 1; }), "history");
    EXPECT_REFUSED(create([](Options& o) { o.max_batch = -1; }), "batch");
    EXPECT_REFUSED(create([](Options& o) { o.matrix.form = QSLASH_HOP; }), "hop");

    const Solver solver(dirac, solver_options());
    double value = 0;
    EXPECT_REFUSED(qslash_solver_find_eigenpairs(solver, 0, 1e-8, &value, nullptr), "eigen");
    EXPECT_REFUSED(qslash_solver_find_eigenpairs(solver, QSLASH_MAX_EIGENPAIRS + 1, 1e-8, &value, nullptr), "eigen");
    EXPECT_REFUSED(qslash_solver_find_eigenpairs(solver, 1, -1, &value, nullptr), "tolerance");
}

TEST_P(Api, HandlesOutliveTheirParentsAndAreNulledWhenDestroyed) {
    const qslash_context_options context_settings = context_options(backend(), small_extents());
    const qslash_action action = sample_action("clover");
    const qslash_solver_options solver_settings = solver_options();
    qslash_context context = nullptr;
    qslash_gauge gauge = nullptr;
    qslash_operator op = nullptr;
    qslash_solver solver = nullptr;
    qslash_field x = nullptr, b = nullptr;
    REQUIRE_OK(qslash_context_create(MPI_COMM_WORLD, &context_settings, &context));
    REQUIRE_OK(qslash_gauge_create(context, &gauge));
    qslash_context_destroy(&context);
    REQUIRE_OK(qslash_operator_create(gauge, &action, &op));
    qslash_gauge_destroy(&gauge);
    REQUIRE_OK(qslash_solver_create(op, &solver_settings, &solver));
    REQUIRE_OK(qslash_field_create(op, QSLASH_ALL_SITES, 1, QSLASH_DOUBLE, &x));
    REQUIRE_OK(qslash_field_create(op, QSLASH_ALL_SITES, 1, QSLASH_DOUBLE, &b));
    qslash_operator_destroy(&op);
    REQUIRE_OK(qslash_field_formula(b, 2));
    REQUIRE_OK(qslash_solve_field(solver, x, b, nullptr));
    qslash_solver_destroy(&solver);
    qslash_field_destroy(&x);
    qslash_field_destroy(&b);

    EXPECT_TRUE(context == nullptr && gauge == nullptr && op == nullptr && solver == nullptr && x == nullptr);
    qslash_field_destroy(&x); // a second time is harmless
    qslash_field_destroy(nullptr);
}

TEST_P(Api, APreconditionerCannotDestroyTheFieldsThatItIsLent) {
    const Problem problem(backend(), sample_action("wilson"));
    qslash_solver_options options = solver_options();
    options.preconditioner = [](void*, qslash_field out, qslash_field) { return qslash_field_destroy(&out), 1; };
    EXPECT_EQ(Solver(problem.dirac, options).solve(problem.source()).results[0].stop, QSLASH_CANCELLED);
}

TEST_P(Api, RefusesArraysThatShareEvenOneNumber) {
    const Problem problem(backend(), sample_action("wilson"));
    const Solver solver(problem.dirac, solver_options());
    const std::size_t reals_of_two = 2 * problem.lattice.info().local_volume * 24;
    std::vector<double> memory(3 * reals_of_two, 1.0);
    double* const b = &memory[reals_of_two];
    for (double* x : {b - reals_of_two + 1, b, b + reals_of_two / 2, b + reals_of_two - 1}) {
        EXPECT_REFUSED(qslash_solve(solver, x, b, 2, nullptr), "overlap");
        EXPECT_REFUSED(qslash_apply(problem.dirac, full, x, b, 2), "overlap");
    }
    for (double* x : {b - reals_of_two, b + reals_of_two}) REQUIRE_OK(qslash_apply(problem.dirac, full, x, b, 2));
}

TEST_P(Api, TakesTheMostColumnsAndNoMore) {
    if (rank_count() > 1) GTEST_SKIP() << "slow on several ranks";
    qslash_context_options context = context_options(backend(), {2, 2, 2, 2});
    context.self_exchange[3] = 1;
    const Lattice lattice(context);
    load_formula_links(lattice);
    const Dirac dirac(lattice, action_of(QSLASH_STAGGERED, 4));
    qslash_solver_options options = solver_options();
    options.max_batch = QSLASH_MAX_COLUMNS;
    const Solver solver(dirac, options);
    const Array b = formula_field(dirac.shape(), 2, QSLASH_MAX_COLUMNS);
    EXPECT_LT(distance(dirac.apply(full, solver.solve(b).x, QSLASH_DOUBLE), b), options.tolerance);

    Array x(1);
    FieldHandle field;
    for (const int columns : {QSLASH_MAX_COLUMNS + 1, INT_MAX, 0, INT_MIN}) {
        EXPECT_REFUSED(qslash_solve(solver, reals(x), reals(b), columns, nullptr), "columns");
        EXPECT_REFUSED(qslash_apply(dirac, full, reals(x), reals(b), columns), "columns");
        EXPECT_REFUSED(qslash_field_create(dirac, QSLASH_EVEN, columns, QSLASH_HALF, field.out()), "columns");
    }
}

// The inverse of a massless staggered site term is infinite, though no Schur form uses it.
TEST_P(Api, SetsOffNoFloatingPointTrapAndLeavesThemOn) {
    const Lattice lattice(backend(), small_extents());
    const Array bad = spoiled(Array(lattice.info().local_volume * link_entries), INFINITY);
    const qslash_action massless = action_of(QSLASH_STAGGERED, 0);
    OperatorHandle op;
    constexpr int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    std::feclearexcept(FE_ALL_EXCEPT);
    if (feenableexcept(traps) == -1) GTEST_SKIP() << "this CPU has no traps";
    EXPECT_EQ(qslash_operator_create(lattice.gauge(), &massless, op.out()), QSLASH_SUCCESS);
    EXPECT_REFUSED(qslash_gauge_load(lattice.gauge(), reals(bad)), "infinity");
    EXPECT_EQ(std::fetestexcept(traps), 0);
    EXPECT_EQ(fedisableexcept(traps), traps);
}

TEST_P(Api, ManyContextsAndOperatorsWorkSideBySide) {
    const Problem clover(backend(), sample_action("clover"));
    const Problem staggered(backend(), sample_action("staggered"), formula_links({2, 6, 2, 8}, 4));
    for (const qslash_precision precision : {QSLASH_SINGLE, QSLASH_DOUBLE, QSLASH_HALF, QSLASH_SINGLE})
        for (const Problem* problem : {&clover, &staggered})
            problem->solve(solver_options(full, QSLASH_METHOD_AUTO, precision), problem->source());
}

struct Output {
    std::string out, error;
};

Output output_of_a_solve(const Backend& backend, qslash_verbosity verbosity) {
    qslash_context_options options = context_options(backend, small_extents());
    options.verbosity = verbosity;
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    std::string failure;
    try {
        const Lattice lattice(options);
        const Dirac dirac(lattice, action_of(QSLASH_WILSON, 2));
        Solver(dirac, solver_options()).solve(formula_field(dirac.shape(), 2));
    } catch (const std::exception& error) {
        failure = error.what(); // a capture must end before anything can be reported
    }
    Output output{testing::internal::GetCapturedStdout(), testing::internal::GetCapturedStderr()};
    EXPECT_EQ(failure, "");
    return output;
}

TEST_P(Api, PrintsOnlyWhenAskedAndOnlyToStandardErrorOfRankZero) {
    for (const qslash_verbosity verbosity : {QSLASH_SILENT, QSLASH_VERBOSE, QSLASH_DEBUG}) {
        const Output output = output_of_a_solve(backend(), verbosity);
        EXPECT_EQ(output.out, "");
        EXPECT_EQ(!output.error.empty(), verbosity != QSLASH_SILENT && rank() == 0) << verbosity;
        EXPECT_EQ(output.error.contains("DslashParam"), verbosity == QSLASH_DEBUG && rank() == 0);
    }
}

} // namespace
} // namespace test
