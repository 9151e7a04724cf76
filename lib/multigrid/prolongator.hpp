// P, from a coarse lattice to the finer one. Each coarse site is a block of finer sites, and its components weigh the
// near-null vectors on that block: first their upper chiralities, then their lower ones. So P commutes with gamma5.
#pragma once

#include "multigrid/matrices.hpp"

namespace qslash {

// Vector is the type of the finer level's fields: a Field of half precision, or a CoarseField.
template <class Vector>
class Prolongator {
public:
    // The box is cut into as many blocks as the coarse lattice has sites. Their extents differ by 1 at most.
    Prolongator(const Box& box, int components, const CoarseLattice& coarse_lattice);

    // Makes column k of P from a near-null vector on all sites, orthonormal on each block to the columns before it.
    // Where it depends on them, the column is 0. Vectors come in their order.
    void set_vector(int k, const Vector& vector) const;

    // The finer fields lie on these sites, and are 0 on the others.
    struct Workspace {
        Sites sites;
        CoarseField blocked;
        bool gamma5 = false; // use P gamma5 for P
    };
    Workspace workspace(Sites sites, int columns) const;

    // out = P^dagger in. Given a leg, `in` is a hop in its direction, and only what it brought from other blocks
    // counts.
    void restrict(const CoarseField& out, const Vector& in, const Workspace& work, int leg = -1) const;
    // out = P in.
    void prolong(const Vector& out, const CoarseField& in, const Workspace& work) const;

    const CoarseLattice& coarse;

private:
    void gather(const Vector& field, const Workspace& work, bool scatter, int leg) const;
    int first_strip(Sites sites) const { return sites == Sites::odd ? rows_.view().strips / 2 : 0; }

    int components_, slots_per_block_;
    Array<Slot> slots_; // [parity][block][slot]
    Matrices rows_;     // P^dagger, for each block and chirality
};

} // namespace qslash
