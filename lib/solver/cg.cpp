// Conjugate gradients on F^dagger F + shift, in no kernels but the stencils of F and its adjoint:
//
//     q = F r + beta q     this is F p, and <p, A p> = |q|^2 + shift |p|^2
//     r = r - alpha (F^dagger q + shift p)
//
// Without a shift, an iteration never needs p. Once a round, x and p are brought up to date from the residuals.
#include "solver/krylov.hpp"
#include "solver/shifts.hpp"

#include <cmath>
#include <ranges>

namespace qslash {
namespace {

// A column that makes no headway must still come up for judgement.
constexpr int period = 32 * cg_ring;

// The Lanczos matrix that goes with a column's first iterations.
class Tridiagonal {
public:
    void extend(const Column& c) {
        for (int k = 0; k < c.used && diagonal_.size() < 64; ++k) {
            diagonal_.push_back(1 / c.alphas[k] + c.betas[k] / previous_alpha_);
            coupling2_.push_back(c.betas[k] / (previous_alpha_ * previous_alpha_));
            previous_alpha_ = c.alphas[k];
        }
    }

    // By bisection: x lies above all eigenvalues if x minus the matrix has only positive pivots.
    double largest_eigenvalue() const {
        double low = 0, high = std::ranges::fold_left(diagonal_, 0.0, std::plus{});
        for (int step = 0; step < 30; ++step) {
            const double x = (low + high) / 2;
            double pivot = 1;
            for (std::size_t k = 0; k < diagonal_.size() && pivot > 0; ++k)
                pivot = x - diagonal_[k] - coupling2_[k] / pivot;
            (pivot > 0 ? high : low) = x;
        }
        return high;
    }

private:
    std::vector<double> diagonal_, coupling2_; // the second holds the squares of the entries beside the diagonal
    double previous_alpha_ = 1;
};

// <step, matrix step> for the sum of the last round's steps. Each is alpha |r|^2, and beta is the ratio of those norms.
double energy_of_round(const Column& c) {
    double energy = 0, r2 = c.previous_r2;
    for (int k = c.used - 1; k >= 0; r2 /= c.betas[k--]) energy += c.alphas[k] * r2;
    return energy;
}

class Cg final : public Krylov {
public:
    Cg(System& system, Precision precision, ShiftFollowers* followers)
        : Krylov(system, precision, 3, period), map_(system.iterated(system.gram().f, true, precision)),
          followers_(followers), round_(has_large_fields() && followers == nullptr ? cg_ring / 2 : cg_ring),
          residuals_(followers != nullptr ? round_ + 1 : round_), ring_(make_field(1 + residuals_)),
          lanczos_(columns.size()) {
        if (std::ranges::any_of(columns, &Column::shift)) running_p_ = make_field();
        // Domain walls have a few modes far below the rest. A GPU has its polynomial by the time that they matter.
        if (layout_.slices > 4 && precision == Precision::half && followers == nullptr && !lattice_.backend.is_gpu())
            keep_trail(1);
    }

    void round(const Field& x) override {
        run_round([&](int n) { iterate(map_.narrowed(n), x, round_, true); });
        for (int k = 0; k < layout_.columns; ++k) {
            if (columns[k].resting != 0) continue;
            lanczos_[k].extend(columns[k]);
            if (!trail_) continue;
            if (columns[k].iterations > 40) has_been_slow_[k] = true;
            trail_->count(k, energy_of_round(columns[k]));
        }
        if (followers_ == nullptr) return;
        followers_->advance(columns[0], r(0));
        if (columns[0].paused == 0) copy(r(0), r(round_));
    }

    // Rough numbers have a small range, which the spectrum must fit.
    bool is_slow(int k) const override { return falls_slower_than(columns[k], 40) && top(k) > 1e-2 && top(k) < 1e3; }

    std::function<std::unique_ptr<Krylov>(System&)> successor() const override {
        std::vector<double> tops(columns.size());
        for (int k = 0; k < layout_.columns; ++k) tops[k] = std::max(top(k), 1e-2);
        return [tops](System& system) { return make_polynomial_cg(system, tops); };
    }

private:
    // Lanczos approaches the top of the spectrum from below.
    double top(int k) const { return 1.03 * (lanczos_[k].largest_eigenvalue() - columns[k].shift); }

    void iterate(const Map& map, const Field& x, int count, bool keep_p) const {
        const Column& c = columns[0];
        const Coefficient beta = each(c.direction[0]);
        for (int k = 0; k < count; ++k) {
            const bool last = k == count - 1;
            map.first_half(r(k), beta, sums_.view(), paused());
            step(Phase::cg_alpha, k, last);
            if (last && keep_p && trail_) trail_->extend({each(c.in_x[0]), p(), 1 + count}, resting());
            if (last) // before the ring's first residual is overwritten
                combine(x, {{each(c.in_x[0]), p(), 1 + count, each(c.in_p[0])}},
                        {.keep = 1, .skip = resting(), .second = keep_p ? p() : Field()});
            map.second_half(r(k + 1),
                            {.of_y = {each(c.alpha), -1},
                             .of_z = 1,
                             .z = r(k),
                             .of_w = {each(c.alpha_shift), -1},
                             .w = running_p_,
                             .keep_w = running_p_ ? beta : 0,
                             .sums = sums_.view(),
                             .sum_count = 1,
                             .skip = paused()},
                            true);
            step(Phase::cg_beta, k, last);
        }
    }

    std::vector<Taken> take_residual(const Field& x, const Field& residual, const std::vector<Plan>& plans) override {
        const auto continues = [&](int k) {
            return !plans[k].retired && columns[k].iterations > 0 && columns[k].broken == 0;
        };
        const bool rounded = layout_.precision != Precision::fp64 && std::ranges::any_of(columns, &Column::iterations);
        if (rounded)
            combine(iterated(), {{pick(round_, [&](int k) { return continues(k) ? columns[k].used % round_ : -1; }),
                                  r(0), round_}});
        const auto retraces = [&](int k) { return continues(k) && has_been_slow_[k]; };
        if (trail_) remove_low_modes(x, residual, retraces);
        combine(r(0), {{1, trail_ ? r(0) : residual}},
                {.sums = sums_.view(), .partner = rounded ? iterated() : Field()});
        std::vector<Taken> taken = read_sums();
        for (int k = 0; rounded && k < layout_.columns; ++k) {
            if (!continues(k)) continue;
            const double gap = std::sqrt(std::abs((taken[k].r2 - 2 * taken[k].overlap.re) / columns[k].r2 + 1));
            // n iterations shrink it about (n + 1)^1.7 times.
            constexpr double harmless_gap = 0.03;
            const double needed = std::min(round_ - 2.0, std::pow(gap / harmless_gap, 1 / 1.7) - 0.2);
            taken[k].iterations = std::clamp(int(needed), 0, std::max(0, plans[k].iterations - 1));
            taken[k].lost = !(gap < 2);
            taken[k].overlap = {};
        }
        if (std::ranges::any_of(taken, &Taken::iterations)) close_gaps(x, taken);
        restore_q([&](int k) { return retraces(k) || taken[k].iterations > 0; });
        map_.prepare(r(0), {});
        return taken;
    }

    // The residual that remains is put in r(0).
    void remove_low_modes(const Field& x, const Field& residual, const std::function<bool(int)>& wanted) {
        combine(r(0), {{1, residual}});
        const Table shifts(lattice_, columns | std::views::transform(&Column::shift) | std::ranges::to<std::vector>());
        retrace(map_, shifts.times(-1), x, r(0), r(1), wanted);
    }

    // After the map has been used for something else.
    void restore_q(const std::function<bool(int)>& wanted) const {
        const std::vector<int> flags = all_but(wanted);
        if (!std::ranges::contains(flags, 0)) return;
        const Array<int> skip(lattice_.backend, flags);
        map_.prepare(p(), skip.rows());
        map_.first_half(p(), 0, {}, skip.rows());
    }

    // Rounded links leave a gap between the true and the iterated residual that is small in energy, but large in norm
    // and all in the high modes. Put into the recurrence as it is, it would wipe out the direction's memory of the low
    // modes. A few iterations of a CG of its own remove most of it first.
    void close_gaps(const Field& x, std::vector<Taken>& taken) {
        const std::vector<int> flags = all_but([&](int k) { return taken[k].iterations > 0; });
        const Array<int> untouched(lattice_.backend, flags);
        const PerColumn<int> skip = untouched.rows();
        combine(r(0), {{-1, iterated()}}, {.keep = 1, .skip = skip, .sums = sums_.view()});
        std::vector<Column> gaps;
        for (const Taken& gap : read_sums()) {
            const std::size_t k = gaps.size();
            gaps.push_back({.paused = flags[k],
                            .limit = taken[k].iterations,
                            .r2 = gap.r2,
                            .start_r2 = gap.r2,
                            .shift = columns[k].shift});
        }
        state_.write(gaps);
        map_.prepare(r(0), skip);
        iterate(map_.narrowed(width(gaps)), x, std::ranges::max(taken, {}, &Taken::iterations).iterations, false);
        gaps = state_.read();
        combine(r(0), {{pick(round_, [&](int k) { return gaps[k].used; }), r(0), round_ - 1}, {1, iterated()}},
                {.skip = skip, .sums = sums_.view(), .partner = p()});
        const std::vector<Taken> closed = read_sums();
        for (std::size_t k = 0; k < taken.size(); ++k)
            if (flags[k] == 0) taken[k].r2 = closed[k].r2, taken[k].overlap = closed[k].overlap;

        // That CG has used the place of the running p.
        if (running_p_) combine(running_p_, {{1, p()}}, {.skip = skip});
    }

    // Left alone, an overlap of the new residual with the last direction would spoil every later step.
    void turn(Column& c, const Taken& taken, bool smooth) override {
        if (smooth) c.direction[0] = {c.r2 / c.previous_r2, 0};
        c.lean = smooth ? taken.overlap.re : 0;
    }

    // The last direction of the last round.
    Field p() const { return group(ring_, 0); }
    Field r(int k) const { return group(ring_, 1 + k % residuals_); }
    Field iterated() const { return r(round_ - 1); }

    Map map_;
    ShiftFollowers* followers_;
    int round_;     // its iterations
    int residuals_; // followers need a round's first residual after its end
    Field ring_, running_p_;
    std::vector<Tridiagonal> lanczos_;
    // Retracing costs up to two iterations, too much for a fast solve. Done only now and then, it harms.
    std::vector<bool> has_been_slow_ = std::vector<bool>(columns.size());
};

} // namespace

std::unique_ptr<Krylov> make_cg(System& system, Precision precision, ShiftFollowers* followers) {
    return std::make_unique<Cg>(system, precision, followers);
}

} // namespace qslash
