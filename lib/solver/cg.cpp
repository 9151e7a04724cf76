// Conjugate gradients on F^dagger F + shift. <p, A p> is |F p|^2 + shift |p|^2, known half way through A p, so the
// stencil that finishes A p updates the residual too.
#include "solver/krylov.hpp"
#include "solver/shifts.hpp"

#include <cmath>

namespace qslash {
namespace {

class Cg final : public Krylov {
public:
    Cg(System& system, Precision precision, ShiftFollowers* followers)
        : Krylov(system, precision), map_(lattice_, system.gram().f, true, layout_), followers_(followers),
          directions_(make_field(ring_size)), residuals_(make_field(followers != nullptr ? ring_size + 1 : 1)),
          shifted_(std::ranges::any_of(columns, [](const Column& c) { return c.shift != 0; })) {
        p(ring_size - 1).zero();
    }

    void round(const Field& x) override {
        run_round(x, directions_, [&] {
            for (int k = 0; k < ring_size; ++k) iterate(k);
        });
        if (followers_ == nullptr) return;
        followers_->advance(columns[0], residuals_);
        if (columns[0].paused == 0) copy(r(0), r(ring_size));
    }

private:
    void iterate(int k) const {
        const Column& c = columns[0];
        const SumView sums = sums_.view();
        map_.set_direction(p(k), r(k),
                           {.of_y = each(c.direction[0]),
                            .of_z = each(c.direction[1]),
                            .z = p(k + ring_size - 1),
                            .sums = sums,
                            .sum_count = shifted_ ? 1 : 0,
                            .skip = retired()});
        map_.first_half(p(k), sums.from(1), paused());
        step(Phase::cg_alpha, k);
        map_.second_half(r(k + 1), {.of_y = {each(c.alpha), -1},
                                    .of_z = 1,
                                    .z = r(k),
                                    .of_w = {each(c.alpha_shift), -1},
                                    .w = shifted_ ? p(k) : Field(),
                                    .sums = sums,
                                    .sum_count = 2,
                                    .skip = paused()});
        step(Phase::cg_beta, k);
    }

    // Rounded links leave a gap between the true and the iterated residual that is small in energy, but large in norm
    // and all in the high modes. Put into the recurrence as it is, it would wipe out the directions' memory of the low
    // modes. A few iterations of a CG of its own remove most of it first.
    void take_residual(const Field& x, const Field& residual, const std::vector<Plan>& plans,
                       std::vector<Repair>& repairs) override {
        for (std::size_t k = 0; k < columns.size(); ++k)
            if (columns[k].broken != 0) p(ring_size - 1).columns(int(k), 1).zero();
        if (fresh_ || layout_.precision == Precision::fp64) {
            fresh_ = false;
            return combine(r(0), {{1, residual}}, {.sums = sums_.view()});
        }
        constexpr int most = ring_size - 2;
        static const double harmless_gap = getenv("TH") ? atof(getenv("TH")) : 0.03;
        const Field iterated = p(most);
        copy(iterated, r(0));
        std::vector<double> keep;
        for (const Column& c : columns) keep.push_back(c.iterations > 0 && c.broken == 0 ? 1 : 0);
        const Table continued(lattice_, keep);
        combine(r(0), {{1, residual}}, {.keep = continued.times(-1), .sums = sums_.view()});

        const auto totals = sums_.read();
        std::vector<Column> gaps = columns;
        int steps = 0;
        for (std::size_t k = 0; k < columns.size(); ++k) {
            const double gap = keep[k] == 0 || plans[k].retired ? 0 : std::sqrt(totals[k][0] / columns[k].r2);
            // n iterations shrink it about (n + 1)^1.7 times.
            const double needed = std::min<double>(most, std::pow(gap / harmless_gap, 1 / 1.7) - 0.2);
            repairs[k] = {std::clamp(int(needed), 0, std::max(0, plans[k].iterations - 1)), !(gap < 2)};
            const int done = repairs[k].iterations == 0 ? 1 : 0;
            gaps[k] = {.paused = done,
                       .retired = done,
                       .limit = repairs[k].iterations,
                       .r2 = totals[k][0],
                       .start_r2 = totals[k][0],
                       .peak_r2 = totals[k][0],
                       .shift = columns[k].shift,
                       .direction = {{1, 0}}};
            steps = std::max(steps, repairs[k].iterations);
        }
        if (steps > 0) {
            state_.write(gaps);
            for (int k = 0; k < steps; ++k) iterate(k);
            combine(x, {{each(columns[0].weight[0]), p(0), steps}}, {.keep = 1, .skip = retired()});
        }
        combine(r(0), {{continued, iterated}}, {.keep = 1, .sums = sums_.view()});
    }

    void turn(Column& c, const Complex64&, bool smooth) override {
        if (smooth) c.direction[1] = {c.r2 / c.previous_r2, 0};
    }

    Field p(int k) const { return group(directions_, k % ring_size); }
    // Other shifts are built from all the residuals of a round.
    Field r(int k) const { return group(residuals_, followers_ != nullptr ? k : 0); }

    Map map_;
    ShiftFollowers* followers_;
    Field directions_, residuals_;
    bool shifted_, fresh_ = true;
};

} // namespace

std::unique_ptr<Krylov> make_cg(System& system, Precision precision, ShiftFollowers* followers) {
    return std::make_unique<Cg>(system, precision, followers);
}

} // namespace qslash
