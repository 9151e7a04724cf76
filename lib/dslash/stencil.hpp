// The stencil kernel of every action: hop, site terms and epilogue, as DslashParam describes them.
#pragma once

#include "dslash/hop.hpp"
#include "dslash/site_term.hpp"

namespace qslash {
inline namespace QS_TARGET {

// Returns a function that gives read(member). Read `early`, the values of all members and operands take one wait for
// memory between them, at the price of registers.
template <bool early, class Real, int M, class Read>
QS_INLINE auto fetch(const Team<Real, M>& team, bool wanted, const Read& read) {
    if constexpr (early && this_target == Target::cuda) {
        typename Team<Real, M>::template Each<decltype(read(Member{}))> values;
        if (wanted) team.each([&](const Member& m) QS_LAMBDA { values[m] = read(m); });
        return [values](const Member& m) QS_LAMBDA { return values.values[m.index]; };
    } else {
        return read;
    }
}

template <Precision P, int N, bool early, class Real, int M>
QS_INLINE auto fetch_field(const Team<Real, M>& team, bool wanted, const View& view) {
    return fetch<early>(team, wanted, [&](const Member& m) QS_LAMBDA { return load_record<P, N>(view, m, team.site); });
}

template <class Real, int M>
QS_INLINE auto fetch_coefficient(const Team<Real, M>& team, const Coefficient& c) {
    const auto entry =
        fetch<true>(team, bool(c.table), [&](const Member& m) QS_LAMBDA { return c.table.of(m.column)->re; });
    return [entry, &c](const Member& m) QS_LAMBDA { return Scalar<Real>(c.table ? c.value * entry(m) : c.value); };
}

// Everything after the hop.
template <Precision P, bool clover, bool slices, int N, class Real, int M>
QS_CPU_CALL void finish(Vectors<N, Real, M>& y, const DslashParam& p, const Team<Real, M>& hopping) {
    apply<P, clover, slices, N>(p.on_hop, y, hopping);
    const Team<Real, M>& team = hopping.with_scalars();
    const bool plain_x = p.x && p.on_x.is_identity();
    if (p.x && !plain_x) {
        Vectors<N, Real, M> x;
        team.each([&](const Member& m) QS_LAMBDA { x[m] = load<P, N>(p.x, m, team.site); });
        apply<P, clover, slices, N>(p.on_x, x, team);
        team.each([&](const Member& m) QS_LAMBDA { y[m].add(splat<Real>(1), x[m]); });
    }

    constexpr bool small = complex_bytes(P) == 4 || N == 3;
    const auto x = fetch_field<P, N, small>(team, plain_x, p.x), z = fetch_field<P, N, small>(team, bool(p.z), p.z);
    const auto w = fetch_field<P, N, N == 3>(team, bool(p.w), p.w);
    const auto of_y = fetch_coefficient(team, p.of_y), of_z = fetch_coefficient(team, p.of_z);
    const auto of_w = fetch_coefficient(team, p.of_w), keep_w = fetch_coefficient(team, p.keep_w);
    if (plain_x) team.each([&](const Member& m) QS_LAMBDA { x(m).add_to(y[m], 1); });
    if (p.z || p.w) team.each([&](const Member& m) QS_LAMBDA { y[m].scale(splat<Real>(of_y(m))); });
    if (p.z) team.each([&](const Member& m) QS_LAMBDA { z(m).add_to(y[m], of_z(m)); });
    if (p.w)
        team.each([&](const Member& m) QS_LAMBDA {
            if (!p.keep_w.table) return w(m).add_to(y[m], of_w(m));
            Vector<N, Real> next = z(m).value();
            w(m).add_to(next, keep_w(m));
            y[m].add(splat<Real>(of_w(m)), next);
            store<P>(p.w, m, team.site, next);
        });
    if constexpr (P != Precision::rough) {
        if (p.sum_count > 0) team.each([&](const Member& m) QS_LAMBDA { team.accumulate(p.sums, m, 0, norm2(y[m])); });
        if (p.sum_count > 1)
            team.each([&](const Member& m) QS_LAMBDA {
                const Complex<Real> overlap = z(m).scale() * dot(z(m).unpack(), y[m]);
                team.accumulate(p.sums, m, 1, overlap.re);
                team.accumulate(p.sums, m, 2, overlap.im);
            });
    }
    if (p.out) team.each([&](const Member& m) QS_LAMBDA { store<P>(p.out, m, team.site, y[m]); });
    if (p.out2) {
        apply<P, clover, slices, N>(p.on_out2, y, team);
        team.each([&](const Member& m) QS_LAMBDA { store<P>(p.out2, m, team.site, y[m]); });
    }
}

template <Precision P, int N, LinkForm near, LinkForm far, bool clover, bool slices, bool ghosts, bool temporal, int M>
QS_INLINE void stencil(const DslashParam& p, const Team<RealOf<P>, M>& team) {
    const Site site(p.geometry, team.sites(), p.parity);
    if (p.region != Region::whole && on_boundary(p, team, site) != (p.region == Region::boundary)) return;
    Vectors<N, RealOf<P>, M> y;
    hop<P, near, far, ghosts, temporal, N>(y, p, team, site);
    finish<P, clover, slices, N>(y, p, team);
#ifdef __CUDACC__
    if constexpr (ghosts && N == 12 && near != LinkForm::none) pack_next_faces<P>(y, p, team, site);
#endif
}

// A GPU has more variants of the kernels where solvers spend their time.
constexpr bool is_usual(Precision precision, int components, LinkForm near) {
    return precision == Precision::rough
               ? near != LinkForm::none
               : precision == Precision::half && components == 12 && (near == LinkForm::su3 || near == LinkForm::wide);
}

template <Precision P, int N, LinkForm near, LinkForm far, bool clover, bool slices, bool ghosts, bool temporal = false>
void launch_variant(const DslashParam& p, const Launch& launch) {
    constexpr bool hops = near != LinkForm::none;
    if constexpr (!temporal && hops && N == 12 && is_usual(P, N, near) && this_target == Target::cuda)
        if (p.near.links.t_end - p.near.links.t_begin < p.geometry.sites / 4)
            return launch_variant<P, N, near, far, clover, slices, ghosts, true>(p, launch);
    constexpr int several = ghosts ? 1 : shared_members(P, N, near, clover, slices);
    with_constant<1, several>(several > 1 ? launch.shape.per_thread : 1, [&]<int M>() {
        constexpr int blocks = !hops ? 0 : P == Precision::rough && clover && M > 1 ? 2 : 1;
        for_each<RealOf<P>, stencil<P, N, near, far, clover, slices, ghosts, temporal, M>, M, blocks>(p, launch);
    });
}

// Clover terms, coupled slices and ghosts each cost a GPU registers, so it has kernels without them.
template <Precision P, int N, LinkForm near, LinkForm far>
void launch_stencil(const DslashParam& p, const Launch& launch) {
    constexpr bool spin = N == 12;
    if constexpr (this_target == Target::cuda) {
        const bool clover = p.has_clover(), slices = p.couples_slices();
        if (!p.reads_ghosts()) {
            if (!clover && !slices) return launch_variant<P, N, near, far, false, false, false>(p, launch);
            if constexpr (spin && near != LinkForm::wide)
                if (!slices) return launch_variant<P, N, near, far, true, false, false>(p, launch);
            if constexpr (spin)
                if (!clover) return launch_variant<P, N, near, far, false, true, false>(p, launch);
        } else if constexpr (spin && is_usual(P, N, near) && near != LinkForm::wide) {
            if (!clover && !slices) return launch_variant<P, N, near, far, false, false, true>(p, launch);
        }
    }
    launch_variant<P, N, near, far, spin, spin, true>(p, launch);
}

// The closed list of stencils.
template <Precision P>
    requires(P == Precision::rough)
void execute(const Stencil<P>& kernel, const Launch& launch) {
    constexpr LinkForm none = LinkForm::none, coarse = LinkForm::coarse;
    const DslashParam& p = kernel.param;
    if constexpr (this_target == Target::cuda)
        with_constant<none, LinkForm::bytes, coarse>(p.near.links.form, [&]<LinkForm near>() {
            if (p.components == 12) return launch_stencil<P, 12, near, none>(p, launch);
            if constexpr (near == coarse)
                with_constant<none, coarse>(p.far.links.form,
                                            [&]<LinkForm far>() { launch_stencil<P, 3, near, far>(p, launch); });
        });
}

template <Precision P>
void execute(const Stencil<P>& kernel, const Launch& launch) {
    constexpr LinkForm none = LinkForm::none, su3 = LinkForm::su3, u3 = LinkForm::u3, full = LinkForm::full;
    const DslashParam& p = kernel.param;
    const LinkForm near = p.near.links.form, far = p.far.links.form;
    if constexpr (P == Precision::half)
        if (near == LinkForm::wide) return launch_stencil<P, 12, LinkForm::wide, none>(p, launch);
    if (p.components == 12) // Wilson
        with_constant<none, su3, u3, full>(near,
                                           [&]<LinkForm form>() { launch_stencil<P, 12, form, none>(p, launch); });
    else if (far == none) // naive staggered
        with_constant<none, u3, full>(near, [&]<LinkForm form>() { launch_stencil<P, 3, form, none>(p, launch); });
    else // fat and long links
        with_constant<P == Precision::half ? LinkForm::coarse : u3, full>(
            far, [&]<LinkForm form>() { launch_stencil<P, 3, full, form>(p, launch); });
}

} // namespace QS_TARGET
} // namespace qslash
