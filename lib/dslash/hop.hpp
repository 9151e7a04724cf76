// The hop: one leg, folded over the directions.
#pragma once

#include "dslash/dslash_param.hpp"
#include "dslash/projection.hpp"
#include "field/site.hpp"
#include "gauge/link_codec.hpp"

namespace qslash {
inline namespace QS_TARGET {

// Where a leg finds its neighbour and its link. Steps in x and y move sites between the lanes of a CPU's vector.
template <int mu, class Index>
struct Step {
    using Mask = decltype(Index{} < 0);
    Mask leaves, stored; // the local lattice; the link, if it is no identity
    bool needs_ghosts;
    Index ghost;
    int first_neighbour, first_link;
    Route<(mu < 2)> neighbour, link;
};

template <int mu, bool forward, bool ghosts, class Index>
QS_INLINE Step<mu, Index> take_step(const DslashParam& p, const Legs& legs, const Site<Index>& site) {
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
        ghost = p.ghost_offset[mu][side] + select(leaves, layer, Index{}) * g.face(mu) + in_face;
        if (!forward) link = select(leaves, legs.links.ghosts + site.x[mu] * g.face(mu) + in_face, link);
    }
    using To = Route<(mu < 2)>;
    return {leaves,
            link < legs.links.identity,
            needs_ghosts,
            ghost,
            first_lane(neighbour),
            first_lane(link),
            To(neighbour),
            To(link)};
}

// A GPU reads a ghost as a spinor whose lower spins are 0, which the projection leaves as it is. So the threads of a
// warp part for the load alone.
template <Precision P, int N, int mu, class Index>
QS_INLINE auto load_neighbour(const DslashParam& p, const Member& m, const Step<mu, Index>& step) {
    if constexpr (this_target == Target::cuda) {
        // Outside the branch, all legs share this work.
        const View in = Record<P, N, true, RealOf<P>>::of_member(p.in, m);
        const View ghosts = Record<P, projected<N>, true, RealOf<P>>::of_member(p.ghosts, m);
        if (step.needs_ghosts) return load_record<P, projected<N>>(ghosts, {}, step.ghost).template extended<N>();
        return load_record<P, N>(in, {}, step.neighbour);
    } else {
        return load_record<P, N>(p.in, m, step.neighbour);
    }
}

// sum += U chi, or sum -= U^dagger chi.
template <bool forward, class Real>
QS_INLINE void add_staggered(Vector<3, Real>& sum, const Vector<9, Real>& u, const Vector<3, Real>& chi) {
    QS_UNROLL
    for (int k = 0; k < 3; ++k) {
        QS_UNROLL
        for (int i = 0; i < 3; ++i) sum[i].add(forward ? u[3 * i + k] : -conj(u[3 * k + i]), chi[k]);
    }
}

// One term of H: (1 -+ gamma_mu) U psi from the neighbour in direction +-mu, for each member of the team. Staggered
// legs leave their weight to the caller. A leg may be split in two: one part, with links of no form, for the sites
// whose link is the identity, and one for the others.
template <Precision P, LinkForm form, bool forward, int N, bool split = false, class Sum, class Real, int M, int mu,
          class Index>
QS_CPU_CALL void add_leg(Sum& sum, const DslashParam& p, const Legs& legs, const Team<Real, M>& team,
                         const Step<mu, Index>& step) {
    const Real sign = leg_sign<Real>(p.sign, forward);
    Real weight = select(step.leaves, splat<Real>(legs.edge_weight[mu][forward ? 0 : 1]), splat<Real>(legs.weight[mu]));
    if constexpr (split) {
        if (form != LinkForm::none && !any(step.stored)) return;
        weight = form == LinkForm::none ? select(step.stored, Real{}, weight) : select(step.stored, weight, Real{});
    }
    Vector<9, Real> u;
    if constexpr (form != LinkForm::none) {
        const int parity = forward ? p.parity : 1 - p.parity;
        prefetch_link<P, form>(legs.links.view, parity, mu, step.first_link);
        if constexpr (forward && mu < 3)
            u = load_link<P, form>(legs.links.view, parity, mu, team.site);
        else
            u = load_link<P, form>(legs.links.view, parity, mu, step.link);
    }

    const auto add = [&](const Member& m, const Scaled<projected<N>, Real>& half) QS_LAMBDA {
        if constexpr (N == 3)
            add_staggered<forward>(sum[m], u, half.v);
        else if constexpr (form == LinkForm::none)
            add_expanded<mu>(sum[m], sign, weight * half.scale, half.v);
        else
            add_expanded<mu>(sum[m], sign, weight * half.scale, transport<!forward>(u, half.v));
    };
    const auto local = [&](const Member& m) QS_LAMBDA {
        // Each leg asks ahead for one of the fields that come from far away, which spreads the requests evenly.
        const View& later = mu == 0 ? (forward ? p.x : p.z) : mu == 1 ? (forward ? p.out : p.out2) : p.in;
        if (later) Record<P, N, true, Real>::prefetch(later, m, mu < 2 ? team.site : step.first_neighbour);
        const auto psi = load_neighbour<P, N>(p, m, step);
        return Scaled<projected<N>, Real>{project<mu>(sign, psi), psi.scale()};
    };
    if (this_target == Target::cuda || !step.needs_ghosts) [[likely]]
        return team.each([&](const Member& m) QS_LAMBDA { add(m, local(m)); });

    const Route<false> to_ghost(step.ghost);
    team.each([&](const Member& m) QS_LAMBDA {
        auto half = load_scaled<P, projected<N>>(p.ghosts, m, to_ghost);
        if (!all(step.leaves)) {
            const auto inside = local(m);
            half.scale = select(step.leaves, half.scale, inside.scale);
            QS_UNROLL
            for (int i = 0; i < projected<N>; ++i) half.v[i] = select_complex(step.leaves, half.v[i], inside.v[i]);
        }
        add(m, half);
    });
}

// Returns a function that gives the step. A CPU takes them all before its first leg, so that their long latencies
// overlap. A GPU has no registers for that.
template <int mu, bool forward, bool ghosts, class Index>
QS_INLINE auto plan_step(const DslashParam& p, const Legs& legs, const Site<Index>& site) {
    if constexpr (this_target == Target::cuda)
        return [&] { return take_step<mu, forward, ghosts>(p, legs, site); };
    else
        return [step = take_step<mu, forward, ghosts>(p, legs, site)]() QS_LAMBDA -> const auto& { return step; };
}

// The legs in the directions up to mu.
template <Precision P, LinkForm form, bool ghosts, int N, bool temporal = false, int mu = 3, class Sum, class Real,
          int M, class Index>
QS_INLINE void add_legs(Sum& sum, const DslashParam& p, const Legs& legs, const Team<Real, M>& team,
                        const Site<Index>& site) {
    if constexpr (form != LinkForm::none && mu >= 0) {
        const auto forward = plan_step<mu, true, ghosts>(p, legs, site);
        const auto backward = plan_step<mu, false, ghosts>(p, legs, site);
        add_legs<P, form, ghosts, N, temporal, mu - 1>(sum, p, legs, team, site);
        constexpr bool split = temporal && mu == 3;
        if constexpr (split) {
            add_leg<P, LinkForm::none, true, N, split>(sum, p, legs, team, forward());
            add_leg<P, LinkForm::none, false, N, split>(sum, p, legs, team, backward());
        }
        add_leg<P, form, true, N, split>(sum, p, legs, team, forward());
        add_leg<P, form, false, N, split>(sum, p, legs, team, backward());
    }
}

// y = H in. With `temporal`, it is faster where the time links are the identity, and slower elsewhere.
template <Precision P, LinkForm near, LinkForm far, bool ghosts, bool temporal, int N, class Sum, class Real, int M,
          class Index>
QS_INLINE void hop(Sum& y, const DslashParam& p, const Team<Real, M>& team, const Site<Index>& site) {
    const auto weigh = [&](const Real& weight)
                           QS_LAMBDA { team.each([&](const Member& m) QS_LAMBDA { y[m].scale(weight); }); };
    team.each([&](const Member& m) QS_LAMBDA { y[m] = {}; });
    add_legs<P, far, ghosts, N>(y, p, p.far, team, site);
    if constexpr (far != LinkForm::none) weigh(splat<Real>(p.far.weight[0]));
    add_legs<P, near, ghosts, N, temporal>(y, p, p.near, team, site);
    if constexpr (N == 3) weigh(splat<Real>(p.sign) * splat<Real>(p.near.weight[0]));
}

// Whether any of the sites needs a ghost.
template <class Index>
QS_INLINE bool on_boundary(const DslashParam& p, const Site<Index>& site) {
    bool found = false;
    QS_UNROLL
    for (int mu = 0; mu < 4; ++mu)
        found |=
            p.geometry.partitioned[mu] && any((site.x[mu] < p.depth) | (site.x[mu] >= p.geometry.extent[mu] - p.depth));
    return found;
}

} // namespace QS_TARGET
} // namespace qslash
