// Conjugate gradients on F^dagger F + shift. <p, A p> is |F p|^2 + shift |p|^2, known half way through A p, so the
// stencil that finishes A p updates the residual too.
#include "solver/krylov.hpp"
#include "solver/shifts.hpp"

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
        combine(p(k), {{each(c.direction[0]), r(k)}, {each(c.direction[1]), p(k + ring_size - 1)}},
                {.skip = retired(), .sums = shifted_ ? sums : SumView{}});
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

    void take_residual(const Field& residual) override {
        combine(r(0), {{1, residual}}, {.sums = sums_.view(), .partner = p(ring_size - 1)});
    }

    // The old direction is first made orthogonal to the new residual.
    void turn(Column& c, const Complex64& overlap, bool smooth) override {
        if (!smooth) return;
        const double beta = c.r2 / c.previous_r2;
        c.direction[0] = Complex64{1, 0} - (beta / c.r2) * conj(overlap);
        c.direction[1] = {beta, 0};
    }

    Field p(int k) const { return group(directions_, k % ring_size); }
    // Other shifts are built from all the residuals of a round.
    Field r(int k) const { return group(residuals_, followers_ != nullptr ? k : 0); }

    Map map_;
    ShiftFollowers* followers_;
    Field directions_, residuals_;
    bool shifted_;
};

} // namespace

std::unique_ptr<Krylov> make_cg(System& system, Precision precision, ShiftFollowers* followers) {
    return std::make_unique<Cg>(system, precision, followers);
}

} // namespace qslash
