// The lowest eigenpairs of a system's Gram matrix, by thick-restart Lanczos on a Chebyshev polynomial of it.
#pragma once

#include "solver/system.hpp"

namespace qslash {

struct Eigenpairs {
    std::vector<double> values; // rising
    Field vectors;
};

// Each pair has |A v - lambda v| <= tolerance lambda, or the call fails. `cancels` is collective, and may be null.
Eigenpairs lowest_eigenpairs(const System& system, int count, double tolerance,
                             const std::function<bool(int restarts, double residual)>& cancels);

} // namespace qslash
