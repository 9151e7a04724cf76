// Four 3 x 3 matrices on each site, in double precision, with a halo in the partitioned directions. Like a Field, it
// is a handle. All calls are collective.
#pragma once

#include "field/lattice.hpp"
#include "gauge/gauge_kernels.hpp"

namespace qslash {

class MatrixField {
public:
    // With a count, it has only the first matrices.
    explicit MatrixField(Lattice& lattice, int halo_depth = 1, int count = 4);

    Lattice& lattice() const { return *lattice_; }
    const GaugeView& view() const { return view_; }
    const MatrixView& operator[](int mu) const { return view_.link[mu]; }

    // The host's links are ours times the phases. Loading refuses NaN and infinity, and fills the halo.
    void load(const void* host, const HostLayout& layout, const LinkPhases& phases = {}) const;
    void store(void* host, const HostLayout& layout, const LinkPhases& phases = {}) const;
    // Fills the halo, corners included, of `count` of the four matrices.
    void exchange(int first_mu = 0, int count = 4) const;

private:
    void transfer(const void* host, const HostLayout& layout, const LinkPhases& phases, double* not_finite) const;

    Lattice* lattice_;
    Memory memory_;
    GaugeView view_{};
};

// Launches a kernel on both parities, with a cost of so many matrices moved and multiplied on each site.
template <class Kernel>
void launch_on_sites(Lattice& lattice, const Kernel& kernel, std::string_view name, int moved, int products) {
    const double sites = 2.0 * lattice.geometry.sites;
    lattice.backend.launch(kernel, {.sites = lattice.geometry.sites, .columns = 2},
                           {name, sites * moved * sizeof(Matrix), sites * products * 198});
}

} // namespace qslash
