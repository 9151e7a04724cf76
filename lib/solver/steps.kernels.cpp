#include "solver/steps.hpp"
#include "backend/kernel.hpp"

namespace qslash {
inline namespace QS_TARGET {

// A paused column's last direction is copied on round the ring, to where the next round looks for it.
QS_INLINE void pause(Column& c, bool broken) {
    c.paused = 1;
    c.broken |= broken;
    c.direction[0] = c.direction[2] = {};
    c.direction[1] = {1, 0};
}

QS_INLINE void step(const Step& a, int column, const double* sum) {
    Column& c = a.columns[column];
    const bool ends_round = a.slot == ring_size - 1;
    const auto move_by = [&](const Complex64& weight) QS_LAMBDA {
        c.weight[a.slot] = is_finite(weight) ? weight : Complex64{};
        if (!is_finite(weight)) pause(c, true);
        return weight;
    };
    if (c.paused != 0) {
        if (a.phase != Phase::cg_beta && a.phase != Phase::bicgstab_beta) c.weight[a.slot] = {};
    } else if (a.phase == Phase::cg_alpha) { // |p|^2, |F p|^2
        c.beta[a.slot] = c.direction[1].re;
        c.alpha = move_by({c.r2 / (sum[1] + c.shift * sum[0]), 0});
        c.alpha_shift = c.shift * c.alpha;
    } else if (a.phase == Phase::cg_beta) { // |r|^2, <old r, r>
        // Polak and Ribiere's beta makes up for orthogonality lost to rounding.
        c.direction[0] = {1, 0};
        c.direction[1] = {(sum[0] > sum[1] ? sum[0] - sum[1] : sum[0]) / c.r2, 0};
        if (count_iteration(c, sum[0], ends_round)) pause(c, false);
    } else if (a.phase == Phase::bicgstab_alpha) { // |v|^2, <shadow, v>
        c.alpha = move_by(c.rho / Complex64{sum[1], sum[2]});
    } else if (a.phase == Phase::bicgstab_omega) { // |t|^2, <s, t>
        c.omega = move_by(sum[0] == 0 ? Complex64{} : Complex64{sum[1] / sum[0], -sum[2] / sum[0]});
    } else { // |r|^2, <shadow, r>
        if (count_iteration(c, sum[0], ends_round))
            pause(c, false);
        else if (!bicgstab_turn(c, {sum[1], sum[2]}))
            pause(c, true);
    }
}

void execute(const Step& a, const Launch& launch) { for_each_column<step>(a, a.sums, launch); }

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::Step);
