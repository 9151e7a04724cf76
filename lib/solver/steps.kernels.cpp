#include "solver/steps.hpp"
#include "backend/kernel.hpp"

namespace qslash {
inline namespace QS_TARGET {

// The round's directions p_k = r_k + beta_k p_(k-1), in terms of its residuals and, first, the p before them.
QS_INLINE void weigh_ring(Column& c) {
    double in_x = 0, in_p = 1;
    QS_UNROLL
    for (int k = cg_ring - 1; k >= 0; --k) {
        const bool used = k < c.used;
        in_x += used ? c.alphas[k] : 0;
        c.in_x[k + 1].re = in_x;
        c.in_p[k + 1].re = used ? in_p : 0;
        in_x *= used ? c.betas[k] : 1;
        in_p *= used ? c.betas[k] : 1;
    }
    c.in_x[0].re = in_x;
    c.in_p[0].re = in_p;
}

QS_INLINE void step(const Step& a, Column& c, const double* sum) {
    // Takes the next place in the ring, unless the recurrence has broken down.
    const auto advance = [&](const Complex64& weight) QS_LAMBDA {
        c.paused = c.broken = !is_finite(weight);
        c.used = a.slot + 1 - c.broken;
        return c.broken != 0 ? Complex64{} : weight;
    };
    if (a.slot == 0 && a.phase != Phase::cg_beta) c.resting = c.paused;
    if (c.paused != 0) {
        if (a.phase == Phase::bicgstab_alpha || a.phase == Phase::bicgstab_omega) c.in_x[a.slot] = {};
    } else if (a.phase == Phase::cg_alpha) { // |F p|^2
        const double beta = c.betas[a.slot] = c.direction[0].re;
        c.p2 = c.r2 + (beta == 0 ? 0 : beta * (beta * c.p2 + 2 * c.lean));
        c.alpha = advance({(c.r2 + beta * c.lean) / (sum[0] + c.shift * c.p2), 0});
        c.lean = 0;
        c.alphas[a.slot] = c.alpha.re;
        c.alpha_shift = c.shift * c.alpha;
    } else if (a.phase == Phase::cg_beta) { // |r|^2
        c.direction[0].re = sum[0] / c.r2;
        count_iteration(c, sum[0], a.ends_round);
    } else if (a.phase == Phase::bicgstab_alpha) { // |v|^2, <shadow, v>
        c.in_x[a.slot] = c.alpha = advance(c.rho / Complex64{sum[1], sum[2]});
    } else if (a.phase == Phase::bicgstab_omega) { // |t|^2, <s, t>
        c.in_x[a.slot] = c.omega = advance(sum[0] == 0 ? Complex64{} : (1 / sum[0]) * Complex64{sum[1], -sum[2]});
    } else if (a.phase == Phase::flexible_beta) { // |z|^2, <r, z>
        c.direction[0].re = c.p2 == 0 ? 0 : sum[1] / c.previous_rz;
        c.previous_rz = sum[1];
    } else if (a.phase == Phase::flexible_conjugate) { // |z|^2, <w, z>
        c.direction[0].re = c.p2 == 0 ? 0 : -sum[1] / c.p2;
    } else if (a.phase == Phase::flexible_rho) { // |p|^2, <r, p>
        c.rho.re = sum[1];
    } else if (a.phase == Phase::flexible_alpha) { // |w|^2, <p, w>
        c.p2 = sum[1];
        c.alpha = advance({c.rho.re / c.p2, 0});
        // The polynomial times the matrix is below 2 on its interval. So a short step shows an eigenvalue above that.
        const double top = 4 / c.omega.re;
        if (c.alpha.re * c.to_rough.re * top < 0.25) c.omega.re *= 0.97;
    } else if (a.phase == Phase::flexible_count) { // |r|^2
        count_iteration(c, sum[0], true);
        scale_for_rough(c);
    } else { // |r|^2, <shadow, r>
        count_iteration(c, sum[0], false);
        scale_for_rough(c);
        if (c.paused == 0) c.paused = c.broken = !bicgstab_turn(c, {sum[1], sum[2]});
    }
    if (a.phase == Phase::cg_alpha && a.ends_round) weigh_ring(c);
}

void execute(const Step& a, const Launch& launch) { for_each_column<step>(a, a.sums, a.columns, launch); }

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::Step);
