// Runs a filled DslashParam over the local lattice, with its halo exchange and tuning. Collective.
#pragma once

#include "dslash/dslash_param.hpp"
#include "field/lattice.hpp"

namespace qslash {

// Fills in the region and the ghost zones itself. Columns with a non-zero `skip` are left as they are.
void dslash(Lattice& lattice, DslashParam p, PerColumn<int> skip);

} // namespace qslash
