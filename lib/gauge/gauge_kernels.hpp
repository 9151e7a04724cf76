// The kernels that work on whole links, in double precision. Unless one says otherwise, a domain's sites are the
// local sites of one parity, and its two columns are the parities.
#pragma once

#include "field/view.hpp"

namespace qslash {

using Matrix = Vector<9, double>;

// One 3 x 3 matrix on each site of the local lattice and of a halo round it.
struct MatrixView {
    Complex64* data;
    int extent[4], halo[4]; // extents include the halo
    int parity_sites;       // padded
    int block_bits;         // sites lie in blocks of 2^block_bits, element by element
};

// The four links of each site.
struct GaugeView {
    MatrixView link[4];
};

// What multiplies the links before an operator uses them.
struct LinkPhases {
    Complex64 boundary[4] = {{1, 0}, {1, 0}, {1, 0}, {1, 0}}; // once for each crossing of the lattice's edge
    bool staggered = false;                                   // the signs eta
    bool open = false;                                        // 0 on links that touch the first or last time slice
    int reach = 1;                                            // sites that a link spans

    bool operator==(const LinkPhases&) const = default;
};

struct PhasedLinks {
    GaugeView gauge;
    LinkPhases phases;
    Geometry geometry;
    MatrixView rotation = {}; // a gauge transformation, if it has data
};

// Copies a box of sites, which is the domain, to or from a flat [site][mu].
struct CopyBox {
    GaugeView gauge;
    int first_mu, count;
    int corner[4], extent[4];
    Matrix* flat;
    bool to_flat;
};

// Copies links to or from consecutive sites of a host's array, which are the domain. There they include the phases.
struct TransferLinks {
    PhasedLinks links;
    HostSites sites;
    int first_site;
    int directions[4], count; // the links that the array has on a site
    char* flat;
    std::int64_t site_bytes;
    bool single, transposed;
    double* not_finite; // null when the array is written; otherwise raised on a NaN or infinity
};

// Formula links, or unit links.
struct FillLinks {
    GaugeView gauge;
    Geometry geometry;
    bool unit;
    std::uint64_t seed;
};

// Sums Re tr of the three spatial plaquettes of each site, and of the three temporal ones.
struct Plaquette {
    GaugeView gauge;
    Geometry geometry;
    SumView sums;
};

// Updates the links of one direction on one parity. The domain has one column.
struct UpdateLinks {
    GaugeView gauge;
    Geometry geometry;
    int mu, parity;
    bool overrelax;
    double beta;
    std::uint64_t seed;
    int sweep;
};

// out = the weighted terms + weight times the two staples that step along nu and use `middle` as their link along mu.
struct Staples {
    MatrixView out, middle, sides;
    struct {
        double weight;
        MatrixView field;
    } terms[2];
    double weight;
    // Adds this much of the two paths along `straight` that go out along nu and back at each of its ends.
    double retraced;
    MatrixView straight;
    int mu, nu;
    Geometry geometry;
};

// out(x) = weight first(x) second(x + mu).
struct Lengthen {
    MatrixView out, first, second;
    double weight;
    int mu;
    Geometry geometry;
};

// V becomes V (V^dagger V)^(-1/2).
struct ProjectUnitary {
    MatrixView field;
    Geometry geometry;
};

// The Hermitian part of the site term, as a field of 18 components with the chiralities for slices.
struct BuildClover {
    GaugeView gauge;
    Geometry geometry;
    View out[2];
    double diagonal, csw_spatial, csw_temporal;
    bool open;
    double cf;
};

// out = C^-1 or, if `squared`, (C^2 + shift)^-1. Sums log |det| of what is inverted, with a column for each parity.
struct InvertClover {
    Geometry geometry;
    View in[2], out[2];
    bool squared;
    double shift;
    SumView sums;
    double* singular; // raised if a block has no inverse
};

// g(t + 1) = g(t) U_t(t), from g(0) = 1. The domain is the first time slice. g is also kept as a field of two rows.
struct FixTemporalGauge {
    MatrixView time_links, g;
    View rows[2];
    Geometry geometry;
};

// These two act on one parity, and have the domain of `in`.
struct RotateField {
    View rows, in, out;
    bool adjoint, add;
};
struct RotateClover {
    View rows, in, out;
};

} // namespace qslash
