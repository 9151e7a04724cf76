// Multi-shift CG: the residual of each shifted system is a multiple zeta of the base system's, so its solution needs
// no matrix. Solutions and directions are brought up to date once a round, from that round's residuals.
#pragma once

#include "field/blas.hpp"
#include "solver/steps.hpp"

namespace qslash {

class ShiftFollowers {
public:
    struct Shift {
        double above_base;
        double tolerance; // relative, at which it stops following
        int iterations = 0;
        double zeta = 1, previous_zeta = 1;
        bool done = false;
    };

    // x has a column for each shift, and starts as zero.
    ShiftFollowers(const Field& x, Precision precision, std::vector<Shift> list);
    // After a round of the base system, whose k-th column of `residuals` is that of the k-th iteration.
    void advance(const Column& base, const Field& residuals);

    std::vector<Shift> shifts;

private:
    Field x_, p_;
    double first_r2_ = 0, previous_alpha_ = 1;
};

} // namespace qslash
