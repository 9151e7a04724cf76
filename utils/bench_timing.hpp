// Times one case on a given operator. A wrong answer is a Failure, so that it never has a time.
#pragma once

#include "bench_cases.hpp"
#include "multigrid.hpp"

namespace command {

struct OperatorTiming {
    double seconds; // for one column
    double error;   // relative to the same matrix in double precision
    Profile profile;
};

struct SetupTiming {
    double seconds, load_seconds; // the whole, and the part of it spent loading the links
    double error;                 // as for an operator
    Profile profile;
};

struct SolverTiming {
    double seconds, first_seconds; // of the whole call
    double residual;               // the worst column's, recomputed here
    std::vector<qslash_result> results;
    Profile profile;
};

OperatorTiming time_operator(const Case& chosen, const Lattice& lattice, const Operator& op);
SetupTiming time_setup(const Case& chosen, const Lattice& lattice, const Gauge& gauge, const Operator& op);
SolverTiming time_solver(const Case& chosen, const SolverOptions& options, const Lattice& lattice, const Operator& op,
                         qslash_multigrid multigrid = nullptr);

// The iterations of double-precision CG on the case's first source, without shifts.
int reference_iterations(const Case& chosen, const SolverOptions& options, const Operator& op);

} // namespace command
