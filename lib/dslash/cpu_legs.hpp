// The order of a hop's work on a CPU. Registers hold the larger of a link and a sum. So Wilson legs go member by
// member, on links that are unpacked first, and staggered legs go link by link.
#pragma once

#include "dslash/integer_leg.hpp"
#include "dslash/lookahead.hpp"

namespace qslash {
inline namespace QS_TARGET {

// The parity and the direction of a leg's link, as a member of the field of links.
QS_INLINE Member link_member(const DslashParam& p, int leg) { return {p.parity ^ leg % 2, leg / 2}; }

template <Precision P, LinkForm form, class Link, class Where>
QS_INLINE Link load_leg_link(const View& links, const Member& which, const Where& where) {
    if constexpr (std::is_same_v<Link, IntegerLink>)
        return load_integer_link<form>(links, where);
    else
        return load_link<P, form>(links, which.column, which.slice, where);
}

template <Precision P, LinkForm form, class Link>
QS_INLINE Link load_leg_link(const View& links, const Member& which, const Route& route, int block) {
    if (route.in_order) return load_leg_link<P, form, Link>(links, which, WholeBlock{block + route.block[0]});
    return load_leg_link<P, form, Link>(links, which, Routed<true>{route, block});
}

// A neighbour or a ghost, projected, in the numbers of this kind of link.
template <class Link, int mu, Precision P, int N, class Real>
QS_INLINE auto projected_for(int sign, const Record<P, N, true, Real>& psi) {
    if constexpr (std::is_same_v<Link, IntegerLink>)
        return project_integers<mu>(sign, psi);
    else if constexpr (N == 12 && P == Precision::half && multiplies_pairs)
        return project_exactly<mu>(sign, psi);
    else if constexpr (N == 12)
        return project_scaled<mu>(splat<Real>(sign), psi);
    else
        return Scaled<N, Real>{psi.unpack(), psi.scale()};
}

// A projected neighbour that lies in many blocks, or partly in a ghost zone.
template <Precision P, int N, int mu, class Link, class Half, class Real>
QS_CPU_CALL void collect_neighbour(Half& out, const DslashParam& p, const Member& m, const RoutedStep<Real>& step,
                                   int block, int sign) {
    const auto leaves = step.template leaves<int>();
    Half half{};
    if (!step.needs_ghosts || !all(leaves))
        half = projected_for<Link, mu>(sign, load_record<P, N>(p.in, m, Routed<true>{step.neighbour, block}));
    if (step.needs_ghosts) {
        const Half ghost =
            projected_for<Link, mu>(sign, load_record<P, projected<N>>(p.ghosts, m, Routed<true>{step.ghost, block}));
        half.scale = select(leaves, ghost.scale, half.scale);
        QS_UNROLL
        for (int i = 0; i < projected<N>; ++i) half.v[i] = select(leaves, ghost.v[i], half.v[i]);
    }
    out = half;
}

// `here` is the member's input, from its own block on.
template <Precision P, int leg, int N, class Real, class Link>
QS_INLINE void add_leg(Vector<N, Real>& sum, const DslashParam& p, const Member& m, int block, const View& here,
                       const RoutedStep<Real>& step, const Link& u, int hop_sign) {
    constexpr int mu = leg / 2;
    constexpr bool forward = leg % 2 == 0;
    const int sign = forward ? -hop_sign : hop_sign;
    const auto neighbour = [&](const auto& where)
                               QS_LAMBDA { return projected_for<Link, mu>(sign, load_record<P, N>(here, {}, where)); };
    const auto half = [&]() QS_LAMBDA {
        if (!step.regular) [[unlikely]] {
            decltype(neighbour(WholeBlock{})) collected;
            collect_neighbour<P, N, N == 3 ? 0 : mu, Link>(collected, p, m, step, block, sign);
            auto in_registers = collected;
            if (P != Precision::half) in_registers.scale = splat<Real>(1);
            return in_registers;
        }
        if (step.neighbour.in_order) return neighbour(WholeBlock{step.neighbour.block[0]});
        // AVX2 needs three instructions to take a word from two blocks, and short rows lie within one.
        if (this_target == Target::avx2 && mu == 0 && step.neighbour.count == 1)
            return neighbour(Routed<false, true>{step.neighbour, 0});
        return neighbour(Routed<false>{step.neighbour, 0});
    }();
    using Int = std::conditional_t<P == Precision::fp64, std::int64_t, int>;
    const Real weight = leg_weight<Real>(p.near, mu, forward, step.template leaves<Int>());
    if (N == 12 && mu == 3 && step.identity)
        add_leg_term<mu, forward, true>(sum, u, splat<Real>(sign), weight, half);
    else
        add_leg_term<mu, forward, false>(sum, u, splat<Real>(sign), weight, half);
}

template <Precision P, int N, class Real>
QS_INLINE View from_block(const View& view, const Member& m, int block) {
    return {Record<P, N, true, Real>::blocks(view, m) + block * std::ptrdiff_t(view.block_stride), 0,
            view.block_stride};
}

// With the sign known, projection leaves the multipliers free.
template <Precision P, int hop_sign, class Real, class Link>
QS_CPU_CALL void wilson_member(Vector<12, Real>& out, const DslashParam& p, const Team<Real>& team, const Member& m,
                               const Link* const (&u)[8], const LinksAhead& links_ahead) {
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
        add_leg<P, leg>(sum, p, m, block, here, *steps[leg], *u[leg], hop_sign);
    });
    out = sum;
}

template <Precision P, LinkForm form, class Sum, class Real>
QS_INLINE void wilson_legs(Sum& sum, const DslashParam& p, const Team<Real>& team, int block) {
    using Stored = Record<P, int(form), false, Real>;
    using Link = std::conditional_t<in_integers<P, form>, IntegerLink, Vector<9, Real>>;
    const VectorSteps<Real>& steps = steps_of<Real>(p.step_tables[0], block);
    const View& links = p.near.links.view;
    Link unpacked[8];
    const Link* u[8];
    LinksAhead ahead{{}, sizeof(Stored), team.size};
    const int next = unsigned(team.next_site) / lanes<Real>;
    for_each_leg([&]<int leg>() QS_LAMBDA {
        constexpr bool own = leg % 2 == 0 && leg < 6, temporal = leg >= 6;
        const View field{Stored::blocks(links, link_member(p, leg)), 0, links.block_stride};
        const Route& route = steps[leg]->link;
        u[leg] = &unpacked[leg];
        if (in_integers<P, form> && form == LinkForm::full && (own || route.in_order)) // there is nothing to unpack
            u[leg] = reinterpret_cast<const Link*>(field.base + (own ? block : block + route.block[0]) *
                                                                    std::ptrdiff_t(field.block_stride));
        else if (own)
            unpacked[leg] = load_leg_link<P, form, Link>(field, {}, WholeBlock{block});
        else if (!temporal || !steps[leg]->identity)
            unpacked[leg] = load_leg_link<P, form, Link>(field, {}, route, block);
        if (p.geometry.sites <= cached_sites) return;
        const RoutedStep<Real>& later = *steps_of<Real>(p.step_tables[0], next)[leg];
        if (!temporal || !later.identity)
            ahead.first[leg] =
                field.base + (own ? next : next + later.link.newest()) * std::ptrdiff_t(field.block_stride);
    });
    const auto hop_member = p.sign.fp32 > 0 ? wilson_member<P, 1, Real, Link> : wilson_member<P, -1, Real, Link>;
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
        const auto u = load_leg_link<P, form, Vector<9, Real>>(links, which, step.link, block);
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

// Whether any of the sites needs a ghost.
template <class Real, class Index>
QS_INLINE bool on_boundary(const DslashParam& p, const Team<Real>& team, const Site<Index>&) {
    const void* longest = p.step_tables[p.step_tables[1] != nullptr ? 1 : 0];
    return std::ranges::any_of(steps_of<Real>(longest, unsigned(team.site) / lanes<Real>),
                               &RoutedStep<Real>::needs_ghosts);
}

} // namespace QS_TARGET
} // namespace qslash
