// Multi-shift CG: the residual of each shifted system is a multiple zeta of the base system's, so its solution needs
// no matrix. Solutions and directions are brought up to date once a round, from that round's residuals.
#pragma once

#include "solver/refinement.hpp"

namespace qslash {

class ShiftFollowers {
public:
    struct Shift {
        double above_base;
        double tolerance;        // relative, at which it stops following
        bool to_the_end = false; // unless it follows as long as any other does
        int iterations = 0;
        double zeta = 1, previous_zeta = 1;
        bool done = false;
    };

    // x has a column for each shift, and starts as zero.
    ShiftFollowers(const Field& x, Precision precision, std::vector<Shift> list);
    // After a round of the base system, whose residuals are the columns from `first` on.
    void advance(const Column& base, const Field& first);

    std::vector<Shift> shifts;

private:
    Field x_, p_;
    double previous_alpha_ = 1;
};

// Sets column k of x to an approximate solution for shifts[k], which rise, and returns the iterations of each.
std::vector<int> solve_together(Dirac& dirac, const qslash_matrix& matrix, const Field& x, const Field& b,
                                std::span<const double> shifts, const std::vector<Goal>& goals, Strategy& strategy);

} // namespace qslash
