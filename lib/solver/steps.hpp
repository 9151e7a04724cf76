// The scalar side of CG and BiCGStab. It lives in back-end memory, so that a round of iterations needs no host.
#pragma once

#include "backend/launch.hpp"

#include <cmath>

namespace qslash {

// A round's vectors are kept in a ring, and added to the solution all at once.
inline constexpr int cg_ring = 16, bicgstab_ring = 8;

// A vector of this norm neither overflows rough precision if it is a point source, nor vanishes if it is spread out.
inline constexpr double rough_norm = 64;

// One right-hand side. It pauses when it wants its residual replaced by the true one.
struct Column {
    int paused = 0;
    int resting = 0; // it has added nothing to the ring in this round
    int broken = 0;  // the recurrence failed, and must restart
    int iterations = 0, limit = 0;
    int stride = 1; // what one iteration counts for
    int used = 0;   // places in the ring, in the last round in which it ran
    double r2 = 0, previous_r2 = 0;
    double start_r2 = 0, peak_r2 = 0; // since the last replacement
    double target_r2 = 0;
    double delta2 = 0; // the fall of |r|^2 after which it is replaced
    double shift = 0, p2 = 0, previous_rz = 0;
    double lean = 0; // <r, last p>, which is 0 in CG unless r has just been replaced

    Complex64 alpha = {}, alpha_shift = {}, omega = {}, rho = {};
    Complex64 to_rough = {}, from_rough = {};         // scale a vector for a preconditioner, and its result back
    Complex64 direction[2] = {};                      // p = r + [0] p + [1] v
    double alphas[cg_ring] = {}, betas[cg_ring] = {}; // of each CG iteration in the round
    Complex64 in_x[cg_ring + 1] = {},
                             in_p[cg_ring + 1] = {}; // the ring's weights in the solution and in CG's last direction
};

enum class Phase {
    cg_alpha,
    cg_beta,
    bicgstab_alpha,
    bicgstab_omega,
    bicgstab_beta,
    flexible_beta,
    flexible_conjugate,
    flexible_rho,
    flexible_alpha,
    flexible_count
};

// Turns the sums of a phase into the next coefficients.
struct Step {
    Phase phase;
    int slot;
    bool ends_round;
    Column* columns;
    SumView sums;
};

QS_FN bool is_finite(const Complex64& z) { return 0 * z.re + 0 * z.im == 0; }

// BiCGStab's next direction, given <shadow, r>. False on a breakdown.
QS_FN bool bicgstab_turn(Column& c, const Complex64& rho) {
    const Complex64 beta = (rho * c.alpha) / (c.rho * c.omega);
    if (!is_finite(beta)) return false;
    c.rho = rho;
    c.direction[0] = beta;
    c.direction[1] = -beta * c.omega;
    return true;
}

// Whether the residual has taken at least so many iterations to fall tenfold, since it was replaced.
inline bool falls_slower_than(const Column& c, int iterations) {
    return c.iterations >= iterations && c.broken == 0 &&
           c.r2 > c.start_r2 * std::pow(0.01, 1.0 * c.iterations / iterations);
}

QS_FN void scale_for_rough(Column& c) {
    c.from_rough.re = sqrt(c.r2) / rough_norm;
    c.to_rough.re = 1 / c.from_rough.re;
}

// Counts an iteration that left this residual, and pauses if the column may be done, if its residual has fallen too far
// to be trusted or, at a convenient moment, if it has fallen by delta.
QS_FN void count_iteration(Column& c, double r2, bool convenient) {
    c.previous_r2 = c.r2;
    c.r2 = r2;
    c.peak_r2 = r2 > c.peak_r2 ? r2 : c.peak_r2;
    c.broken = !(r2 < 1e16 * c.start_r2);
    const double enough = c.delta2 * c.delta2, fall = convenient ? enough : 1e-8 * enough;
    c.iterations += c.stride;
    c.paused = c.iterations >= c.limit || c.broken || r2 <= c.target_r2 || r2 * r2 < fall * c.start_r2 * c.peak_r2;
}

} // namespace qslash
