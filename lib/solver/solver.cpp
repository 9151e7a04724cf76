#include "solver/solver.hpp"

#include "solver/eigensolver.hpp"
#include "solver/shifts.hpp"

#include <cmath>
#include <numeric>

namespace qslash {
namespace {

bool is_tolerance(double value) { return std::isfinite(value) && value >= 0; }
bool has_tolerance(const Goal& goal) { return goal.relative > 0 || goal.absolute > 0 || goal.heavy_quark > 0; }

void validate_options(const Action& action, const qslash_solver_options& o) {
    require(o.size == sizeof o, "the solver's options were not set up by qslash_solver_options_init");
    validate(action, o.matrix);
    require(o.matrix.form != QSLASH_HOP, "the hop is not a matrix that can be solved");
    require(is_tolerance(o.tolerance) && is_tolerance(o.absolute_tolerance) && is_tolerance(o.heavy_quark_tolerance),
            "a tolerance must be finite and not negative");
    require(has_tolerance({o.tolerance, o.absolute_tolerance, o.heavy_quark_tolerance, 0}),
            "at least one tolerance must be positive");
    require(o.max_iterations >= 0, "max_iterations is {}; it may not be negative", o.max_iterations);
    require(o.max_batch >= 0, "max_batch is {}; it may not be negative", o.max_batch);
    require(o.history >= 0 && o.history <= QSLASH_MAX_HISTORY, "history is {}; it must be from 0 to {}", o.history,
            QSLASH_MAX_HISTORY);
    require(unsigned(o.method) <= QSLASH_MULTIGRID, "the method, {}, is unknown", int(o.method));
    require(unsigned(o.precision) <= QSLASH_DOUBLE, "the precision, {}, is unknown", int(o.precision));
    require(o.preconditioner == nullptr || o.method == QSLASH_GCR || o.method == QSLASH_METHOD_AUTO,
            "a preconditioner needs the method GCR");
    require(o.multigrid == nullptr || o.method == QSLASH_MULTIGRID || o.method == QSLASH_METHOD_AUTO,
            "a multigrid set-up needs the method multigrid");
    if (o.multigrid != nullptr || o.method == QSLASH_MULTIGRID) {
        require_multigrid(action, o.matrix);
        require(o.preconditioner == nullptr, "multigrid takes no other preconditioner");
        require(o.precision != QSLASH_HALF, "the outer iterations of multigrid need single or double precision");
    }
    // A domain wall's spectrum surrounds the origin, and the staggered S is positive, which CG makes the most of.
    require(o.method != QSLASH_BICGSTAB || !(is_domain_wall(action) || is_staggered(action)),
            "BiCGStab is unsound for the {} action; use CG", name(action));
    require(o.method != QSLASH_GCR || !is_domain_wall(action) || o.preconditioner != nullptr,
            "GCR is unsound for the {} action; use CG", name(action));
}

// A shift with no tolerance borrows those of the smallest shift that has one.
std::vector<Goal> goals_of_shifts(std::span<const double> shifts, const double* tolerances, const Goal& common) {
    const int count = int(shifts.size());
    std::vector<Goal> goals(count, common);
    for (int k = 0; k < count; ++k) {
        require(is_tolerance(shifts[k]), "shift {} is {}; it must be finite and not negative", k, shifts[k]);
        if (tolerances != nullptr) goals[k].relative = tolerances[k];
        require(is_tolerance(goals[k].relative), "the tolerance of shift {} must be finite and not negative", k);
    }
    if (std::ranges::none_of(goals, has_tolerance)) goals.assign(count, common);
    int lead = int(std::ranges::find_if(goals, has_tolerance) - goals.begin());
    for (int k = lead; k < count; ++k)
        if (has_tolerance(goals[k]) && shifts[k] < shifts[lead]) lead = k;
    for (Goal& g : goals)
        if (!has_tolerance(g)) g = goals[lead], g.borrowed = true;
    return goals;
}

// Undoes the scaling of the sources.
void restore_scale(const Field& x, std::span<qslash_result> results, std::vector<double> factors) {
    for (std::size_t k = 0; k < results.size(); ++k) {
        factors[k] = factors[k] == 0 ? 0 : 1 / factors[k];
        results[k].absolute_residual *= factors[k];
    }
    scale(x, factors);
}

} // namespace

Solver::Solver(Dirac& dirac, const qslash_solver_options& options, Preconditioner preconditioner,
               std::shared_ptr<Multigrid> multigrid)
    : dirac_(dirac), options_(options), preconditioner_(std::move(preconditioner)), multigrid_(std::move(multigrid)),
      history_(options.history) {
    validate_options(dirac.action(), options);
    require(!multigrid_ || &multigrid_->dirac().gauge() == &dirac.gauge(),
            "the multigrid set-up belongs to another gauge field");
    if (!multigrid_ && options.method == QSLASH_MULTIGRID)
        multigrid_ = std::make_shared<Multigrid>(dirac, default_multigrid_options());
}

Strategy Solver::strategy() {
    const Action& action = dirac_.action();
    const qslash_matrix& matrix = options_.matrix;
    Strategy s{options_.method, Precision::half, preconditioner_};
    if (multigrid_) s = {QSLASH_MULTIGRID, Precision::single};
    if (s.method == QSLASH_METHOD_AUTO) {
        const bool wilson_like =
            !is_staggered(action) && !is_domain_wall(action) && action.mu == 0 && action.epsilon == 0;
        const bool needs_cg =
            !wilson_like || matrix.variant == QSLASH_NORMAL || matrix.twisted_shift != 0 || eigenvectors_;
        s.method = preconditioner_ ? QSLASH_GCR : needs_cg ? QSLASH_CG : QSLASH_BICGSTAB;
    }
    if (options_.precision != QSLASH_PRECISION_AUTO) s.precision = Precision(options_.precision - QSLASH_HALF);
    if (preconditioner_) s.precision = Precision::fp64;
    if (dirac_.lattice().comm.any(options_.progress != nullptr))
        s.cancels = [this](int iteration, double residual) {
            return dirac_.lattice().call_host([&] {
                return options_.progress != nullptr ? options_.progress(options_.user, iteration, residual) : 0;
            });
        };
    dirac_.blocks();
    if (eigenvectors_ && (!deflation_ || deflation_version_ != dirac_.version())) {
        deflation_.emplace(eigensystem(), eigenvectors_);
        deflation_version_ = dirac_.version();
    }
    if (deflation_) s.deflation = &*deflation_;
    // Rough rounding brings back the low modes that deflation has removed.
    const bool pays = dirac_.lattice().backend.is_gpu() && !deflation_;
    s.polynomial = options_.polynomial < 0 ? pays : options_.polynomial != 0;
    return s;
}

Preconditioner Solver::multigrid_cycle(const System& system) {
    if (!hierarchy_ || hierarchy_->is_stale(dirac_))
        hierarchy_.emplace(*multigrid_, dirac_, options_.matrix, system.square());
    return hierarchy_->preconditioner(int(system.shifts().size()));
}

Goal Solver::goal(double scale) const {
    const double absolute = options_.absolute_tolerance;
    return {options_.tolerance, absolute > 0 ? std::max(scale * absolute, 1e-300) : 0, options_.heavy_quark_tolerance,
            options_.max_iterations};
}

// Scales each column, exactly, into the middle of the range of floats. The factor is 0 for a zero source.
std::vector<double> Solver::normalise(const Field& b) const {
    impose_boundaries(dirac_.action(), b);
    std::vector<double> factors = absolute_sums(b);
    for (double& factor : factors) {
        require(std::isfinite(factor), "the source holds NaN or infinity");
        require(factor == 0 || (factor > 1e-250 && factor < 1e250),
                "the source has size {:.1e}; it must be 0, or from 1e-250 to 1e250", factor);
        factor = factor == 0 ? 0 : std::ldexp(1.0, 24 - std::ilogb(factor));
    }
    scale(b, factors);
    return factors;
}

// Equal batches, as large as pays and as memory allows.
void Solver::in_batches(int count, const std::function<void(int, int)>& work) const {
    int most = options_.max_batch > 0 ? std::min(options_.max_batch, count) : std::clamp(48 / layout().slices, 1, 24);
    for (int first = 0; first < count;) {
        const int left = count - first, batches = (left + most - 1) / most, size = (left + batches - 1) / batches;
        try {
            work(first, size);
            first += size;
        } catch (const Error& error) {
            if (error.fault != Fault::out_of_memory || size == 1) throw;
            most = (size + 1) / 2;
            dirac_.lattice().log(Verbosity::verbose, "a batch of {} does not fit in memory; trying {}", size, most);
        }
    }
}

std::vector<qslash_result> Solver::solve(const Columns& columns) {
    require(columns.count > 0, "the number of columns is {}; it must be positive", columns.count);
    std::vector<qslash_result> results;
    results.reserve(columns.count);
    Strategy plan = strategy();
    if (multigrid_) multigrid_->refresh();
    in_batches(columns.count, [&](int first, int count) {
        for (const qslash_result& result : solve_batch(columns, first, count, plan)) {
            results.push_back(result);
            if (result.stop == QSLASH_CANCELLED) plan.cancelled = true;
        }
    });
    return results;
}

std::vector<qslash_result> Solver::solve_batch(const Columns& columns, int first, int count, Strategy strategy) {
    const Field b(dirac_.lattice(), layout().with_columns(count)), x(dirac_.lattice(), b.layout());
    columns.load_source(b, first);
    const std::vector<double> factors = normalise(b);
    if (options_.use_guess != 0) {
        columns.load_guess(x, first);
        scale(x, factors);
        impose_boundaries(dirac_.action(), x);
    } else {
        x.zero();
    }
    if (!history_.empty()) history_.improve(dirac_, options_.matrix, x, b);

    std::vector<Goal> goals;
    goals.reserve(factors.size());
    for (const double factor : factors) goals.push_back(goal(factor));
    System system(dirac_, options_.matrix, std::vector<double>(count), !preconditioner_);
    if (preconditioner_) strategy.deflation = nullptr;
    if (multigrid_) strategy.preconditioner = multigrid_cycle(system);
    std::vector<qslash_result> results =
        refine(system, x, b, options_.use_guess == 0 && history_.empty(), goals, strategy);
    history_.remember(x);
    restore_scale(x, results, factors);
    columns.store_solution(x, first);
    return results;
}

// All shifts first share one CG, which takes them as far as its precision can. Each is then refined on its own, and
// these go as a batch.
std::vector<qslash_result> Solver::solve_shifted(void* host_x, const void* host_b, std::span<const double> given_shifts,
                                                 const double* tolerances) {
    require(is_positive(dirac_.action(), options_.matrix), "multi-shift CG needs a normal matrix, or the staggered S");
    Strategy plan = strategy();
    require(plan.method == QSLASH_CG, "a multi-shift solve needs the method CG, and no preconditioner");
    Lattice& lattice = dirac_.lattice();
    const int count = int(given_shifts.size());
    const Field b(lattice, layout()), x(lattice, layout().with_columns(count));
    b.load(host_b);
    const double factor = normalise(b)[0];

    const std::vector<Goal> given_goals = goals_of_shifts(given_shifts, tolerances, goal(factor));

    // The largest shifts finish first, and so go last in the batch.
    std::vector<int> order(count);
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, {}, [&](int k) { return given_shifts[k]; });
    std::vector<double> shifts;
    std::vector<Goal> goals;
    for (const int k : order) {
        shifts.push_back(given_shifts[k]);
        goals.push_back(given_goals[k]);
    }

    const std::vector<int> shared = solve_together(dirac_, options_.matrix, x, b, shifts, goals, plan);
    for (int k = 0; k < count; ++k) goals[k].iterations -= shared[k];
    std::vector<qslash_result> results;
    in_batches(count, [&](int first, int n) {
        System system(dirac_, options_.matrix, {shifts.begin() + first, shifts.begin() + first + n}, false);
        const std::vector some_goals(goals.begin() + first, goals.begin() + first + n);
        for (qslash_result result : refine(system, x.columns(first, n), b, false, some_goals, plan)) {
            result.iterations += shared[results.size()];
            if (result.stop == QSLASH_CANCELLED) plan.cancelled = true;
            results.push_back(result);
        }
    });

    restore_scale(x, results, std::vector(count, factor));
    std::vector<qslash_result> in_given_order(count);
    for (int k = 0; k < count; ++k) {
        x.columns(k, 1).store(host_x, order[k]);
        in_given_order[order[k]] = results[k];
    }
    return in_given_order;
}

System Solver::eigensystem() const {
    const qslash_matrix& m = options_.matrix;
    require(m.form == QSLASH_FULL ? m.variant == QSLASH_PLAIN
                                  : !is_staggered(dirac_.action()) || m.variant != QSLASH_NORMAL,
            "eigenpairs need a solver for D, for a Schur form or, unless it is staggered, for its normal matrix");
    System system(dirac_, m, {0}, true);
    require(system.gram().shift >= 0, "eigenpairs need 4 mass^2 + real_shift not to be negative");
    return system;
}

void Solver::find_eigenpairs(int count, double tolerance, double* values, void* vectors) {
    require(count > 0 && count <= QSLASH_MAX_EIGENPAIRS, "the count of eigenpairs is {}; it must be from 1 to {}",
            count, QSLASH_MAX_EIGENPAIRS);
    require(tolerance > 0 && tolerance < 1, "the tolerance of the eigenpairs is {}; it must lie between 0 and 1",
            tolerance);
    const Eigenpairs pairs = lowest_eigenpairs(eigensystem(), count, tolerance, strategy().cancels);
    std::ranges::copy(pairs.values, values);
    if (vectors != nullptr) pairs.vectors.store(vectors);
    deflation_.reset();
    eigenvectors_ = pairs.vectors;
}

void Solver::set_eigenvectors(int count, const void* vectors) {
    require(count >= 0 && count <= QSLASH_MAX_EIGENPAIRS, "the count of eigenvectors is {}; it must be from 0 to {}",
            count, QSLASH_MAX_EIGENPAIRS);
    Field loaded;
    if (count > 0) {
        loaded = Field(dirac_.lattice(), eigensystem().layout(Precision::fp64).with_columns(count));
        loaded.load(vectors);
        for (const double norm : norms(loaded))
            require(std::abs(norm - 1) < 1e-3, "an eigenvector has norm {}, not 1", norm);
    }
    deflation_.reset();
    eigenvectors_ = loaded;
}

} // namespace qslash
