// Everything that one launch of the stencil receives. On the sites of one parity it computes
//
//     y    = on_hop (H in) + on_x (x)
//     y    = of_y y + of_w w + of_z z       the epilogue: a solver's update and sums
//     out  = y,  out2 = on_out2 (y)
//
// where H is the Wilson or staggered hop, and operands that are null are left out.
#pragma once

#include "gauge/link_view.hpp"

#include <string>

namespace qslash {

// One step of a matrix on the slices, for one chirality. Any cyclic bidiagonal matrix, its inverse, and their product
// take this form, so all cost O(Ls). Going through the slices in order, with a state u:
//
//     u starts as the sum of start x;   then   y = direct x + carried u,   u = feed x + decay u
template <class T>
struct SliceStep {
    Complex<T> start, direct, carried, feed, decay;
};

// (diagonal + slices + clover) factor. The last two are Hermitian on each site, and the factor commutes with the rest.
struct SiteTerm {
    bool has_diagonal = false;    // without it and the next two, the bracket is 1
    Number diagonal[2][2] = {};   // [chirality][re, im]
    const void* slices = nullptr; // SliceStep[chirality][step], in the kernel's precision
    bool reversed = false;        // upper spins go down the slices and lower spins up, instead of the other way
    View clover = {}, factor = {};
};

// The terms of H that reach a given distance.
struct Legs {
    LinkView links;
    int reach[4];
    Number weight[4];
    Number edge_weight[4][2]; // [mu][forward, backward], for legs that leave the local lattice
};

enum class Region { whole, interior, boundary };

struct DslashParam {
    Geometry geometry;
    Precision precision;
    int components; // 12, or 3 for staggered
    int slices, columns;
    int parity; // of the output
    Region region;

    Number sign; // -1 for the adjoint of H
    Legs near, far;
    View in, ghosts;
    int depth; // of the ghost zones
    int ghost_offset[4][2];

    SiteTerm on_hop, on_x, on_out2;
    View x, w, z, out, out2;
    Coefficient of_y, of_w, of_z; // their real parts
    SumView sums;
    int sum_count; // of |y|^2, Re <z, y> and Im <z, y>

    bool has_clover() const {
        return on_hop.clover || on_hop.factor || on_x.clover || on_x.factor || on_out2.clover || on_out2.factor;
    }
    bool couples_slices() const {
        return on_hop.slices != nullptr || on_x.slices != nullptr || on_out2.slices != nullptr;
    }
};

std::string to_string(const DslashParam& p);

// The kernel. Each precision is compiled on its own.
template <Precision P>
struct Stencil {
    const DslashParam& param;
};

// Writes the faces of `in`, spin-projected, in the order of the neighbours' ghost zones.
struct PackFaces {
    Precision precision;
    int components;
    Number sign;
    View in, out;
    const int* sites;
    int ghost_offset[4][2];
    bool partitioned[4];
};

} // namespace qslash
