// BiCGStab. The shadow residual is a formula field: the usual choice, the source, breaks down on a point source.
#include "solver/krylov.hpp"

namespace qslash {
namespace {

class Bicgstab final : public Krylov {
public:
    Bicgstab(System& system, Precision precision)
        : Krylov(system, precision), map_(system.square(precision)), ring_(make_field(ring_size)), r_(make_field()),
          v_(make_field()), shadow_(lattice_, layout_.with_columns(1)) {
        shadow_.fill_formula(0x5AD0);
    }

    void round(const Field& x) override {
        run_round(x, ring_, [&] {
            for (int k = 0; k < ring_size; k += 2) iterate(k);
        });
    }

private:
    // The ring holds p and s in turn, and t borrows the place of r.
    void iterate(int k) const {
        const Column& c = columns[0];
        const SumView sums = sums_.view();
        const Field p = group(ring_, k), s = group(ring_, k + 1), old_p = group(ring_, (k + ring_size - 2) % ring_size);
        const Field& t = r_;
        combine(p, {{each(c.direction[0]), r_}, {each(c.direction[1]), old_p}, {each(c.direction[2]), v_}},
                {.skip = retired()});
        map_(v_, p, {.z = shadow_, .sums = sums, .sum_count = 3, .skip = paused()});
        step(Phase::bicgstab_alpha, k);
        combine(s, {{1, r_}, {{each(c.alpha), -1}, v_}}, {.skip = paused()});
        map_(t, s, {.z = s, .sums = sums, .sum_count = 3, .skip = paused()});
        step(Phase::bicgstab_omega, k + 1);
        combine(r_, {{1, s}}, {.keep = {each(c.omega), -1}, .skip = paused(), .sums = sums, .partner = shadow_});
        step(Phase::bicgstab_beta, k + 1);
    }

    void take_residual(const Field&, const Field& residual, const std::vector<Plan>&, std::vector<Repair>&) override {
        combine(r_, {{1, residual}}, {.sums = sums_.view(), .partner = shadow_});
    }

    void turn(Column& c, const Complex64& rho, bool smooth) override {
        if (!smooth || !bicgstab_turn(c, rho)) c.rho = rho;
    }

    Map map_;
    Field ring_, r_, v_, shadow_;
};

} // namespace

std::unique_ptr<Krylov> make_bicgstab(System& system, Precision precision) {
    return std::make_unique<Bicgstab>(system, precision);
}

} // namespace qslash
