#include "solver/shifts.hpp"

#include <cmath>
#include <utility>

namespace qslash {

ShiftFollowers::ShiftFollowers(const Field& x, Precision precision, std::vector<Shift> list)
    : shifts(std::move(list)), x_(x), p_(x.lattice(), x.layout().in(precision)) {}

void ShiftFollowers::advance(const Column& base, const Field& first) {
    const int steps = base.used;
    if (steps == 0 || std::ranges::all_of(shifts, &Shift::done)) return;

    // Each p and each change of x, as multiples of the residuals and, last, of the old p.
    constexpr int width = cg_ring + 1;
    std::vector<double> p(shifts.size() * width), dx(p.size());
    std::vector<int> skip;
    for (std::size_t j = 0; j < shifts.size(); ++j) {
        Shift& s = shifts[j];
        skip.push_back(s.done ? 1 : 0);
        double* p_j = &p[j * width];
        p_j[cg_ring] = 1;
        for (int k = 0; k < steps && !s.done; ++k) {
            const double alpha = base.alphas[k], beta = base.betas[k], ratio = s.zeta / s.previous_zeta;
            const double before = k == 0 ? previous_alpha_ : base.alphas[k - 1];
            const double next_ratio = 1 / (1 + alpha * s.above_base + alpha * beta * (1 - ratio) / before);
            for (int i = 0; i < width; ++i) {
                p_j[i] = beta * ratio * ratio * p_j[i] + (i == k ? s.zeta : 0);
                dx[j * width + i] += alpha * next_ratio * p_j[i];
            }
            s.previous_zeta = std::exchange(s.zeta, s.zeta * next_ratio);
            s.done = s.zeta < 1e-30;
            ++s.iterations;
        }
        s.done = s.done || (!s.to_the_end && s.zeta * s.zeta * base.r2 <= s.tolerance * s.tolerance * base.start_r2);
    }
    previous_alpha_ = base.alphas[steps - 1];

    Lattice& lattice = x_.lattice();
    const Table of_x(lattice, dx, width), of_p(lattice, p, width);
    const Array<int> done(lattice.backend, skip);
    combine(x_, {{of_x, first, steps, of_p}, {of_x.entry(cg_ring), p_, 1, of_p.entry(cg_ring)}},
            {.keep = 1, .skip = done.rows(), .second = p_});
}

// A replaced residual would no longer be in proportion to the others, so this CG runs without a pause, and stops where
// rounding has parted its residuals from the true ones.
std::vector<int> solve_together(Dirac& dirac, const qslash_matrix& matrix, const Field& x, const Field& b,
                                std::span<const double> shifts, const std::vector<Goal>& goals, Strategy& strategy) {
    constexpr std::array<double, 3> floor = {1e-6, 1e-9, 1e-16};
    const double b_norm = norms(b)[0];
    std::vector<int> iterations(shifts.size());
    x.zero();
    if (b_norm == 0 || goals[0].iterations == 0) return iterations;

    std::vector<ShiftFollowers::Shift> list;
    for (std::size_t k = 0; k < shifts.size(); ++k) {
        double wanted = goals[k].heavy_quark > 0 ? 0 : 1;
        for (const double tolerance : {goals[k].relative, goals[k].absolute / b_norm})
            if (tolerance > 0) wanted = std::min(wanted, tolerance / 2);
        list.push_back({shifts[k] - shifts[0], std::max(wanted, floor[int(strategy.precision)]), goals[k].borrowed});
    }
    list[0].done = true;
    ShiftFollowers followers(x, strategy.precision, list);
    System system(dirac, matrix, {shifts[0]}, false);
    const auto cg = make_cg(system, strategy.precision, &followers);
    const Column& base = cg->columns[0];
    const double deepest = std::ranges::min(list, {}, &ShiftFollowers::Shift::tolerance).tolerance;
    const TemporalGauge* gauge = system.temporal_gauge(strategy.precision);
    copy(system.residual(), b);
    if (gauge != nullptr) gauge->enter(system.residual());
    cg->resume(x.columns(0, 1), system.residual(), {{false, deepest, goals[0].iterations, true}});
    for (double residual = 1; base.paused == 0 && !strategy.cancelled;) {
        const auto satisfied = [](const ShiftFollowers::Shift& s) { return s.done || s.to_the_end; };
        if (residual <= list[0].tolerance && std::ranges::all_of(followers.shifts, satisfied)) break;
        cg->round(x.columns(0, 1));
        residual = std::sqrt(base.r2 / base.start_r2);
        strategy.cancelled = strategy.cancels && strategy.cancels(base.iterations, residual);
    }
    if (gauge != nullptr) gauge->leave(x);
    std::ranges::transform(followers.shifts, iterations.begin(), &ShiftFollowers::Shift::iterations);
    iterations[0] = base.iterations;
    return iterations;
}

} // namespace qslash
