// A batch of fields with many components on each site, in single precision. Like a Field, it is a handle. A new one
// holds zeros.
#pragma once

#include "field/blas.hpp"
#include "multigrid/coarse_lattice.hpp"

namespace qslash {

class CoarseField {
public:
    CoarseField() = default;
    // The components fill whole strips.
    CoarseField(Lattice& lattice, int site_count, int components, int columns);
    // On one parity, or on the even sites and then the odd ones.
    CoarseField(const CoarseLattice& lattice, Sites sites, int columns)
        : CoarseField(lattice.fine, int(parities(sites).size()) * lattice.box.sites(), lattice.components, columns) {}

    explicit operator bool() const { return lattice_ != nullptr; }
    Lattice& lattice() const { return *lattice_; }
    int sites() const { return sites_; }
    int components() const { return components_; }
    int strips() const { return components_ / strip_length; } // of a site
    int columns() const { return columns_; }
    const CoarseView& view() const { return view_; }
    double bytes() const { return 8.0 * sites_ * components_ * columns_; }

    CoarseField columns(int first, int count) const;
    // Of a field on all sites.
    CoarseField part(Sites sites) const;

    // From and to host arrays [column][site][component] of double precision, for a field on all sites of the box.
    // Loading refuses NaN and infinity.
    void load(const Box& box, const double* host) const;
    void store(const Box& box, double* host) const;

private:
    Lattice* lattice_ = nullptr;
    Memory memory_;
    CoarseView view_;
    int sites_ = 0, components_ = 0, columns_ = 0;
};

// As for fine fields, so that the same code serves every level.
void add(const CoarseField& out, double keep, const Coefficient& coefficient, const CoarseField& in, int count = 1);
std::vector<Complex64> dots(const CoarseField& a, const CoarseField& b);

// What becomes of y, an operator's product: out = of_y y + of_z z + of_w w.
template <class Vector>
struct Update {
    double of_y = 1, of_z = 0;
    Vector z = {};
    double of_w = 0;
    Vector w = {};
};

// Adds Re z + i Im z gamma5 to the matrices whose columns, from `first` on, are those of the field.
void add_diagonal(const CoarseField& columns, Complex64 z, int first = 0);

} // namespace qslash
