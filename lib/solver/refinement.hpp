// The loop round every Krylov method. It alone judges a solve, and only ever on the true residual of the system that
// was asked for. It keeps the best solution seen, raises the precision when rounding stops progress, and hands over to
// CG when another method fails.
#pragma once

#include "solver/guess.hpp"
#include "solver/krylov.hpp"

namespace qslash {

// A column's tolerances; 0 is none.
struct Goal {
    double relative, absolute, heavy_quark;
    int iterations;        // at most
    bool borrowed = false; // from another shift; this one is carried along for as long as the shared CG runs
};

// Thrown, on all ranks, by a preconditioner that wants the solve to stop.
struct Cancelled {};

struct Strategy {
    qslash_method method;
    Precision precision;
    Preconditioner preconditioner = {};
    std::function<bool(int iteration, double residual)> cancels = {}; // collective
    const Deflation* deflation = nullptr;
    bool polynomial = false; // slow columns may go on with a long one

    bool cancelled = false; // then columns are only measured
};

// Improves x. The source may have one column for all.
std::vector<qslash_result> refine(System& system, const Field& x, const Field& b, bool x_is_zero,
                                  const std::vector<Goal>& goals, const Strategy& strategy);

} // namespace qslash
