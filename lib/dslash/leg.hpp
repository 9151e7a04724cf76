// One leg of the hop: where it finds its operands, and what it does with them.
#pragma once

#include "dslash/dslash_param.hpp"
#include "dslash/projection.hpp"
#include "field/site.hpp"
#include "gauge/link_codec.hpp"

namespace qslash {
inline namespace QS_TARGET {

// Where a leg finds its neighbour and its link.
template <class Index>
struct LegStep {
    using Mask = decltype(Index{} < 0);
    Mask leaves, stored; // the local lattice; the link, if it is no identity
    bool needs_ghosts;
    Index ghost, neighbour, link;
};

// Ghost zones that are not `deep` have one layer.
template <int mu, bool forward, bool ghosts, bool deep, class Index>
QS_INLINE LegStep<Index> take_step(const DslashParam& p, const Legs& legs, const Site<Index>& site) {
    const Geometry& g = p.geometry;
    constexpr int side = forward ? 0 : 1;
    const auto leaves = forward ? site.x[mu] > legs.last_inside[mu][side] : site.x[mu] < legs.last_inside[mu][side];
    const int* jump = legs.jump[mu][side];
    const Index neighbour = (site.lexicographic + select(leaves, jump[1] + Index{}, jump[0] + Index{})) >> 1;
    Index link = forward ? site.index : neighbour, ghost{};
    if constexpr (mu == 3) {
        const auto stored = (link >= legs.links.t_begin) & (link < legs.links.t_end);
        link = select(stored, link, legs.links.identity + (link & (site_padding - 1)));
    }
    const bool needs_ghosts = ghosts && g.partitioned[mu] && any(leaves);
    if (needs_ghosts) {
        const Index in_face = face_index(g, site.x, mu),
                    layer = site.x[mu] + (forward ? legs.reach[mu] - g.extent[mu] : p.depth - legs.reach[mu]);
        const int face = deep ? g.face(mu) : 0;
        ghost = p.ghost_offset[mu][side] + select(leaves, layer, Index{}) * face + in_face;
        if (!forward) link = select(leaves, legs.links.ghosts + site.x[mu] * face + in_face, link);
    }
    return {leaves, link < legs.links.identity, needs_ghosts, ghost, neighbour, link};
}

template <class Real, class Mask>
QS_INLINE Real leg_weight(const Legs& legs, int mu, bool forward, const Mask& leaves) {
    return select(leaves, splat<Real>(legs.edge_weight[mu][forward ? 0 : 1]), splat<Real>(legs.weight[mu]));
}

template <int mu, Precision P, int N, class Real>
QS_INLINE Scaled<projected<N>, Real> project_scaled(const Real& sign, const Record<P, N, true, Real>& psi) {
    return {project<mu>(sign, psi), psi.scale()};
}

// Adds one term of H, given the projected neighbour in direction +-mu: weight (1 + sign gamma_mu) U psi, with U^dagger
// on a backward leg. A staggered term is U chi or -U^dagger chi, and leaves its weight to the caller.
template <int mu, bool forward, bool identity, int N, class Real>
QS_INLINE void add_leg_term(Vector<N, Real>& sum, const Vector<9, Real>& u, const Real& sign, const Real& weight,
                            const Scaled<projected<N>, Real>& half) {
    if constexpr (N == 3) {
        QS_UNROLL
        for (int k = 0; k < 3; ++k) {
            QS_UNROLL
            for (int i = 0; i < 3; ++i) sum[i].add(forward ? u[3 * i + k] : -conj(u[3 * k + i]), half.v[k]);
        }
    } else {
        const Vector<6, Real> moved = identity ? half.v : transport<!forward>(u, half.v);
        add_expanded<mu>(sum, sign, weight * half.scale, [&](int i) QS_LAMBDA { return moved[i]; });
    }
}

} // namespace QS_TARGET
} // namespace qslash
