// The kernels that fill fields, and their linear algebra.
#pragma once

#include "field/view.hpp"

namespace qslash {

struct Operand {
    View view;
    Precision precision;
    int components;
};

// Copies one parity of a column between a field and a host's array. Strides count complex numbers.
struct Transfer {
    Operand field;
    Geometry geometry;
    int parity;
    HostSites sites;
    void* flat;
    bool single; // the array holds floats
    std::int64_t slice_stride;
    int site_stride, spin_stride, colour_stride;
    bool rotate;
    double basis[4][4]; // the host's spinor is this orthogonal matrix times ours
    double* not_finite; // null when the array is written; otherwise raised on a NaN or infinity
};

struct FillFormula {
    Operand field;
    Geometry geometry;
    int parity;
    std::uint64_t seed;
};

// A range of the sites of a parity.
struct SiteRange {
    int begin = 0, end = 0; // an end of 0 leaves no site out
};

// out = keep out + the terms, and 0 outside the range. A term whose coefficient is 0 is not read.
struct Combine {
    struct Series { // sum over k < count of coefficient[k] times the field k steps on
        View first;
        std::int64_t step;
        int count;
        Coefficient coefficient, in_second;
    };
    Operand out;
    Coefficient keep;
    Precision precision; // of the terms
    Series terms[3];
    SiteRange range;
    SumView sums; // |out|^2, then <partner, out>
    View partner;
    View second; // another sum of the same terms, in their precision
};

// Sums <a, b>, where b's columns repeat after b_columns. Without b, it sums the absolute values of a's reals.
struct Dot {
    Operand a;
    View b;
    int b_columns;
    SumView sums;
};

// Sums |r(site)|^2 / |x(site)|^2, for fields of double precision.
struct HeavyQuark {
    Operand r;
    View x;
    int slices;
    SiteRange range;
    SumView sums;
};

} // namespace qslash
