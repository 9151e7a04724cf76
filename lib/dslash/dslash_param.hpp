// Everything that one launch of the stencil receives. On the sites of one parity it computes
//
//     y    = on_hop (H in) + on_x (x)
//     y    = of_y y + of_w w + of_z z       the epilogue: a solver's update and sums
//     out  = y,  out2 = on_out2 (y)
//
// where H is the Wilson or staggered hop, and operands that are null are left out.
#pragma once

#include "gauge/link_view.hpp"

#include <memory>
#include <string>

namespace qslash {

// One step of a matrix on the slices, for one chirality. Any cyclic bidiagonal matrix, its inverse, and their product
// take this form, so all cost O(Ls). Going through the slices in order, with a state u:
//
//     u starts as the sum of start x;   then   y = direct x + carried u,   u = feed x + decay u
template <class T>
struct alignas(16) SliceStep {
    T direct, carried, feed, decay, start;
};

// (diagonal + slices + clover) factor. The last two are Hermitian on each site, and the factor commutes with the rest.
struct SiteTerm {
    bool has_diagonal = false;    // without it and the next two, the bracket is 1
    Number diagonal[2][2] = {};   // [chirality][re, im]
    const void* slices = nullptr; // SliceStep[chirality][step], in the kernel's precision
    bool real_slices = false;     // the steps hold real numbers, not complex ones
    int first_start = 0;          // earlier steps have a start of 0
    bool reversed = false;        // upper spins go down the slices and lower spins up, instead of the other way
    View clover = {}, factor = {};

    QS_FN bool is_identity() const { return !has_diagonal && slices == nullptr && !clover && !factor; }
};

// The terms of H that reach a given distance.
struct Legs {
    LinkView links;
    int reach[4];
    // For each [mu][forward, backward]: the last coordinate from which a leg stays inside the local lattice, and what
    // it adds to the lexicographic site number when it stays and when it leaves.
    int last_inside[4][2], jump[4][2][2];
    // Staggered legs all have weight[0], and that of the far ones is relative to that of the near ones.
    Number weight[4], edge_weight[4][2];

    void set_reach(const Geometry& g, int mu, int n) {
        reach[mu] = n;
        for (int back = 0; back < 2; ++back) {
            const int stride = back != 0 ? -g.stride[mu] : g.stride[mu];
            last_inside[mu][back] = back != 0 ? n : g.extent[mu] - 1 - n;
            jump[mu][back][0] = n * stride;
            jump[mu][back][1] = (n - g.extent[mu]) * stride;
        }
    }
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
    // Where nothing else touches a field between two hops, the first may pack its faces while they are in registers.
    Number next_sign;    // of the hop whose input is this one's last output; 0 if there is none
    bool follows;        // such a hop has just made this one's input
    char* next_faces[8]; // the base of each ghost zone that this kernel fills for the next

    SiteTerm on_hop, on_x, on_out2;
    View x, w, z, out, out2;
    Coefficient of_y, of_w, of_z; // their real parts
    Coefficient keep_w;           // if it has a table, w first becomes z + keep_w w
    SumView sums;
    int sum_count; // 0; 1 for |y|^2; or 3 for Re <z, y> and Im <z, y> too

    const void* step_tables[2]; // CPU: for the near legs and the far ones

    bool reads_ghosts() const { return ghosts && region != Region::interior; }
    bool has_clover() const {
        return on_hop.clover || on_hop.factor || on_x.clover || on_x.factor || on_out2.clover || on_out2.factor;
    }
    bool couples_slices() const {
        return on_hop.slices != nullptr || on_x.slices != nullptr || on_out2.slices != nullptr;
    }
};

std::string to_string(const DslashParam& p);

// A GPU thread may take this many members of a batch, instead of one, and so unpack each link once for them all.
constexpr int shared_members(Precision precision, int components, LinkForm near, bool clover, bool slices) {
    if (near == LinkForm::none) return 1;
    if (components == 3) return precision == Precision::fp64 ? 1 : 4;
    if (precision == Precision::rough) return clover && slices ? 1 : 2;
    return precision == Precision::half && (near == LinkForm::wide ? !clover : !slices) ? 2 : 1;
}

// The kernel. Each precision is compiled on its own.
template <Precision P>
struct Stencil {
    const DslashParam& param;
};

// CPU: makes the table of these legs' steps, which depends on neither the fields nor the values of the links.
struct TabulateSteps {
    const DslashParam& param;
    const Legs& legs;
    std::shared_ptr<const void>& table;
};

// Writes the faces of `in`, spin-projected, in the order of the neighbours' ghost zones.
struct PackFaces {
    Precision precision;
    int components;
    Number sign;
    View in, out;
    const int* sites;
    int ghost_offset[4][2];
    char* buffers[8]; // the base of `out` for each zone that there is
};

} // namespace qslash
