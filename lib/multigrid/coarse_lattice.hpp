// The sites of a coarse level. Global extents are even, so that sites have a parity, but a rank's may be odd, or 1.
// Neighbours come from tables.
#pragma once

#include "field/lattice.hpp"
#include "multigrid/multigrid_kernels.hpp"

namespace qslash {

// This rank's part of any level. Site n, counted with x fastest, is number n / 2 of its parity. An odd volume leaves
// one number unused, and fields hold 0 there.
struct Box {
    Extents extent, position; // the second is the rank's place in the grid

    int size() const { return int(volume(extent)); }
    int sites() const { return (size() + 1) / 2; } // of a parity
    Extents coordinates(int n) const { return coordinates_of(n, extent); }
    int number(const Extents& x) const { return int(site_at(x, extent)); }
    int parity(const Extents& x) const;
};

class CoarseLattice {
public:
    CoarseLattice(Lattice& fine_lattice, const Extents& local, int component_count);

    // For each site of a parity and each leg, 2 mu + side: a site of the other parity or, from box.sites() on, a ghost.
    const int* neighbours(int parity) const { return tables_[parity].neighbours.data(); }
    // Fetches the ghosts of a field on one parity, as [ghost][column][strip]. They last until the next exchange.
    CoarseView exchange(const CoarseView& field, int parity, int columns) const;

    Lattice& fine;
    const Box box;
    const int components;
    const std::string hop_name; // in the profile

private:
    struct Tables {
        Array<int> neighbours;
        Array<int> sent; // for each ghost, the site that fills it on the neighbouring rank
    };
    std::vector<Face> faces_; // counted in sites
    std::vector<Tables> tables_;
};

} // namespace qslash
