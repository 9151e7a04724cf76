// Fermion fields on the whole lattice, with the plainest possible arithmetic.
#pragma once

#include <qslash.h>

#include <cstdint>

#include "support/geometry.hpp"

namespace test {

// The size of one column of a fermion field.
struct Shape {
    Extents extents;
    int components = 12, slices = 1;

    std::size_t size() const { return slices * volume(extents) * components; }
    std::size_t index(int slice, std::size_t site, int component) const {
        return (slice * volume(extents) + site) * components + component;
    }
    std::size_t site_of(std::size_t index) const { return index / components % volume(extents); }
};

Array operator+(Array a, const Array& b);
Array operator-(Array a, const Array& b);
Array operator*(Complex factor, Array a);
Complex dot(const Array& conjugated, const Array& b);
double norm2(const Array& a);
double norm(const Array& a);
// |a - expected| / |expected|; NaN, which fails every comparison, if either has one.
double distance(const Array& a, const Array& expected);

Array column(const Shape& shape, const Array& field, int k);
int column_count(const Shape& shape, const Array& field);
void append(Array& field, const Array& columns);

// The field with zeros on all other sites.
Array restricted(const Shape& shape, Array field, qslash_sites sites);
Array without_end_slices(const Shape& shape, Array field);
// (1 + sign gamma5) / 2 times a field of 12 components.
Array chiral_part(Array field, int sign);
Array gamma5(const Array& field);

// The formula fields of docs/operators.md; column k has seed + k.
Complex formula_number(std::uint64_t seed, std::uint64_t j);
Array formula_field(const Shape& shape, std::uint64_t seed, int columns = 1);
// One column for each component, on slice 0.
Array point_sources(const Shape& shape, const Coordinates& x);

// The sum of |field|^2 on each time slice.
std::vector<double> pion_correlator(const Shape& shape, const Array& propagator);
// The root of the mean over `sites` of |r(site)|^2 / |x(site)|^2, for one column.
double heavy_quark_residual(const Shape& shape, const Array& r, const Array& x, qslash_sites sites, bool open);

} // namespace test
