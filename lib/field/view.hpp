// Fields and the lattice, as kernels receive them.
#pragma once

#include "backend/launch.hpp"

namespace qslash {

// Rough is 16-bit floats, in arithmetic too. Only a GPU has it, and only preconditioners use it.
enum class Precision { half, single, fp64, rough };

constexpr int word_bytes(Precision precision) { return precision == Precision::fp64 ? 8 : 4; }
constexpr int complex_bytes(Precision precision) { return precision == Precision::rough ? 4 : 4 << int(precision); }
// A site's n complex numbers, in the formats of codec.hpp.
constexpr int record_bytes(Precision precision, int n) {
    return n * complex_bytes(precision) + (precision != Precision::half ? 0 : n == 3 ? 8 : 4);
}

// One parity of a field. The slices of a block of sites follow one another.
struct View {
    char* base = nullptr;
    std::int64_t column_stride = 0; // in bytes; 0 repeats one column
    int block_stride = 0;
    bool streamed = false; // CPU: stores go past the cache

    QS_FN explicit operator bool() const { return base != nullptr; }
};

// This rank's part of the lattice. The sites of a parity are numbered (x + Lx (y + Ly (z + Lz t))) / 2.
struct Geometry {
    int extent[4], stride[4];
    int origin[4], global[4];
    bool partitioned[4]; // neighbours across this edge come from ghost buffers
    Divisor row, ly, lz; // a row has Lx / 2 sites
    int sites;           // of one parity

    // The sites of one parity in one layer of the face normal to mu.
    constexpr int face(int mu) const { return extent[(mu + 1) % 4] * extent[(mu + 2) % 4] * extent[(mu + 3) % 4] >> 1; }
};

// The order of sites in a host's array. With n the sum of x[mu] stride[mu], a site lies at n or, if the parities are
// split, at first[parity] + n / 2.
struct HostSites {
    int stride[4] = {}, first[2] = {};
    int fastest; // the direction whose stride is 1
    bool split;
};

} // namespace qslash
