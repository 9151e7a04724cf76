// The scalar side of CG and BiCGStab. It lives in back-end memory, so that a round of iterations needs no host.
#pragma once

#include "backend/launch.hpp"

namespace qslash {

// Search directions are kept in a ring, and added to the solution once a round.
inline constexpr int ring_size = 8;

// One right-hand side. It pauses when it wants its residual replaced by the true one.
struct Column {
    int paused = 0, retired = 0;
    int broken = 0; // the recurrence failed, and must restart
    int iterations = 0, limit = 0;
    double r2 = 0, previous_r2 = 0;
    double start_r2 = 0, peak_r2 = 0; // since the last replacement
    double target_r2 = 0;
    double delta2 = 0; // the fall of |r|^2 after which it is replaced
    double shift = 0;

    Complex64 direction[3] = {};      // p = [0] r + [1] p + [2] v
    Complex64 weight[ring_size] = {}; // of each direction in the solution
    Complex64 alpha = {}, alpha_shift = {}, omega = {}, rho = {};
    double beta[ring_size] = {}; // CG: the one that made each direction
};

enum class Phase { cg_alpha, cg_beta, bicgstab_alpha, bicgstab_omega, bicgstab_beta };

// Turns the sums of a phase into the next coefficients.
struct Step {
    Phase phase;
    int slot;
    Column* columns;
    SumView sums;
};

QS_FN bool is_finite(const Complex64& z) { return 0 * z.re + 0 * z.im == 0; }

// BiCGStab's next direction, given <shadow, r>. False on a breakdown.
QS_FN bool bicgstab_turn(Column& c, const Complex64& rho) {
    const Complex64 beta = (rho / c.rho) * (c.alpha / c.omega);
    if (!is_finite(beta)) return false;
    c.rho = rho;
    c.direction[0] = {1, 0};
    c.direction[1] = beta;
    c.direction[2] = -beta * c.omega;
    return true;
}

// Counts an iteration that left this residual, and says whether to pause. Pauses wait for the end of a round, unless
// the column may be done or its residual has fallen too far to be trusted.
QS_FN bool count_iteration(Column& c, double r2, bool ends_round) {
    c.previous_r2 = c.r2;
    c.r2 = r2;
    c.peak_r2 = r2 > c.peak_r2 ? r2 : c.peak_r2;
    c.broken = !(r2 < 1e16 * c.start_r2);
    const double fall = (r2 / c.start_r2) * (r2 / c.peak_r2), enough = c.delta2 * c.delta2;
    return ++c.iterations >= c.limit || c.broken || r2 <= c.target_r2 ||
           fall < (ends_round ? enough : 1e-4 * enough * enough);
}

} // namespace qslash
