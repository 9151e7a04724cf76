// The order of a hop's work on a GPU: leg by leg, each for all the members of the team.
#pragma once

#include "dslash/leg.hpp"

namespace qslash {
inline namespace QS_TARGET {

// A ghost is read as a spinor whose lower spins are 0, which the projection leaves as it is. So the threads of a warp
// part for the load alone.
template <Precision P, int N>
QS_INLINE auto load_neighbour(const DslashParam& p, const Member& m, const LegStep<int>& step) {
    // Outside the branch, all legs share this work.
    const View in = Record<P, N, true, RealOf<P>>::of_member(p.in, m);
    const View ghosts = Record<P, projected<N>, true, RealOf<P>>::of_member(p.ghosts, m);
    if (step.needs_ghosts) return load_record<P, projected<N>>(ghosts, {}, step.ghost).template extended<N>();
    return load_record<P, N>(in, {}, step.neighbour);
}

// A leg may be split in two: one part, with links of no form, for the sites whose link is the identity, and one for the
// others.
template <Precision P, LinkForm form, int mu, bool forward, int N, bool split, class Sum, class Real, int M>
QS_INLINE void add_leg(Sum& sum, const DslashParam& p, const Legs& legs, const Team<Real, M>& team,
                       const LegStep<int>& step) {
    const Real sign = leg_sign<Real>(p.sign, forward);
    Real weight = leg_weight<Real>(legs, mu, forward, step.leaves);
    if constexpr (split) {
        if (form != LinkForm::none && !step.stored) return;
        weight = form == LinkForm::none ? select(step.stored, Real{}, weight) : select(step.stored, weight, Real{});
    }
    Vector<9, Real> u;
    if constexpr (form != LinkForm::none)
        u = load_link<P, form>(legs.links.view, forward ? p.parity : 1 - p.parity, mu,
                               forward && mu < 3 ? team.site : step.link);
    team.each([&](const Member& m) {
        add_leg_term<mu, forward, form == LinkForm::none>(sum[m], u, sign, weight,
                                                          project_scaled<mu>(sign, load_neighbour<P, N>(p, m, step)));
    });
}

// The legs in the directions up to mu. With `temporal`, they are faster where the time links are the identity, and
// slower elsewhere.
template <Precision P, LinkForm form, bool ghosts, int N, bool temporal, bool first, int mu = 3, class Sum, class Real,
          int M>
QS_INLINE void add_legs(Sum& sum, const DslashParam& p, const Legs& legs, const Team<Real, M>& team,
                        const Site<int>& site) {
    if constexpr (first) team.each([&](const Member& m) { sum[m] = {}; });
    if constexpr (mu >= 0) {
        const auto forward = [&] { return take_step<mu, true, ghosts, N == 3>(p, legs, site); };
        const auto backward = [&] { return take_step<mu, false, ghosts, N == 3>(p, legs, site); };
        add_legs<P, form, ghosts, N, temporal, false, mu - 1>(sum, p, legs, team, site);
        constexpr bool split = temporal && mu == 3;
        if constexpr (split) {
            add_leg<P, LinkForm::none, mu, true, N, split>(sum, p, legs, team, forward());
            add_leg<P, LinkForm::none, mu, false, N, split>(sum, p, legs, team, backward());
        }
        add_leg<P, form, mu, true, N, split>(sum, p, legs, team, forward());
        add_leg<P, form, mu, false, N, split>(sum, p, legs, team, backward());
    }
}

// Whether the site needs a ghost.
template <class Real, int M>
QS_INLINE bool on_boundary(const DslashParam& p, const Team<Real, M>&, const Site<int>& site) {
    bool found = false;
    QS_UNROLL
    for (int mu = 0; mu < 4; ++mu)
        found |=
            p.geometry.partitioned[mu] && ((site.x[mu] < p.depth) | (site.x[mu] >= p.geometry.extent[mu] - p.depth));
    return found;
}

// Writes what PackFaces would for the next hop, whose input is y, in the directions up to mu.
template <Precision P, int mu = 3, class Sum, class Real, int M>
QS_INLINE void pack_next_faces(Sum& y, const DslashParam& p, const Team<Real, M>& team, const Site<int>& site) {
    if constexpr (mu >= 0) {
        pack_next_faces<P, mu - 1>(y, p, team, site);
        const bool lower = site.x[mu] == 0;
        if (p.next_faces[2 * mu] == nullptr || !(lower || site.x[mu] == p.geometry.extent[mu] - 1)) return;
        const View zone{p.next_faces[lower ? 2 * mu : 2 * mu + 1], p.ghosts.column_stride, p.ghosts.block_stride};
        const int ghost = p.ghost_offset[mu][lower ? 0 : 1] + face_index(p.geometry, site.x, mu);
        team.each(
            [&](const Member& m) { store<P>(zone, m, ghost, project<mu>(leg_sign<Real>(p.next_sign, lower), y[m])); });
    }
}

} // namespace QS_TARGET
} // namespace qslash
