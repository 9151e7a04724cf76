// Ways to cut a lattice up.
#pragma once

#include <fmt/ranges.h>

#include "support/dirac.hpp"

namespace test {

struct Decomposition {
    Extents extents, grid;
    int self_exchange = 0; // one bit for each direction
    qslash_transport transport = QSLASH_TRANSPORT_AUTO;

    bool exchanges_with_itself(int mu) const { return (self_exchange >> mu & 1) != 0; }

    bool too_thin_for_long_links() const {
        for (int mu = 0; mu < 4; ++mu)
            if ((grid[mu] > 1 || exchanges_with_itself(mu)) && extents[mu] == 2 * grid[mu]) return true;
        return false;
    }

    qslash_context_options options(const Backend& backend) const {
        qslash_context_options options = context_options(backend, extents);
        for (int mu = 0; mu < 4; ++mu) {
            options.grid[mu] = grid[mu];
            options.self_exchange[mu] = exchanges_with_itself(mu) ? 1 : 0;
        }
        options.transport = transport;
        return options;
    }
    Lattice lattice(const Backend& backend) const { return Lattice(options(backend)); }

    std::string describe() const {
        return fmt::format("lattice {}, grid {}, self-exchange (tzyx) {:04b}", fmt::join(extents, "x"),
                           fmt::join(grid, "x"), self_exchange);
    }
};

inline Extents times(Extents local, const Extents& grid) {
    for (int mu = 0; mu < 4; ++mu) local[mu] *= grid[mu];
    return local;
}

inline std::vector<Extents> every_grid() { return possible_grids({24, 24, 24, 24}, rank_count()); }

// A different phase in each direction, so that one applied at a rank's edge instead of the lattice's shows.
inline qslash_action with_phases(qslash_action action) {
    for (int mu = 0; mu < 4; ++mu) set_boundary(action, mu, std::polar(1.0, 0.4 + mu));
    return action;
}

} // namespace test
