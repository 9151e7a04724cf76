// The order of a hop's work on a CPU. Registers hold the larger of a link and a sum. So Wilson legs go member by
// member, on links that are unpacked first, and staggered legs go link by link.
#pragma once

#include "dslash/leg.hpp"
#include "dslash/lookahead.hpp"

namespace qslash {
inline namespace QS_TARGET {

// The parity and the direction of a leg's link, as a member of the field of links.
QS_INLINE Member link_member(const DslashParam& p, int leg) { return {p.parity ^ leg % 2, leg / 2}; }

template <Precision P, LinkForm form, class Real>
QS_INLINE Vector<9, Real> load_leg_link(const View& links, const Member& which, const Route& route, int block) {
    if (route.in_order) return load_link<P, form>(links, which.column, which.slice, WholeBlock{block + route.block[0]});
    return load_link<P, form>(links, which.column, which.slice, Routed<true>{route, block});
}

// A projected neighbour that lies in many blocks, or partly in a ghost zone.
template <Precision P, int N, int mu, class Real>
QS_CPU_CALL void collect_neighbour(Scaled<projected<N>, Real>& out, const DslashParam& p, const Member& m,
                                   const RoutedStep<Real>& step, int block, Real sign) {
    const auto local = [&]() QS_LAMBDA {
        return project_scaled<mu>(sign, load_record<P, N>(p.in, m, Routed<true>{step.neighbour, block}));
    };
    const auto leaves = step.template leaves<int>();
    Scaled<projected<N>, Real> half{};
    if (!step.needs_ghosts || !all(leaves)) half = local();
    if (step.needs_ghosts) {
        const auto ghost = load_scaled<P, projected<N>>(p.ghosts, m, Routed<true>{step.ghost, block});
        half.scale = select(leaves, ghost.scale, half.scale);
        QS_UNROLL
        for (int i = 0; i < projected<N>; ++i) half.v[i] = select_complex(leaves, ghost.v[i], half.v[i]);
    }
    out = half;
}

// `here` is the member's input, from its own block on.
template <Precision P, int leg, int N, class Real>
QS_INLINE void add_leg(Vector<N, Real>& sum, const DslashParam& p, const Member& m, int block, const View& here,
                       const RoutedStep<Real>& step, const Vector<9, Real>& u, int hop_sign) {
    constexpr int mu = leg / 2;
    constexpr bool forward = leg % 2 == 0;
    const Real sign = leg_sign<Real>(hop_sign, forward);
    const auto half = [&]() QS_LAMBDA {
        if (!step.regular) [[unlikely]] {
            Scaled<projected<N>, Real> collected;
            collect_neighbour<P, N, N == 3 ? 0 : mu>(collected, p, m, step, block, sign);
            return Scaled<projected<N>, Real>{collected.v, P == Precision::half ? collected.scale : splat<Real>(1)};
        }
        if (step.neighbour.in_order)
            return project_scaled<mu>(sign, load_record<P, N>(here, {}, WholeBlock{step.neighbour.block[0]}));
        return project_scaled<mu>(sign, load_record<P, N>(here, {}, Routed<false>{step.neighbour, 0}));
    }();
    using Int = std::conditional_t<P == Precision::fp64, std::int64_t, int>;
    const Real weight = leg_weight<Real>(p.near, mu, forward, step.template leaves<Int>());
    if (N == 12 && mu == 3 && step.identity)
        add_leg_term<mu, forward, true>(sum, u, sign, weight, half);
    else
        add_leg_term<mu, forward, false>(sum, u, sign, weight, half);
}

template <Precision P, int N, class Real>
QS_INLINE View from_block(const View& view, const Member& m, int block) {
    return {Record<P, N, true, Real>::blocks(view, m) + block * std::ptrdiff_t(view.block_stride), 0,
            view.block_stride};
}

// With the sign known, projection leaves the multipliers free.
template <Precision P, int hop_sign, class Real>
QS_CPU_CALL void wilson_member(Vector<12, Real>& out, const DslashParam& p, const Team<Real>& team, const Member& m,
                               const Vector<9, Real> (&u)[8], const LinksAhead& links_ahead) {
    const int block = unsigned(team.site) / lanes<Real>;
    const VectorSteps<Real>& steps = steps_of<Real>(p.step_tables[0], block);
    const FieldsAhead<P, Real> fields_ahead(p, team, m);
    const View here = from_block<P, 12, Real>(p.in, m, block);
    Vector<12, Real> sum;
    QS_UNROLL
    for (auto& z : sum.c) z = {-Real{}, -Real{}}; // adding to -0 takes no instruction
    for_each_leg([&]<int leg>() QS_LAMBDA {
        fields_ahead.template ask<leg>();
        links_ahead.ask(leg, m);
        add_leg<P, leg>(sum, p, m, block, here, *steps[leg], u[leg], hop_sign);
    });
    out = sum;
}

template <Precision P, LinkForm form, class Sum, class Real>
QS_INLINE void wilson_legs(Sum& sum, const DslashParam& p, const Team<Real>& team, int block) {
    using Link = Record<P, int(form), false, Real>;
    const VectorSteps<Real>& steps = steps_of<Real>(p.step_tables[0], block);
    const View& links = p.near.links.view;
    Vector<9, Real> u[8];
    LinksAhead ahead{{}, sizeof(Link), team.size};
    const int next = unsigned(team.next_site) / lanes<Real>;
    for_each_leg([&]<int leg>() QS_LAMBDA {
        constexpr bool own = leg % 2 == 0 && leg < 6, temporal = leg >= 6;
        const View field{Link::blocks(links, link_member(p, leg)), 0, links.block_stride};
        if (own)
            u[leg] = load_link<P, form>(field, 0, 0, WholeBlock{block});
        else if (!temporal || !steps[leg]->identity)
            u[leg] = load_leg_link<P, form, Real>(field, {}, steps[leg]->link, block);
        const RoutedStep<Real>& later = *steps_of<Real>(p.step_tables[0], next)[leg];
        if (!temporal || !later.identity)
            ahead.first[leg] =
                field.base + (own ? next : next + later.link.newest()) * std::ptrdiff_t(field.block_stride);
    });
    const auto hop_member = p.sign.fp32 > 0 ? wilson_member<P, 1, Real> : wilson_member<P, -1, Real>;
    team.each([&](const Member& m) QS_LAMBDA { hop_member(sum[m], p, team, m, u, ahead); });
}

template <Precision P, LinkForm form, class Sum, class Real>
QS_CPU_CALL void add_staggered_legs(Sum& sum, const DslashParam& p, bool far, const Team<Real>& team, int block) {
    const VectorSteps<Real>& steps = steps_of<Real>(p.step_tables[far ? 1 : 0], block);
    const View& links = (far ? p.far : p.near).links.view;
    for_each_leg([&]<int leg>() QS_LAMBDA {
        const RoutedStep<Real>& step = *steps[leg];
        const Member which = link_member(p, leg);
        prefetch_link<P, form>(links, which.column, which.slice, (block + step.link.newest()) * lanes<Real>);
        const auto u = load_leg_link<P, form, Real>(links, which, step.link, block);
        // Records are small, so each leg asks ahead for a whole one.
        const View& later = leg == 0 ? p.x : leg == 1 ? p.z : leg == 2 ? p.out : p.in;
        const int later_block = leg < 3 ? block : block + step.neighbour.newest();
        team.each([&](const Member& m) QS_LAMBDA {
            if (leg != 3 && later && !later.streamed)
                Record<P, 3, true, Real>::prefetch(later, m, later_block * lanes<Real>);
            add_leg<P, leg>(sum[m], p, m, block, from_block<P, 3, Real>(p.in, m, block), step, u, 1);
        });
    });
}

template <Precision P, LinkForm form, bool ghosts, int N, bool temporal, bool first, class Sum, class Real, class Index>
QS_INLINE void add_legs(Sum& sum, const DslashParam& p, const Legs& legs, const Team<Real>& team, const Site<Index>&) {
    const int block = unsigned(team.site) / lanes<Real>;
    const bool far = &legs == &p.far;
    if (p.ghosts) ask_for_steps(p, p.step_tables[far ? 1 : 0], team);
    if constexpr (N == 12) {
        static_assert(first);
        wilson_legs<P, form>(sum, p, team, block);
    } else {
        if constexpr (first) team.each([&](const Member& m) QS_LAMBDA { sum[m] = {}; });
        add_staggered_legs<P, form>(sum, p, far, team, block);
    }
}

} // namespace QS_TARGET
} // namespace qslash
