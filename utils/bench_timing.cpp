#include "bench_timing.hpp"

#include "action.hpp"
#include "ranks.hpp"
#include "report.hpp"

#include <algorithm>
#include <cmath>

namespace command {
namespace {

constexpr uint64_t source_seed = 2;

qslash_matrix matrix_of(const Case& chosen) {
    if (chosen.point_sources()) return {};
    const bool normal = chosen.solves() && !is_staggered(make_action(chosen.action).kind);
    return {chosen.task == Task::hop ? QSLASH_HOP : QSLASH_SCHUR_SYMMETRIC, QSLASH_EVEN,
            normal ? QSLASH_NORMAL : QSLASH_PLAIN, 0, 0};
}

size_t complex_per_column(const Case& chosen, const Lattice& lattice, const Operator& op) {
    const qslash_operator_info shape = operator_info(op);
    const size_t sites = lattice.info.local_volume / (chosen.point_sources() ? 1 : 2);
    return sites * shape.slices * shape.components;
}

Field formula_field(const Operator& op, qslash_sites sites, int columns, qslash_precision precision, int first = 0) {
    Field field(op, sites, columns, precision);
    check(qslash_field_formula(field, source_seed + first));
    return field;
}

// |expected - found - shift x| / |expected| over all ranks.
double relative_difference(size_t reals, const double* expected, const double* found, double shift, const double* x) {
    double difference = 0, size = 0;
#pragma omp parallel for reduction(+ : difference, size)
    for (size_t k = 0; k < reals; ++k) {
        const double entry = expected[k] - found[k] - shift * x[k];
        difference += entry * entry;
        size += expected[k] * expected[k];
    }
    std::array sums = {difference, size};
    sum_over_ranks(sums);
    return std::sqrt(sums[0] / sums[1]);
}

// Compares the first and the last column with qslash_apply, which is enough to see a batch that is skipped or shifted.
double operator_error(const Case& chosen, const Lattice& lattice, const Operator& op, qslash_sites input_sites,
                      const Field& out) {
    const double allowed = chosen.precision == QSLASH_HALF ? 1e-3 : chosen.precision == QSLASH_SINGLE ? 1e-5 : 1e-13;
    const size_t size = complex_per_column(chosen, lattice, op);
    const HostArray found(size, chosen.columns), in(size, 1), expected(size, 1);
    check(qslash_field_store(out, found.column(0)));
    double worst = 0;
    for (int k = 0; k < chosen.columns; k += std::max(1, chosen.columns - 1)) {
        check(qslash_field_store(formula_field(op, input_sites, 1, QSLASH_DOUBLE, k), in.column(0)));
        check(qslash_apply(op, matrix_of(chosen), expected.column(0), in.column(0), 1));
        const double error = relative_difference(in.column_reals, expected.column(0), found.column(k), 0, in.column(0));
        if (!(error <= allowed))
            fail("column {} differs from double precision by {:.2e}, more than {:g}", k, error, allowed);
        worst = std::max(worst, error);
    }
    return worst;
}

qslash_solver_options settings_for(const Case& chosen, const SolverOptions& options) {
    qslash_solver_options settings = solver_options(options);
    settings.matrix = matrix_of(chosen);
    settings.precision = chosen.precision;
    if (!options.method && !chosen.point_sources()) settings.method = QSLASH_CG;
    return settings;
}

HostArray make_sources(const Case& chosen, const Lattice& lattice, const Operator& op) {
    HostArray b(complex_per_column(chosen, lattice, op), chosen.columns);
    if (!chosen.point_sources())
        check(qslash_field_store(formula_field(op, QSLASH_EVEN, chosen.columns, QSLASH_DOUBLE), b.column(0)));
    else if (lattice.local_site({0, 0, 0, 0}))
        for (int k = 0; k < chosen.columns; ++k) b.column(k)[2 * k] = 1;
    return b;
}

// The shift of each solution: 0 and 1e-4 * 3^k for a multi-shift case, and otherwise 0.
std::vector<double> shifts_of(const Case& chosen) {
    std::vector<double> shifts(chosen.columns, 0.0);
    if (chosen.task == Task::multishift)
        for (int k = 1; k <= 9; ++k) shifts.push_back(1e-4 * std::pow(3, k));
    return shifts;
}

// Recomputes every residual, one column at a time so that a large batch needs no third array.
double true_residual(const Case& chosen, const Operator& op, const HostArray& x, const HostArray& b, double tolerance) {
    constexpr double rounding = 1.01; // the solver and this check add in different orders
    const std::vector<double> shifts = shifts_of(chosen);
    const HostArray product(x.column_reals / 2, 1);
    double worst = 0;
    for (int k = 0; k < int(shifts.size()); ++k) {
        check(qslash_apply(op, matrix_of(chosen), product.column(0), x.column(k), 1));
        const double residual = relative_difference(x.column_reals, b.column(k % chosen.columns), product.column(0),
                                                    shifts[k], x.column(k));
        if (!(residual <= rounding * tolerance))
            fail("solution {} has a residual of {:.3e}, above the tolerance {:g}", k, residual, tolerance);
        worst = std::max(worst, residual);
    }
    return worst;
}

} // namespace

OperatorTiming time_operator(const Case& chosen, const Lattice& lattice, const Operator& op) {
    const qslash_matrix matrix = matrix_of(chosen);
    const qslash_sites input_sites = chosen.task == Task::hop ? QSLASH_ODD : QSLASH_EVEN;
    const Field in = formula_field(op, input_sites, chosen.columns, chosen.precision);
    const Field out(op, QSLASH_EVEN, chosen.columns, chosen.precision);
    const auto seconds_per_call = [&](int calls) {
        const double seconds = seconds_for([&] {
            for (int call = 0; call < calls; ++call) check(qslash_apply_field(op, matrix, out, in));
            check(qslash_context_synchronize(lattice.context));
        });
        return seconds / calls;
    };

    seconds_per_call(1); // tunes, and leaves nothing queued
    constexpr double seconds_per_repeat = 0.04;
    const int calls = int(std::clamp(seconds_per_repeat / seconds_per_call(3), 3.0, 5000.0));
    const Profile before = lattice.profile();
    std::array<double, 7> repeats{};
    for (double& seconds : repeats) seconds = seconds_per_call(calls) / chosen.columns;
    std::sort(repeats.begin(), repeats.end());
    Profile profile = lattice.profile(before);
    return {repeats[repeats.size() / 2], operator_error(chosen, lattice, op, input_sites, out), std::move(profile)};
}

SetupTiming time_setup(const Case& chosen, const Lattice& lattice, const Gauge& gauge, const Operator& op) {
    const HostArray links(lattice.info.local_volume * 4 * 9, 1);
    check(qslash_gauge_store(gauge, links.column(0)));
    const Field in = formula_field(op, QSLASH_EVEN, chosen.columns, chosen.precision);
    const Field out(op, QSLASH_EVEN, chosen.columns, chosen.precision);
    // An operator rebuilds its terms when it is next used.
    const auto apply = [&] {
        check(qslash_apply_field(op, matrix_of(chosen), out, in));
        check(qslash_context_synchronize(lattice.context));
    };

    apply(); // tunes
    const Profile before = lattice.profile();
    std::array<std::pair<double, double>, 3> repeats{};
    for (auto& [whole, load] : repeats) {
        load = seconds_for([&] { check(qslash_gauge_load(gauge, links.column(0))); });
        whole = load + seconds_for(apply);
    }
    Profile profile = lattice.profile(before);
    const auto [whole, load] = *std::min_element(repeats.begin(), repeats.end());
    return {whole, load, operator_error(chosen, lattice, op, QSLASH_EVEN, out), std::move(profile)};
}

SolverTiming time_solver(const Case& chosen, const SolverOptions& options, const Lattice& lattice, const Operator& op,
                         qslash_multigrid multigrid) {
    qslash_solver_options settings = settings_for(chosen, options);
    settings.multigrid = multigrid;
    const Solver solver(op, &settings);
    const std::vector<double> shifts = shifts_of(chosen);
    const int solutions = int(shifts.size());
    const HostArray b = make_sources(chosen, lattice, op), x(b.column_reals / 2, solutions);
    std::vector<qslash_result> results(solutions);
    const auto solve_once = [&] {
        check(chosen.task == Task::multishift
                  ? qslash_solve_shifted(solver, x.column(0), b.column(0), solutions, shifts.data(), nullptr,
                                         results.data())
                  : qslash_solve(solver, x.column(0), b.column(0), solutions, results.data()));
    };

    Progress progress;
    const double first_seconds = seconds_for(solve_once);
    progress.update(fmt::format("{}: the first solve took {:.1f} s; timing another", chosen.name, first_seconds));
    const Profile before = lattice.profile();
    constexpr int most_repeats = 3;
    constexpr double enough_seconds = 1.5;
    double best = INFINITY, spent = 0;
    for (int repeat = 0; repeat < most_repeats && spent < enough_seconds; ++repeat) {
        const double seconds = seconds_for(solve_once);
        best = std::min(best, seconds);
        spent += seconds;
    }
    Profile profile = lattice.profile(before);
    return {best, first_seconds, true_residual(chosen, op, x, b, settings.tolerance), results, std::move(profile)};
}

int reference_iterations(const Case& chosen, const SolverOptions& options, const Operator& op) {
    qslash_solver_options settings = settings_for(chosen, options);
    settings.method = QSLASH_CG;
    settings.precision = QSLASH_DOUBLE;
    const Field b = formula_field(op, QSLASH_EVEN, 1, QSLASH_DOUBLE), x(op, QSLASH_EVEN, 1, QSLASH_DOUBLE);
    qslash_result result{};
    check(qslash_solve_field(Solver(op, &settings), x, b, &result));
    return result.iterations;
}

} // namespace command
