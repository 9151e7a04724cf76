// BiCGStab. The shadow residual is a formula field: the usual choice, the source, breaks down on a point source.
#include "solver/krylov.hpp"

namespace qslash {
namespace {

// The residual wanders too much to say when it should be replaced. A fixed period also keeps a batch in step.
constexpr std::array<int, 3> period = {32, 64, 128};

class Bicgstab final : public Krylov {
public:
    Bicgstab(System& system, Precision precision)
        : Krylov(system, precision, 3, period[int(precision)]), map_(system.square(precision)),
          ring_(make_field(bicgstab_ring)), r_(make_field()), v_(make_field()),
          shadow_(lattice_, layout_.with_columns(1)) {
        shadow_.fill_formula(0x5AD0);
    }

    void round(const Field& x) override {
        run_round([&](int n) {
            for (int k = 0; k < bicgstab_ring; k += 2) iterate(map_.narrowed(n), k);
            combine(x, {{each(columns[0].in_x[0]), group(ring_, 0), bicgstab_ring}}, {.keep = 1, .skip = resting()});
        });
    }

private:
    // The ring holds p and s in turn, and t borrows the place of r.
    void iterate(const Map& map, int k) const {
        const Column& c = columns[0];
        const SumView sums = sums_.view();
        const Field p = group(ring_, k), s = group(ring_, k + 1),
                    old_p = group(ring_, (k + bicgstab_ring - 2) % bicgstab_ring);
        const Field& t = r_;
        combine(p, {{1, r_}, {each(c.direction[0]), old_p}, {each(c.direction[1]), v_}}, {.skip = paused()});
        map(v_, p, {.z = shadow_, .sums = sums, .sum_count = 3, .skip = paused()});
        step(Phase::bicgstab_alpha, k);
        combine(s, {{1, r_}, {{each(c.alpha), -1}, v_}}, {.skip = paused()});
        map(t, s, {.z = s, .sums = sums, .sum_count = 3, .skip = paused()});
        step(Phase::bicgstab_omega, k + 1);
        combine(r_, {{1, s}}, {.keep = {each(c.omega), -1}, .skip = paused(), .sums = sums, .partner = shadow_});
        step(Phase::bicgstab_beta, k + 1);
    }

    std::vector<Taken> take_residual(const Field&, const Field& residual, const std::vector<Plan>&) override {
        // The next round looks for the last p in the last place.
        const auto last_p = [&](int k) { return columns[k].used - 2; };
        if (std::ranges::any_of(columns, [](const Column& c) { return c.iterations > 0 && c.used != bicgstab_ring; })) {
            std::vector<int> in_place;
            for (const Column& c : columns) in_place.push_back(c.used == bicgstab_ring ? 1 : 0);
            combine(group(ring_, bicgstab_ring - 2), {{pick(bicgstab_ring, last_p), group(ring_, 0), bicgstab_ring}},
                    {.skip = Array(lattice_.backend, in_place).rows()});
        }
        combine(r_, {{1, residual}}, {.sums = sums_.view(), .partner = shadow_});
        return read_sums();
    }

    void turn(Column& c, const Taken& taken, bool smooth) override {
        if (!smooth || !bicgstab_turn(c, taken.overlap)) c.rho = taken.overlap;
    }

    Map map_;
    Field ring_, r_, v_, shadow_;
};

} // namespace

std::unique_ptr<Krylov> make_bicgstab(System& system, Precision precision) {
    return std::make_unique<Bicgstab>(system, precision);
}

} // namespace qslash
