#include "solver/krylov.hpp"

#include <cmath>

namespace qslash {
namespace {

// The fall of the residual's norm after which it is replaced, in half, single and double precision.
constexpr std::array<double, 3> delta = {0.1, 0.01, 1e-4};
// A column that makes no headway must still come up for judgement.
constexpr int most_iterations_between_pauses = 64 * ring_size;

} // namespace

Krylov::Krylov(System& system, Precision precision)
    : columns(system.shifts().size()), lattice_(system.lattice()), layout_(system.layout(precision)),
      state_(lattice_.backend, columns.size()), sums_(lattice_.backend, layout_.columns, SumView::max_count) {
    for (std::size_t k = 0; k < columns.size(); ++k) columns[k].shift = system.gram().shift + system.shifts()[k];
}

std::vector<bool> Krylov::resume(const Field& x, const Field& residual, const std::vector<Plan>& plans) {
    std::vector<Repair> repairs(columns.size());
    take_residual(x, residual, plans, repairs);
    const auto totals = sums_.read();
    std::vector<bool> lost(columns.size());
    for (std::size_t k = 0; k < columns.size(); ++k) {
        Column& c = columns[k];
        c.paused = c.retired = plans[k].retired ? 1 : 0;
        if (plans[k].retired) continue;
        const double r2 = totals[k][0];
        const bool smooth = c.iterations > 0 && c.broken == 0 && r2 < 4 * c.r2;
        lost[k] = repairs[k].lost || c.broken != 0 || (c.iterations > 0 && !smooth);
        c.r2 = c.start_r2 = c.peak_r2 = r2;
        c.target_r2 = r2 * plans[k].reduction * plans[k].reduction;
        c.delta2 = plans[k].unbroken ? 0 : std::pow(delta[int(layout_.precision)], 2);
        c.limit =
            plans[k].unbroken ? plans[k].iterations : std::min(plans[k].iterations, most_iterations_between_pauses);
        c.iterations = repairs[k].iterations;
        c.broken = 0;
        c.direction[0] = {1, 0};
        c.direction[1] = c.direction[2] = {};
        turn(c, {totals[k][1], totals[k][2]}, smooth);
    }
    state_.write(columns);
    return lost;
}

void Krylov::run_round(const Field& x, const Field& ring, const std::function<void()>& iterations) {
    const std::function<void()> round = [&] {
        iterations();
        combine(x, {{each(columns[0].weight[0]), group(ring, 0), ring_size}}, {.keep = 1, .skip = retired()});
    };
    if (++rounds_ == 2 && lattice_.can_record()) recording_ = lattice_.backend.record(round);
    (recording_ ? recording_ : round)();
    std::ranges::copy(state_.read(), columns.begin());
}

void Krylov::step(Phase phase, int slot) const {
    lattice_.backend.launch(Step{phase, slot, state_.data(), sums_.combined()}, {.columns = layout_.columns},
                            {"solver scalars"});
}

Field Krylov::make_field(int groups) const { return {lattice_, layout_.with_columns(groups * layout_.columns)}; }

} // namespace qslash
