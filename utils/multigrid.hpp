// Multigrid on the command line: its flags, and a timed set-up that shows its progress.
#pragma once

#include "report.hpp"

namespace command {

struct MultigridFlag {
    const char *name, *value, *help;
};

inline constexpr MultigridFlag multigrid_flags[] = {
    {"--mg-levels", "N", "Levels, from 2 to 4 [chosen]"},
    {"--mg-blocks", "XxYxZxT,...", "Extents of the blocks [about 4x4x4x4, then 2x2x2x2]"},
    {"--mg-vectors", "N,...", "Near-null vectors, in multiples of 8 [chosen]"},
    {"--mg-setup-iterations", "N,...", "The most iterations spent on them [chosen]"},
    {"--mg-smoothing-steps", "N,...", "Steps after each coarse correction [chosen]"},
    {"--mg-coarse-iterations", "N,...", "Iterations of each coarse correction [chosen]"},
    {"--mg-coarse-mu", "MU", "The least size of mu on the coarsest level [chosen]"},
};

// The library's defaults, with the user's choices in their place. If multigrid is not used, its flags are refused.
std::optional<qslash_multigrid_options> multigrid_options(const SolverOptions& chosen, bool used);

class MultigridSetup {
public:
    MultigridSetup(const Operator& op, qslash_multigrid_options options);
    // The levels, and the time.
    Json describe() const;

private:
    Progress progress;

public:
    qslash::MultigridHandle multigrid;
    double seconds;
};

} // namespace command
