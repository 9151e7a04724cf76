// The caller's options for multigrid, with what they leave open chosen from the lattice and the action.
#pragma once

#include "dirac/action.hpp"
#include "field/lattice.hpp"

namespace qslash {

// The step from one level to the next coarser one.
struct Coarsening {
    Extents local; // of the coarser level
    int vectors, setup_iterations;
    int smoothing_steps;   // on the finer level
    int coarse_iterations; // on the coarser; 0 is as many as the operator needs
};

qslash_multigrid_options default_multigrid_options();
// Refuses an action, or a matrix, that multigrid cannot solve.
void require_multigrid(const Action& action, const qslash_matrix& matrix = {});
// Refuses options that are out of range, or that do not fit the lattice.
std::vector<Coarsening> choose_levels(const Lattice& lattice, const Action& action,
                                      const qslash_multigrid_options& options);
// The mu of the coarsest level.
double coarsest_mu(const Action& action, const qslash_multigrid_options& options, int levels);

} // namespace qslash
