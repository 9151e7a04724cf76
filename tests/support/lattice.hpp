// A context with a gauge field. Tests think in global arrays, of which every rank has a copy; this class converts
// between those and the local arrays of the API.
#pragma once

#include "api.hpp"
#include "backends.hpp"
#include "geometry.hpp"

namespace test {

class Lattice {
public:
    explicit Lattice(const qslash_context_options& options, MPI_Comm comm = MPI_COMM_WORLD);
    // On the grid of thickest_grid.
    Lattice(const Backend& backend, const Extents& extents, MPI_Comm comm = MPI_COMM_WORLD);

    qslash_context context() const { return context_; }
    qslash_gauge gauge() const { return gauge_; }
    const qslash_context_info& info() const { return info_; }
    const Extents& extents() const { return extents_; }

    // This rank's part of a global array [any number of blocks][site][entries].
    Array scatter(const Array& global, int entries, qslash_sites sites = QSLASH_ALL_SITES) const;
    // The reverse; collective.
    Array gather(const Array& local, int entries, qslash_sites sites = QSLASH_ALL_SITES) const;

    void load_links(const Array& global) const;
    Array links() const;

private:
    std::vector<std::size_t> global_sites(qslash_sites sites) const;

    MPI_Comm comm_;
    ContextHandle context_;
    GaugeHandle gauge_;
    qslash_context_info info_{};
    Extents extents_{};
};

// Every process grid that leaves even local extents.
std::vector<Extents> possible_grids(const Extents& extents, int ranks);

// The grid whose thinnest partitioned direction is thickest, since the three-step halo needs more than two sites.
Extents thickest_grid(const Extents& extents, int ranks);

} // namespace test
