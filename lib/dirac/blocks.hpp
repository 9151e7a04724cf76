// Every action is D = A + factor H B, with site matrices A and B. An action is a function that returns them.
#pragma once

#include "dirac/action.hpp"
#include "dirac/chain.hpp"

namespace qslash {

struct Blocks {
    Hop hop;
    double factor;
    SiteMatrix a, a_inverse;
    SiteMatrix b = {}, b_a_inverse = a_inverse;
    std::array<double, 2> trace_log = {}; // of A, on each parity; only for Wilson-like actions
};

// Wilson, clover, twisted mass and the doublet. `clover`, if there is one, is the whole Hermitian part of A.
Blocks wilson_blocks(Lattice& lattice, const Action& action, const Hop& hop, const std::shared_ptr<Clover>& clover);
Blocks domain_wall_blocks(Lattice& lattice, const Action& action, const Hop& hop);

inline Blocks staggered_blocks(const Action& action, const Hop& hop) {
    return {hop, 1, SiteMatrix::number(2 * action.mass), SiteMatrix::number(1 / (2 * action.mass))};
}

// Domain walls: the five-dimensional source of a four-dimensional one.
void embed_source(const Action& action, const Hop& hop, const Field& out, const Field& source);
// P- psi_minus + P+ psi_plus, for these two slices of psi.
void join_chiralities(const Field& out, const Field& psi, int minus, int plus);

} // namespace qslash
