// Every method on every system that it suits, and what the solver does when a method or a precision fails.
#include "support/solver.hpp"

namespace test {
namespace {

bool is_sound(qslash_method method, const qslash_action& action) {
    if (method == QSLASH_BICGSTAB) return is_wilson_like(action);
    return method != QSLASH_GCR || !is_domain_wall(action);
}

std::string name_of(qslash_method method) { return std::array{"auto", "CG", "BiCGStab", "GCR"}[method]; }

constexpr std::array methods{QSLASH_METHOD_AUTO, QSLASH_CG, QSLASH_BICGSTAB, QSLASH_GCR};

// Each form in each variant, with the parities alternating.
std::vector<qslash_matrix> systems(const qslash_action& action) {
    const double twist = is_staggered(action) ? 0 : 0.3;
    return {full,
            matrix_of(QSLASH_FULL, QSLASH_EVEN, QSLASH_ADJOINT),
            matrix_of(QSLASH_FULL, QSLASH_EVEN, QSLASH_NORMAL),
            matrix_of(QSLASH_SCHUR_ASYMMETRIC, QSLASH_EVEN),
            matrix_of(QSLASH_SCHUR_ASYMMETRIC, QSLASH_ODD, QSLASH_NORMAL),
            {QSLASH_SCHUR_ASYMMETRIC, QSLASH_ODD, QSLASH_ADJOINT, twist, 0.2},
            matrix_of(QSLASH_SCHUR_SYMMETRIC, QSLASH_ODD),
            matrix_of(QSLASH_SCHUR_SYMMETRIC, QSLASH_EVEN, QSLASH_ADJOINT),
            matrix_of(QSLASH_SCHUR_SYMMETRIC, QSLASH_EVEN, QSLASH_NORMAL)};
}

// A lower wall and a heavier quark keep these many solves short.
qslash_action well_conditioned(qslash_action action) {
    action.mass = 0.4;
    if (is_domain_wall(action)) action.m5 = 0.5;
    return action;
}

class Methods : public ActionTest {};
FOR_ACTIONS(Methods, fast_backends(), every_action());

TEST_P(Methods, SolveEverySystem) {
    const Problem problem(backend(), well_conditioned(action()));
    for (const qslash_method method : methods) {
        if (!is_sound(method, action())) continue;
        SCOPED_TRACE(name_of(method));
        for (const qslash_matrix& matrix : systems(action())) {
            const qslash_result result = problem.solve(solver_options(matrix, method), problem.source()).results[0];
            EXPECT_GT(result.iterations, 0);
            EXPECT_TRUE(is_sound(result.method, action()));
            EXPECT_NE(result.method, QSLASH_METHOD_AUTO);
            EXPECT_NE(result.precision, QSLASH_PRECISION_AUTO);
            EXPECT_TRUE(method == QSLASH_METHOD_AUTO || result.method == method) << name_of(result.method);
        }
    }
}

class UnsoundMethods : public ActionTest {};
FOR_ACTIONS(UnsoundMethods, fast_backends(), (Names{"domain_wall", "mobius", "staggered", "asqtad", "hisq"}));

TEST_P(UnsoundMethods, AreRefusedByName) {
    const Lattice lattice(backend(), small_extents());
    const Dirac dirac(lattice, action());
    for (const qslash_method method : methods) {
        if (is_sound(method, action())) continue;
        for (const qslash_matrix& matrix : {full, matrix_of(QSLASH_SCHUR_SYMMETRIC)}) {
            const qslash_solver_options options = solver_options(matrix, method);
            SolverHandle solver;
            EXPECT_REFUSED(qslash_solver_create(dirac, &options, solver.out()), name_of(method));
        }
    }
}

// The one solver test that runs on every instruction set, since each has its own sums and vector updates.
class InnerPrecisions : public ActionTest {};
FOR_ACTIONS(InnerPrecisions, every_backend(), main_actions);

TEST_P(InnerPrecisions, AllReachDoublePrecision) {
    const Problem problem(backend(), well_conditioned(action()));
    for (const qslash_method method : {QSLASH_CG, QSLASH_BICGSTAB, QSLASH_GCR})
        for (const qslash_precision precision : precisions) {
            if (!is_sound(method, action())) continue;
            SCOPED_TRACE(name_of(method) + ", " + describe(precision));
            qslash_solver_options options = solver_options(full, method, precision);
            options.tolerance = 1e-13;
            const qslash_result result = problem.solve(options, problem.source(2)).results[1];
            EXPECT_EQ(result.precision, precision);
            // Nothing here is hard, so a fallback would be hiding a fault.
            EXPECT_EQ(result.final_precision, precision);
            EXPECT_EQ(result.final_method, method);
        }
}

class Robustness : public BackendTest {};
ON_FAST_BACKENDS(Robustness);

// A point source can be orthogonal to all later residuals, which breaks the textbook method down at once.
TEST_P(Robustness, BicgstabSurvivesPointSources) {
    const Extents extents = small_extents();
    for (const Links& u : {unit_links(extents), formula_links(extents, 1)})
        for (const char* name : {"wilson", "clover"}) {
            const Problem problem(backend(), sample_action(name), u);
            for (const Coordinates& x : {Coordinates{0, 0, 0, 0}, Coordinates{1, 0, 2, 4}}) {
                const Solution solution =
                    problem.solve(solver_options(full, QSLASH_BICGSTAB), point_sources(problem.shape(), x));
                for (const qslash_result& result : solution.results) EXPECT_EQ(result.final_method, QSLASH_BICGSTAB);
            }
        }
}

// At this mass the spectrum surrounds the origin, so no polynomial in the matrix can approximate its inverse.
TEST_P(Robustness, CgTakesOverWhenBicgstabFails) {
    qslash_action action = action_of(QSLASH_TWISTED_MASS, -2.5);
    action.mu = 0.05;
    const Problem problem(backend(), action);
    const qslash_result result = problem.solve(solver_options(full, QSLASH_BICGSTAB), problem.source()).results[0];
    EXPECT_EQ(result.method, QSLASH_BICGSTAB);
    EXPECT_EQ(result.final_method, QSLASH_CG);
}

// A pure gauge has constant modes of eigenvalue m, which is far below what 16-bit links resolve.
TEST_P(Robustness, PrecisionRisesWhenHalfStalls) {
    qslash_action action = action_of(QSLASH_WILSON, 1e-6);
    set_boundary(action, 3, 1);
    const Problem problem(backend(), action, GaugeTransformation(small_extents(), 7)(unit_links(small_extents())));
    qslash_solver_options options = solver_options(full, QSLASH_CG, QSLASH_HALF);
    options.tolerance = 1e-8;
    const qslash_result result = problem.solve(options, problem.source()).results[0];
    EXPECT_EQ(result.precision, QSLASH_HALF);
    EXPECT_GT(result.final_precision, QSLASH_HALF);
}

// As on CLS ensembles.
TEST_P(Robustness, LargeCloverTermWithNegativeMassAndOpenBoundaries) {
    qslash_action action = action_of(QSLASH_CLOVER, -0.35);
    action.csw_spatial = action.csw_temporal = 1.99;
    action.open_boundaries = 1;
    const Problem problem(backend(), action);
    problem.solve(solver_options(), problem.source());
}

// ---- Preconditioners ----

struct InnerSolver {
    qslash_solver solver;
    int calls = 0;
    bool stop = false;
};

int loose_solve(void* user, qslash_field out, qslash_field in) {
    auto& inner = *static_cast<InnerSolver*>(user);
    ++inner.calls;
    return qslash_solve_field(inner.solver, out, in, nullptr) != QSLASH_SUCCESS || inner.stop ? 1 : 0;
}

qslash_solver_options preconditioned(const qslash_matrix& matrix, qslash_method method, InnerSolver& inner) {
    qslash_solver_options options = solver_options(matrix, method);
    options.preconditioner = loose_solve;
    options.user = &inner;
    return options;
}

qslash_solver_options loose(const qslash_matrix& matrix) {
    qslash_solver_options options = solver_options(matrix);
    options.tolerance = 1e-2;
    return options;
}

class Preconditioner : public BackendTest {};
ON_FAST_BACKENDS(Preconditioner);

TEST_P(Preconditioner, ALooseSolveLeavesGcrFewIterations) {
    for (const char* name : {"clover", "doublet", "staggered"})
        for (const qslash_matrix& matrix : {full, matrix_of(QSLASH_SCHUR_ASYMMETRIC, QSLASH_ODD)})
            for (const qslash_method method : {QSLASH_GCR, QSLASH_METHOD_AUTO}) {
                SCOPED_TRACE(name);
                const Problem problem(backend(), sample_action(name));
                const Solver solver(problem.dirac, loose(matrix));
                InnerSolver inner{solver};
                const Solution solution = problem.solve(preconditioned(matrix, method, inner), problem.source(2));
                EXPECT_EQ(solution.results[0].method, QSLASH_GCR);
                EXPECT_LE(solution.iterations(), 5); // each gains at least two of the ten digits
                EXPECT_GE(inner.calls, solution.iterations());
            }
}

TEST_P(Preconditioner, CanStopTheSolveFromOneRank) {
    const Problem problem(backend(), sample_action("wilson"));
    const Solver solver(problem.dirac, loose(full));
    InnerSolver inner{solver, 0, rank() == rank_count() - 1};
    const qslash_solver_options options = preconditioned(full, QSLASH_GCR, inner);
    const Solution solution = Solver(problem.dirac, options).solve(problem.source());
    EXPECT_EQ(solution.status, QSLASH_NOT_CONVERGED);
    EXPECT_EQ(solution.results[0].stop, QSLASH_CANCELLED);
    EXPECT_EQ(inner.calls, 1);
    problem.expect_true_results(options, problem.source(), solution);
}

TEST_P(Preconditioner, NeedsGcr) {
    const Problem problem(backend(), sample_action("wilson"));
    InnerSolver unused{};
    for (const qslash_method method : {QSLASH_CG, QSLASH_BICGSTAB}) {
        const qslash_solver_options options = preconditioned(full, method, unused);
        SolverHandle solver;
        EXPECT_REFUSED(qslash_solver_create(problem.dirac, &options, solver.out()), "preconditioner");
    }
}

// ---- Four-dimensional propagators ----

class Propagator4d : public ActionTest {};
FOR_ACTIONS(Propagator4d, fast_backends(), domain_wall_actions);

// (1 - c_s D_W) chi, with the two chiralities of the source on the two walls.
Array wall_source(const Links& u, const qslash_action& action, const Array& eta) {
    const Reference wilson(u, action_of(QSLASH_WILSON, -action.m5));
    Array source;
    for (int s = 0; s < action.ls; ++s) {
        const Array chi = s == 0 ? chiral_part(eta, +1) : s == action.ls - 1 ? chiral_part(eta, -1) : 0 * eta;
        const Complex c = action.kind == QSLASH_MOBIUS ? Complex(action.c5[s][0], action.c5[s][1]) : 0;
        append(source, chi - c * wilson.apply(full, chi));
    }
    return source;
}

TEST_P(Propagator4d, IsTheWallsOfTheFiveDimensionalSolution) {
    const qslash_action sample = well_conditioned(action());
    const Links u = formula_links(small_extents(), 1);
    const Problem problem(backend(), sample, u);
    const Shape slice{u.extents};
    const Array eta = formula_field(slice, 2, 2);
    qslash_solver_options options = solver_options();
    options.tolerance = 1e-13;
    const Solver solver(problem.dirac, options);
    Array midpoint;
    const Array quark = solver.solve_4d(eta, &midpoint);
    EXPECT_EQ(distance(solver.solve_4d(eta), quark), 0);

    for (int k = 0; k < 2; ++k) {
        const Array psi = problem.solve(options, wall_source(u, sample, column(slice, eta, k))).x;
        const auto joined = [&](int left_handed, int right_handed) {
            return chiral_part(column(slice, psi, left_handed), -1) + chiral_part(column(slice, psi, right_handed), +1);
        };
        EXPECT_LE(distance(column(slice, quark, k), joined(0, sample.ls - 1)), 1e-11);
        EXPECT_LE(distance(column(slice, midpoint, k), joined(sample.ls / 2, sample.ls / 2 - 1)), 1e-11);
    }
}

TEST_P(Propagator4d, NeedsASolverForDAndAnEvenLsForTheMidpoint) {
    qslash_action odd = well_conditioned(action());
    odd.ls = 3;
    const Problem problem(backend(), odd);
    const Dirac wilson(problem.lattice, sample_action("wilson"));
    const Array eta(problem.lattice.info().local_volume * 12, 1.0);
    Array quark(eta.size()), midpoint(eta.size());
    const auto attempt = [&](const Dirac& dirac, const qslash_matrix& matrix, double* middle) {
        return qslash_solve_4d(Solver(dirac, solver_options(matrix)), reals(quark), middle, reals(eta), 1, nullptr);
    };
    REQUIRE_OK(attempt(problem.dirac, full, nullptr));
    EXPECT_REFUSED(attempt(problem.dirac, full, reals(midpoint)), "ls");
    EXPECT_REFUSED(attempt(problem.dirac, matrix_of(QSLASH_SCHUR_SYMMETRIC), nullptr), "");
    EXPECT_REFUSED(attempt(wilson, full, nullptr), "domain");
}

} // namespace
} // namespace test
