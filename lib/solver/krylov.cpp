#include "solver/krylov.hpp"

#include <cmath>

namespace qslash {
namespace {

// The fall of the residual's norm after which it is replaced, in half, single and double precision.
constexpr std::array<double, 3> delta = {0.1, 0.01, 1e-4};

} // namespace

Krylov::Krylov(System& system, Precision precision, int sum_count, int period)
    : columns(system.shifts().size()), lattice_(system.lattice()), layout_(system.layout(precision)),
      state_(lattice_.backend, columns.size()), sums_(lattice_.backend, layout_.columns, sum_count), period_(period) {
    for (std::size_t k = 0; k < columns.size(); ++k) columns[k].shift = system.gram().shift + system.shifts()[k];
}

std::vector<bool> Krylov::resume(const Field& x, const Field& residual, const std::vector<Plan>& plans) {
    const std::vector<Taken> taken = take_residual(x, residual, plans);
    std::vector<bool> lost(columns.size());
    for (std::size_t k = 0; k < columns.size(); ++k) {
        Column& c = columns[k];
        const Plan& plan = plans[k];
        c.paused = plan.retired ? 1 : 0;
        if (plan.retired) {
            c.iterations = c.broken = 0;
            continue;
        }
        const double r2 = taken[k].r2;
        const bool smooth = c.iterations > 0 && c.broken == 0 && r2 < 4 * c.r2;
        lost[k] = taken[k].lost || c.broken != 0 || (c.iterations > 0 && !smooth);
        c.r2 = c.start_r2 = c.peak_r2 = r2;
        c.target_r2 = r2 * plan.reduction * plan.reduction;
        c.delta2 = plan.unbroken ? 0 : std::pow(delta[int(layout_.precision)], 2);
        c.iterations = taken[k].iterations;
        c.limit = plan.unbroken ? plan.iterations : std::min(plan.iterations, c.iterations + period_);
        c.broken = 0;
        c.direction[0] = c.direction[1] = {};
        scale_for_rough(c);
        turn(c, taken[k], smooth);
    }
    state_.write(columns);
    return lost;
}

std::vector<Krylov::Taken> Krylov::read_sums() const {
    std::vector<Taken> taken;
    for (const auto& totals : sums_.read()) taken.push_back({totals[0], {totals[1], totals[2]}});
    return taken;
}

// Each width is tuned on its own, so there are few.
int Krylov::width(const std::vector<Column>& batch) {
    int running = int(batch.size());
    while (running > 1 && batch[running - 1].paused != 0) --running;
    return std::min(int(batch.size()), running <= 2 ? running : (running + 3) / 4 * 4);
}

void Krylov::run_round(const std::function<void(int)>& iterations) {
    const int n = width(columns);
    rounds_[n](lattice_, [&] { iterations(n); });
    std::ranges::copy(state_.read(), columns.begin());
}

void Krylov::step(Phase phase, int slot, bool ends_round) const {
    sums_.when_combined([=, this](SumView sums) {
        lattice_.backend.launch(Step{phase, slot, ends_round, state_.data(), sums}, {.columns = layout_.columns},
                                {"solver scalars"});
    });
}

Table Krylov::pick(int ring_size, const std::function<int(int)>& place) const {
    std::vector<double> weights(columns.size() * ring_size);
    for (int k = 0; k < layout_.columns; ++k)
        if (place(k) >= 0) weights[k * ring_size + place(k)] = 1;
    return {lattice_, weights, ring_size};
}

std::vector<int> Krylov::all_but(const std::function<bool(int)>& wanted) const {
    std::vector<int> flags(columns.size());
    for (int k = 0; k < layout_.columns; ++k) flags[k] = wanted(k) ? 0 : 1;
    return flags;
}

// On larger lattices the low modes are too many for CG to remove one by one.
void Krylov::keep_trail(int rounds_in_stretch) {
    if (volume(lattice_.grid.global) < 200000) trail_.emplace(lattice_, layout_, rounds_in_stretch);
}

void Krylov::retrace(const Map& map, const Coefficient& minus_shift, const Field& x, const Field& r,
                     const Field& scratch, const std::function<bool(int)>& wanted) {
    if (!trail_) return;
    const std::vector<int> flags = all_but(wanted);
    if (!std::ranges::contains(flags, 0)) return;
    const Array<int> others(lattice_.backend, flags);
    const PerColumn<int> skip = others.rows();
    trail_->correction(scratch, r, flags);
    combine(x, {{1, scratch}}, {.keep = 1, .skip = skip});
    map(r, scratch, {.of_y = -1, .of_z = 1, .z = r, .of_w = minus_shift, .w = scratch, .skip = skip});
}

bool Krylov::has_large_fields() const {
    return layout_.components == 12 && std::int64_t(lattice_.geometry.sites) * layout_.slices > 600000;
}

Field Krylov::make_field(int groups) const { return {lattice_, layout_.with_columns(groups * layout_.columns)}; }

} // namespace qslash
