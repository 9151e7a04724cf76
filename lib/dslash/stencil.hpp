// The stencil kernel of every action: hop, site terms and epilogue, as DslashParam describes them.
#pragma once

#include "dslash/hop.hpp"
#include "dslash/site_term.hpp"

namespace qslash {
inline namespace QS_TARGET {

template <Precision P, int N, class Real, int M>
QS_INLINE void epilogue(Vector<N, Real>& y, const DslashParam& p, const Team<Real, M>& team, const Member& m) {
    const auto of = [&](const Coefficient& c) QS_LAMBDA { return Scalar<Real>(c.of(m.column).re); };
    if (p.w || p.z) y.scale(splat<Real>(of(p.of_y)));
    if (p.w && !p.keep_w.table) {
        const auto w = load_scaled<P, N>(p.w, m, team.site);
        y.add(of(p.of_w) * w.scale, w.v);
    }
    // What is multiplied by 0 may be garbage.
    if (p.z && (of(p.of_z) != 0 || p.sum_count > 1)) {
        auto z = load_scaled<P, N>(p.z, m, team.site);
        y.add(of(p.of_z) * z.scale, z.v);
        if (p.keep_w.table) {
            z.v.scale(z.scale);
            if (of(p.keep_w) != 0) z.v.add(splat<Real>(of(p.keep_w)), load<P, N>(p.w, m, team.site));
            y.add(splat<Real>(of(p.of_w)), z.v);
            store<P>(p.w, m, team.site, z.v);
        } else if (p.sum_count > 1) {
            const Complex<Real> overlap = z.scale * dot(z.v, y);
            team.accumulate(p.sums, m, 1, overlap.re);
            team.accumulate(p.sums, m, 2, overlap.im);
        }
    }
    if (p.out) store<P>(p.out, m, team.site, y);
    if (p.sum_count > 0) team.accumulate(p.sums, m, 0, norm2(y));
}

// Everything after the hop.
template <Precision P, bool clover, bool slices, int N, class Real, int M>
QS_CPU_CALL void finish(Vectors<N, Real, M>& y, const DslashParam& p, const Team<Real, M>& team) {
    apply<P, clover, slices, N>(p.on_hop, y, team);
    if (p.x) {
        Vectors<N, Real, M> x;
        team.each([&](const Member& m) QS_LAMBDA { x[m] = load<P, N>(p.x, m, team.site); });
        apply<P, clover, slices, N>(p.on_x, x, team);
        team.each([&](const Member& m) QS_LAMBDA { y[m].add(splat<Real>(1), x[m]); });
    }
    team.each([&](const Member& m) QS_LAMBDA { epilogue<P>(y[m], p, team, m); });
    if (p.out2) {
        apply<P, clover, slices, N>(p.on_out2, y, team);
        team.each([&](const Member& m) QS_LAMBDA { store<P>(p.out2, m, team.site, y[m]); });
    }
}

template <Precision P, int N, LinkForm near, LinkForm far, bool clover, bool slices, bool ghosts, int M>
QS_INLINE void stencil(const DslashParam& p, const Team<RealOf<P>, M>& team) {
    const Site site(p.geometry, team.sites(), p.parity);
    if (p.region != Region::whole && on_boundary(p, site) != (p.region == Region::boundary)) return;
    Vectors<N, RealOf<P>, M> y;
    team.each([&](const Member& m) QS_LAMBDA { y[m] = {}; });
    add_legs<P, near, ghosts, N>(y, p, p.near, team, site);
    add_legs<P, far, ghosts, N>(y, p, p.far, team, site);
    finish<P, clover, slices, N>(y, p, team);
}

template <Precision P, int N, LinkForm near, LinkForm far, bool clover, bool slices, bool ghosts>
void launch_variant(const DslashParam& p, const Launch& launch) {
    constexpr bool hops = near != LinkForm::none;
    constexpr int several = ghosts ? 1 : shared_members(P, N, near, clover, slices);
    if (launch.shape.per_thread == 1)
        for_each<RealOf<P>, stencil<P, N, near, far, clover, slices, ghosts, 1>, 1, hops>(p, launch);
    else
        for_each<RealOf<P>, stencil<P, N, near, far, clover, slices, ghosts, several>, several, hops>(p, launch);
}

// Clover terms, coupled slices and ghosts each cost a GPU registers, so it has kernels without them.
template <Precision P, int N, LinkForm near, LinkForm far>
void launch_stencil(const DslashParam& p, const Launch& launch) {
    if constexpr (this_target == Target::cuda) {
        const bool clover = p.has_clover(), slices = p.couples_slices();
        if (p.region != Region::boundary) {
            if (!clover && !slices) return launch_variant<P, N, near, far, false, false, false>(p, launch);
            if constexpr (N == 12 && near != LinkForm::wide)
                if (!slices) return launch_variant<P, N, near, far, true, false, false>(p, launch);
            if constexpr (N == 12)
                if (!clover) return launch_variant<P, N, near, far, false, true, false>(p, launch);
        }
    }
    launch_variant<P, N, near, far, true, true, true>(p, launch);
}

// The closed list of stencils.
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
        with_constant<u3, full>(far, [&]<LinkForm form>() { launch_stencil<P, 3, full, form>(p, launch); });
}

} // namespace QS_TARGET
} // namespace qslash
