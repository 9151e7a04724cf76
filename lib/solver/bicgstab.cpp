// BiCGStab, preconditioned on the right by a polynomial. That takes about as many hops, but half the sums and linear
// combinations. The shadow residual is a formula field: the usual choice, the source, breaks down on a point source.
#include "solver/krylov.hpp"
#include "solver/long_polynomial.hpp"

namespace qslash {
namespace {

// The residual wanders too much to say when it should be replaced. A fixed period also keeps a batch in step.
constexpr std::array<int, 3> period = {24, 32, 64};

class Bicgstab final : public Krylov {
public:
    Bicgstab(System& system, Precision precision, bool long_polynomial)
        : Krylov(system, precision, 3, long_polynomial ? 36 : period[int(precision)]),
          map_(system.iterated(system.square(), system.is_normal(), precision)), ring_(make_field(bicgstab_ring)),
          p_(make_field()), s_(make_field()), r_(make_field()), v_(make_field()),
          shadow_(lattice_, layout_.with_columns(1)) {
        shadow_.fill_formula(0x5AD0);
        if (const auto inverse = system.short_inverse(); inverse && long_polynomial)
            long_inverse_.emplace(system, *inverse, shadow_);
        else if (inverse)
            inverse_.emplace(system.iterated(*inverse, false, precision));
        for (Column& c : columns) c.stride = long_polynomial ? LongPolynomial::terms / 2 : 1;
    }

    void round(const Field& x) override {
        run_round([&](int n) {
            for (int k = 0; k < bicgstab_ring; k += 2) iterate(k, n);
            combine(x, {{each(columns[0].in_x[0]), group(ring_, 0), bicgstab_ring}}, {.keep = 1, .skip = resting()});
        });
    }

    // The first iterations are the fastest.
    bool is_slow(int k) const override {
        return inverse_ && falls_slower_than(columns[k], columns[k].iterations <= bicgstab_ring / 2 ? 3 : 5);
    }

    std::function<std::unique_ptr<Krylov>(System&)> successor() const override {
        return [](System& system) { return std::make_unique<Bicgstab>(system, Precision::half, true); };
    }

private:
    // The ring holds the preconditioned p and s in turn, and t borrows the place of r.
    void iterate(int k, int width) const {
        const Column& c = columns[0];
        const SumView sums = sums_.view();
        const auto multiply = [&](const Field& out, const Field& in, int place, const Field& partner) {
            if (long_inverse_)
                (*long_inverse_)(group(ring_, place), in, each(c.to_rough), each(c.from_rough), width, paused());
            else if (inverse_)
                inverse_->narrowed(width)(group(ring_, place), in, {.skip = paused()});
            else
                copy(group(ring_, place), in);
            map_.narrowed(width)(out, group(ring_, place),
                                 {.z = partner, .sums = sums, .sum_count = 3, .skip = paused()});
        };
        const Field& t = r_;
        combine(p_, {{1, r_}, {each(c.direction[0]), p_}, {each(c.direction[1]), v_}}, {.skip = paused()});
        multiply(v_, p_, k, shadow_);
        step(Phase::bicgstab_alpha, k);
        combine(s_, {{1, r_}, {{each(c.alpha), -1}, v_}}, {.skip = paused()});
        multiply(t, s_, k + 1, s_);
        step(Phase::bicgstab_omega, k + 1);
        combine(r_, {{1, s_}, {{each(c.omega), -1}, t}}, {.skip = paused(), .sums = sums, .partner = shadow_});
        step(Phase::bicgstab_beta, k + 1);
    }

    std::vector<Taken> take_residual(const Field&, const Field& residual, const std::vector<Plan>&) override {
        combine(r_, {{1, residual}}, {.sums = sums_.view(), .partner = shadow_});
        return read_sums();
    }

    void turn(Column& c, const Taken& taken, bool smooth) override {
        if (!smooth || !bicgstab_turn(c, taken.overlap)) c.rho = taken.overlap;
    }

    Map map_;
    std::optional<Map> inverse_;
    std::optional<LongPolynomial> long_inverse_;
    Field ring_, p_, s_, r_, v_, shadow_;
};

} // namespace

std::unique_ptr<Krylov> make_bicgstab(System& system, Precision precision) {
    return std::make_unique<Bicgstab>(system, precision, false);
}

} // namespace qslash
