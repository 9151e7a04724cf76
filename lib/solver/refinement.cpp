#include "solver/refinement.hpp"

#include <cmath>
#include <ranges>

namespace qslash {
namespace {

constexpr std::array<std::string_view, 5> method_name = {"", "CG", "BiCGStab", "GCR", "multigrid"};

// How one column is getting on. Its excess is the largest ratio of a residual to its tolerance.
struct Track {
    qslash_result result{};
    double source_norm = 0, excess = 0;
    double best = INFINITY;
    double milestone = INFINITY; // the excess when it last halved
    int milestone_iteration = 0;
    int strikes = 0; // since then, the times that the iterated residual proved false
    double deflated_at = INFINITY;
    std::optional<qslash_stop> stop;
    bool slow = false; // it waits to go on with the method's successor
    bool retired = false;
};

class Refinement {
public:
    Refinement(System& system, const Field& x, const Field& b, const std::vector<Goal>& goals, const Strategy& strategy)
        : system_(system), lattice_(system.lattice()), x_(x), b_(b), goals_(goals), first_(strategy), now_(strategy),
          tracks_(goals.size()), retired_(lattice_.backend, goals.size()) {
        const std::vector<double> source = norms(b);
        for (int k = 0; k < size(); ++k) tracks_[k].source_norm = source[k % source.size()];
    }

    std::vector<qslash_result> run(bool x_is_zero) {
        for (measure(x_is_zero); !std::ranges::all_of(tracks_, &Track::retired); measure(false)) {
            if (give_up(QSLASH_CANCELLED, [&](int) { return now_.cancelled; }) || out_of_iterations()) continue;
            const Field residual = system_.inner_residual(now_.method == QSLASH_CG, retired_.rows());
            if (deflate(residual)) continue;
            improve(residual);
        }
        return tracks_ | std::views::transform(&Track::result) | std::ranges::to<std::vector>();
    }

private:
    int size() const { return int(tracks_.size()); }
    Field unknowns(const Field& x) const { return x.part(system_.layout(Precision::fp64).sites); }

    // Judges every column, and retires those that are done.
    void measure(bool x_is_zero) {
        std::vector<double> r2 = system_.measure(x_, b_, x_is_zero, retired_.rows()), heavy(size());
        if (std::ranges::any_of(goals_, &Goal::heavy_quark))
            heavy = heavy_quark_sums(system_.residual(), x_, system_.dirac().action().open_boundaries != 0);
        const auto leaving = [](const Track& t) { return !t.retired && (t.excess <= 1 || t.stop); };
        for (int k = 0; k < size(); ++k) record(k, r2[k], heavy[k]);
        if (std::ranges::any_of(tracks_, leaving)) {
            const std::vector<double> rest = system_.measure_rest(x_, b_, retired_.rows());
            if (std::ranges::any_of(goals_, &Goal::heavy_quark))
                heavy = heavy_quark_sums(system_.residual(), x_, system_.dirac().action().open_boundaries != 0);
            for (int k = 0; k < size(); ++k)
                if (leaving(tracks_[k])) record(k, r2[k] + rest[k], heavy[k]);
        }
        std::vector<int> flags;
        for (int k = 0; k < size(); ++k) {
            Track& t = tracks_[k];
            if (!t.retired)
                lattice_.log(Verbosity::verbose, "column {}, {} in {} precision, iteration {}: true residual {:.3e}", k,
                             method_name[now_.method], precision_name[int(now_.precision)], t.result.iterations,
                             t.result.residual);
            if (leaving(t))
                retire(t);
            else if (!t.retired)
                note_progress(k);
            flags.push_back(t.retired ? 1 : 0);
        }
        retired_.write(flags);
    }

    void record(int k, double r2, double heavy_sum) {
        Track& t = tracks_[k];
        if (t.retired) return;
        const Goal& goal = goals_[k];
        const double sites = double(volume(lattice_.grid.global)) / (x_.layout().sites == Sites::all ? 1 : 2);
        qslash_result& r = t.result;
        r.absolute_residual = std::sqrt(r2);
        r.residual = r2 == 0 ? 0 : r.absolute_residual / t.source_norm;
        r.heavy_quark_residual = r2 == 0 ? 0 : std::sqrt(heavy_sum / sites);
        const auto ratio = [](double residual, double tolerance) { return tolerance > 0 ? residual / tolerance : 0; };
        t.excess = std::max({ratio(r.residual, goal.relative), ratio(r.absolute_residual, goal.absolute),
                             ratio(r.heavy_quark_residual, goal.heavy_quark)});
        if (!std::isfinite(r2) || std::isnan(heavy_sum)) t.excess = INFINITY;
    }

    void retire(Track& t) const {
        t.retired = true;
        t.result.stop = t.excess <= 1 ? QSLASH_CONVERGED : t.stop.value_or(QSLASH_STAGNATED);
        t.result.method = first_.method;
        t.result.final_method = now_.method;
        t.result.precision = qslash_precision(QSLASH_HALF + int(first_.precision));
        t.result.final_precision = qslash_precision(QSLASH_HALF + int(now_.precision));
    }

    void note_progress(int k) {
        Track& t = tracks_[k];
        if (t.excess < t.milestone / 2) {
            t.milestone = t.excess;
            t.milestone_iteration = t.result.iterations;
            t.strikes = 0;
        }
        if (!best_x_) best_x_ = Field(lattice_, system_.layout(Precision::fp64));
        if (t.excess >= t.best && std::isfinite(t.best)) return;
        t.best = t.excess;
        copy(best_x_.columns(k, 1), unknowns(x_).columns(k, 1));
    }

    void restore_best(int k) const {
        if (tracks_[k].excess != tracks_[k].best) copy(unknowns(x_).columns(k, 1), best_x_.columns(k, 1));
    }

    // The next measurement retires a column that has been given up.
    template <class Predicate>
    bool give_up(qslash_stop reason, Predicate&& applies) {
        bool any = false;
        for (int k = 0; k < size(); ++k) {
            if (tracks_[k].retired || !applies(k)) continue;
            restore_best(k);
            tracks_[k].stop = reason;
            any = true;
        }
        return any;
    }

    bool out_of_iterations() {
        return give_up(QSLASH_ITERATION_LIMIT,
                       [&](int k) { return tracks_[k].result.iterations >= goals_[k].iterations; });
    }

    // Rounding, and the eigenvectors' own errors, bring the low modes back; so they are removed again now and then.
    bool deflate(const Field& residual) {
        if (now_.deflation == nullptr || now_.method != QSLASH_CG) return false;
        bool any = false;
        for (int k = 0; k < size(); ++k) {
            Track& t = tracks_[k];
            if (t.retired || t.excess > 1e-3 * t.deflated_at || t.excess < 10 || std::isinf(t.excess)) continue;
            now_.deflation->correct(unknowns(x_).columns(k, 1), residual.columns(k, 1), system_.shifts()[k]);
            t.deflated_at = std::min(t.excess, t.best);
            if (krylov_) krylov_->columns[k].iterations = 0; // so that it restarts
            any = true;
        }
        return any;
    }

    std::unique_ptr<Krylov> make_krylov() const {
        if (now_.method == QSLASH_BICGSTAB) return make_bicgstab(system_, now_.precision);
        if (now_.method != QSLASH_CG) return make_gcr(system_, now_.precision, now_.preconditioner);
        return make_cg(system_, now_.precision);
    }

    bool may_hand_over() const {
        return now_.polynomial && hand_overs_ < 2 && now_.precision == Precision::half && now_.method != QSLASH_GCR;
    }

    // A slow column waits for the others, so that its iterations are the same in any batch.
    void hand_over_slow_columns() {
        if (!may_hand_over()) return;
        for (int k = 0; k < size(); ++k) tracks_[k].slow |= tracks_[k].excess > 100 && krylov_->is_slow(k);
        if (!std::ranges::all_of(tracks_, [](const Track& t) { return t.retired || t.slow; })) return;
        const auto make = krylov_->successor();
        krylov_.reset();
        krylov_ = make(system_);
        ++hand_overs_;
        for (Track& t : tracks_) t.slow = false;
    }

    std::vector<Plan> plans() const {
        std::vector<Plan> result;
        for (int k = 0; k < size(); ++k) {
            const Track& t = tracks_[k];
            // Near the floor of double precision each true residual brings fresh rounding noise, which can hide the low
            // modes that are left. Only a deeper run gets through to them.
            const bool deep = now_.precision == Precision::fp64 && now_.method == QSLASH_CG && t.strikes > 0;
            const double reduction = deep ? std::min(1 / t.excess, t.strikes == 1 ? 1e-6 : 1e-12) : 0.98 / t.excess;
            int iterations = goals_[k].iterations - t.result.iterations;
            // A slow column should show itself early.
            const int until_look = now_.method == QSLASH_CG ? 3 * cg_ring : t.result.iterations == 0 ? 4 : 12;
            if (may_hand_over() && hand_overs_ == 0) iterations = std::min(iterations, until_look);
            result.push_back({t.retired || t.slow, reduction, iterations, deep});
        }
        return result;
    }

    // Changes the precision or the method, or gives columns up, if they have stopped making progress.
    bool change_course(const std::vector<bool>& lost) {
        const bool exact = now_.precision == Precision::fp64, cg = now_.method == QSLASH_CG;
        // The heavy-quark residual falls only after the solution has crossed the lattice, long after the norm has.
        const auto struck = [&](int k) { return tracks_[k].strikes >= (exact && goals_[k].heavy_quark > 0 ? 30 : 3); };
        bool rounding = false, slow = false;
        for (int k = 0; k < size(); ++k) {
            Track& t = tracks_[k];
            if (t.retired) continue;
            t.strikes += lost[k] ? 1 : 0;
            // The squares of a smaller residual would soon underflow a float, and derail the recurrence.
            rounding = rounding || struck(k) || (!exact && t.result.residual < 1e-15);
            // CG can sit on a plateau for long, and still converge.
            const int patience = std::max(cg ? 5000 : 500, t.milestone_iteration);
            slow = slow || t.result.iterations - t.milestone_iteration > patience || (!cg && t.excess > 1e8 * t.best);
        }
        if (cg && exact) return give_up(QSLASH_STAGNATED, struck);
        if (!rounding && !slow) return false;

        if (cg || (!slow && !exact)) {
            now_.precision = Precision(int(now_.precision) + 1);
        } else {
            now_.method = QSLASH_CG;
            if (slow) now_.precision = first_.precision;
        }

        krylov_.reset();
        hand_overs_ = 0;
        correction_ = {};
        for (int k = 0; k < size(); ++k) {
            Track& t = tracks_[k];
            if (t.retired) continue;
            if (!cg || !std::isfinite(t.excess)) restore_best(k);
            t.strikes = 0;
            t.slow = false;
            t.milestone_iteration = t.result.iterations;
        }
        return true;
    }

    // In temporal gauge, the method builds up a correction that is then turned back.
    void improve(const Field& residual) {
        const TemporalGauge* gauge = system_.temporal_gauge(now_.precision);
        if (!krylov_) krylov_ = make_krylov();
        hand_over_slow_columns();
        if (gauge != nullptr) {
            if (!correction_) correction_ = Field(lattice_, system_.layout(Precision::single));
            correction_.zero();
            gauge->enter(residual, retired_.rows());
        }
        const Field x = gauge != nullptr ? correction_ : unknowns(x_);
        if (change_course(krylov_->resume(x, residual, plans()))) return;
        iterate(x);
        if (gauge != nullptr) gauge->add_back(unknowns(x_), correction_, retired_.rows());
    }

    // Runs rounds until every column has paused.
    void iterate(const Field& x) {
        const std::vector<Column>& columns = krylov_->columns;
        try {
            do {
                krylov_->round(x);
                report();
            } while (!std::ranges::all_of(columns, &Column::paused));
        } catch (const Cancelled&) {
            now_.cancelled = true;
        }
        for (int k = 0; k < size(); ++k)
            if (!tracks_[k].retired) tracks_[k].result.iterations += std::max(columns[k].iterations, columns[k].broken);
    }

    void report() const {
        if (!now_.cancels) return;
        int iteration = 0;
        double worst = 0;
        for (int k = 0; k < size(); ++k) {
            const Column& c = krylov_->columns[k];
            if (tracks_[k].retired) continue;
            iteration = std::max(iteration, tracks_[k].result.iterations + c.iterations);
            worst = std::max(worst, tracks_[k].result.residual * std::sqrt(c.r2 / c.start_r2));
        }
        if (now_.cancels(iteration, worst)) throw Cancelled{};
    }

    System& system_;
    Lattice& lattice_;
    Field x_, b_, best_x_, correction_;
    std::vector<Goal> goals_;
    Strategy first_, now_;
    std::vector<Track> tracks_;
    Array<int> retired_;
    std::unique_ptr<Krylov> krylov_;
    int hand_overs_ = 0; // to a long polynomial, and back
};

} // namespace

std::vector<qslash_result> refine(System& system, const Field& x, const Field& b, bool x_is_zero,
                                  const std::vector<Goal>& goals, const Strategy& strategy) {
    return Refinement(system, x, b, goals, strategy).run(x_is_zero);
}

} // namespace qslash
