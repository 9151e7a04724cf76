// MILC's staggered and clover solves.
#include "session.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

using namespace qslash;
using namespace qslash::milc;

namespace {

// A HISQ run with a charm quark alternates between two sets of links.
constexpr std::size_t kept_link_sets = 2;

Resident load_staggered(Session& s, int precision, const void* fat, const void* lng) {
    s.log(QUDA_VERBOSE, "loading staggered links");
    Resident links;
    qslash_action_init(&links.action, lng != nullptr ? QSLASH_HISQ : QSLASH_STAGGERED);
    if (lng != nullptr) {
        if (s.unit_links == nullptr) s.unit_links = s.new_gauge();
        check(qslash_operator_create(s.unit_links, &links.action, links.op.out()));
        check(qslash_operator_set_fat_links(links.op, fat, lng));
        return links;
    }
    // The action puts back exactly the signs that loading takes out.
    qslash_layout phased = layout(precision);
    phased.links.staggered_phases = 1;
    phased.links.boundary[3][0] = links.action.boundary[3][0];
    s.use(phased);
    links.gauge = s.new_gauge();
    check(qslash_gauge_load(links.gauge, fat));
    check(qslash_operator_create(links.gauge, &links.action, links.op.out()));
    return links;
}

// Without a mass, it keeps the one that it has.
qslash_operator staggered_operator(int precision, const void* fat, const void* lng, std::optional<double> mass) {
    Session& s = session();
    s.use(layout(precision));
    const std::uint64_t hash = s.hash(precision, {fat, lng});
    const auto known = std::ranges::find_if(s.staggered, [&](const Resident& links) { return s.holds(links, hash); });
    if (known != s.staggered.end()) {
        std::rotate(s.staggered.begin(), known, known + 1);
    } else {
        if (s.staggered.size() == kept_link_sets) s.staggered.pop_back();
        s.staggered.push_front(load_staggered(s, precision, fat, lng));
        s.staggered.front().hash = hash;
    }
    Resident& links = s.staggered.front();
    if (mass && *mass != links.action.mass) {
        links.action.mass = *mass;
        check(qslash_operator_update(links.op, &links.action));
    }
    return links.op;
}

qslash_operator clover_operator(int precision, double kappa, const QudaInvertArgs_t& args, const void* links,
                                const void* clover) {
    Session& s = session();
    Resident& term = s.clover;
    qslash_layout phased = layout(precision);
    s.use(phased);
    require(kappa != 0, "kappa is 0");
    require(clover != nullptr, "the clover term is NULL");
    const std::uint64_t hash = s.hash(precision, {links, clover}, kappa);
    if (s.holds(term, hash)) return term.op;

    s.log(QUDA_VERBOSE, "loading links and a clover term");
    term = {};
    term.gauge = s.new_gauge();
    qslash_action_init(&term.action, QSLASH_CLOVER);
    term.action.kappa = kappa;
    // A sign that moves from the links to the action leaves them in SU(3), which compresses best. If MILC has put it
    // on another slice, the operator is still the same.
    for (int mu = 0; mu < 4; ++mu)
        term.action.boundary[mu][0] = phased.links.boundary[mu][0] = std::abs(args.boundary_phase[mu]) == 1 ? -1 : 1;
    s.use(phased);
    check(qslash_gauge_load(term.gauge, links));
    check(qslash_operator_create(term.gauge, &term.action, term.op.out()));
    check(qslash_operator_set_clover(term.op, clover));
    term.hash = hash;
    return term.op;
}

qslash_matrix on_parity(qslash_form form, const QudaInvertArgs_t& args) {
    require(unsigned(args.evenodd) <= QUDA_ODD_PARITY, "the parity, {}, is neither even nor odd", int(args.evenodd));
    return {form, args.evenodd == QUDA_EVEN_PARITY ? QSLASH_EVEN : QSLASH_ODD, QSLASH_PLAIN, 0, 0};
}

SolverHandle make_solver(qslash_operator op, const qslash_matrix& matrix, int precision, const QudaInvertArgs_t& args,
                         double tolerance, double heavy_quark_tolerance, bool use_guess) {
    qslash_solver_options options;
    qslash_solver_options_init(&options);
    options.matrix = matrix;
    options.tolerance = tolerance;
    options.heavy_quark_tolerance = heavy_quark_tolerance;
    options.max_iterations = args.max_iter;
    options.use_guess = use_guess ? 1 : 0;
    if (args.mixed_precision == 0) options.precision = layout(precision).precision;
    SolverHandle solver;
    check(qslash_solver_create(op, &options, solver.out()));
    return solver;
}

// MILC goes on after a solve that misses its tolerance, and not all of its callers look at the residual.
void warn_or_check(qslash_status status) {
    if (status != QSLASH_NOT_CONVERGED) return check(status);
    session().log(QUDA_SILENT, fmt::format("WARNING: {}", qslash_last_error()));
}

void solve(qslash_solver solver, void** x, void** b, int count, double* residual, double* heavy_quark_residual,
           int* iterations) {
    std::vector<qslash_result> results(std::max(count, 0));
    warn_or_check(qslash_solve(solver, x, b, count, results.data()));
    *residual = *heavy_quark_residual = 0;
    *iterations = 0;
    const auto worse = [](double a, double b) { return std::isnan(b) ? HUGE_VAL : std::max(a, b); };
    for (const qslash_result& result : results) {
        *residual = worse(*residual, result.residual);
        *heavy_quark_residual = worse(*heavy_quark_residual, result.heavy_quark_residual);
        *iterations += result.iterations;
    }
}

} // namespace

void qudaInvert(int host_precision, int solve_precision, double mass, QudaInvertArgs_t args, double tolerance,
                double heavy_quark_tolerance, const void* fat, const void* lng, void* b, void* x, double* residual,
                double* heavy_quark_residual, int* iterations) {
    qudaInvertMsrc(host_precision, solve_precision, mass, args, tolerance, heavy_quark_tolerance, fat, lng, &b, &x,
                   residual, heavy_quark_residual, iterations, 1);
}

void qudaInvertMsrc(int host_precision, int solve_precision, double mass, QudaInvertArgs_t args, double tolerance,
                    double heavy_quark_tolerance, const void* fat, const void* lng, void** b, void** x,
                    double* residual, double* heavy_quark_residual, int* iterations, int count) {
    serve(count == 1 ? "qudaInvert" : __func__, [&] {
        const SolverHandle solver =
            make_solver(staggered_operator(host_precision, fat, lng, mass), on_parity(QSLASH_SCHUR_ASYMMETRIC, args),
                        solve_precision, args, tolerance, heavy_quark_tolerance, true);
        solve(solver, x, b, count, residual, heavy_quark_residual, iterations);
    });
}

void qudaMultishiftInvert(int host_precision, int solve_precision, int count, double* offsets, QudaInvertArgs_t args,
                          const double* tolerances, const double* heavy_quark_tolerances, const void* fat,
                          const void* lng, void* b, void** x, double* residuals, double* heavy_quark_residuals,
                          int* iterations) {
    serve(__func__, [&] {
        require(count > 0, "the number of offsets is {}", count);
        require(std::count(heavy_quark_tolerances, heavy_quark_tolerances + count, 0.0) == count,
                "a multi-shift solve takes no heavy-quark tolerance: set rel_error_for_propagator to 0");
        // The offsets include 4 mass^2.
        const SolverHandle solver =
            make_solver(staggered_operator(host_precision, fat, lng, 0.0), on_parity(QSLASH_SCHUR_ASYMMETRIC, args),
                        solve_precision, args, *std::max_element(tolerances, tolerances + count), 0, false);
        std::vector<qslash_result> results(count);
        warn_or_check(qslash_solve_shifted(solver, x, &b, count, offsets, tolerances, results.data()));
        *iterations = 0;
        for (int k = 0; k < count; ++k) {
            residuals[k] = results[k].residual;
            heavy_quark_residuals[k] = 0;
            *iterations = std::max(*iterations, results[k].iterations);
        }
    });
}

void qudaDslash(int host_precision, int, QudaInvertArgs_t args, const void* fat, const void* lng, void* in, void* out,
                int* iterations) {
    serve(__func__, [&] {
        check(
            qslash_apply(staggered_operator(host_precision, fat, lng, {}), on_parity(QSLASH_HOP, args), &out, &in, 1));
        *iterations = 0;
    });
}

void qudaCloverInvert(int host_precision, int solve_precision, double kappa, double, QudaInvertArgs_t args,
                      double tolerance, double heavy_quark_tolerance, const void* links, void* clover, void*, void* b,
                      void* x, double* residual, double* heavy_quark_residual, int* iterations) {
    serve(__func__, [&] {
        const SolverHandle solver = make_solver(clover_operator(host_precision, kappa, args, links, clover), {},
                                                solve_precision, args, tolerance, heavy_quark_tolerance, false);
        solve(solver, &x, &b, 1, residual, heavy_quark_residual, iterations);
    });
}
