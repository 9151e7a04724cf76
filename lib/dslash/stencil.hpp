// The stencil kernel of every action: hop, site terms and epilogue, as DslashParam describes them.
#pragma once

#include "dslash/hop.hpp"
#include "dslash/site_term.hpp"

namespace qslash {
inline namespace QS_TARGET {

template <Precision P, int N, class Real>
QS_INLINE void epilogue(Vector<N, Real>& y, const DslashParam& p, const Team<Real>& team, const Member& m) {
    const auto of = [&](const Coefficient& c) QS_LAMBDA { return splat<Real>(Scalar<Real>(c.of(m.column).re)); };
    if (p.w || p.z) y.scale(of(p.of_y));
    if (p.w) {
        const auto w = load_scaled<P, N>(p.w, m, team.site);
        y.add(of(p.of_w) * w.scale, w.v);
    }
    if (p.z) {
        const auto z = load_scaled<P, N>(p.z, m, team.site);
        y.add(of(p.of_z) * z.scale, z.v);
        if (p.sum_count > 1) {
            const Complex<Real> overlap = z.scale * dot(z.v, y);
            team.accumulate(p.sums, m.column, 1, overlap.re);
            if (p.sum_count > 2) team.accumulate(p.sums, m.column, 2, overlap.im);
        }
    }
    if (p.out) store<P>(p.out, m, team.site, y);
    if (p.sum_count > 0) team.accumulate(p.sums, m.column, 0, norm2(y));
}

// Everything after the hop.
template <Precision P, bool clover, bool slices, int N, class Real>
QS_CPU_CALL void finish(Each<Vector<N, Real>>& y, const DslashParam& p, const Team<Real>& team) {
    apply<P, clover, slices>(p.on_hop, y, team);
    if (p.x) {
        Each<Vector<N, Real>> x;
        team.each([&](const Member& m) QS_LAMBDA { x[m] = load<P, N>(p.x, m, team.site); });
        apply<P, clover, slices>(p.on_x, x, team);
        team.each([&](const Member& m) QS_LAMBDA { y[m].add(splat<Real>(1), x[m]); });
    }
    team.each([&](const Member& m) QS_LAMBDA { epilogue<P>(y[m], p, team, m); });
    if (p.out2) {
        apply<P, clover, slices>(p.on_out2, y, team);
        team.each([&](const Member& m) QS_LAMBDA { store<P>(p.out2, m, team.site, y[m]); });
    }
}

template <Precision P, int N, LinkForm near, LinkForm far, bool clover, bool slices, bool ghosts>
QS_INLINE void stencil(const DslashParam& p, const Team<RealOf<P>>& team) {
    const Site site(p.geometry, team.sites(), p.parity);
    if (p.region != Region::whole && on_boundary(p, site) != (p.region == Region::boundary)) return;
    Each<Vector<N, RealOf<P>>> y;
    team.each([&](const Member& m) QS_LAMBDA { y[m] = {}; });
    add_legs<P, near, ghosts>(y, p, p.near, team, site);
    add_legs<P, far, ghosts>(y, p, p.far, team, site);
    finish<P, clover, slices>(y, p, team);
}

// Clover terms, coupled slices and ghosts each cost a GPU registers, so it has kernels without them.
template <Precision P, int N, LinkForm near, LinkForm far>
void launch_stencil(const DslashParam& p, const Launch& launch) {
    using Real = RealOf<P>;
    if constexpr (this_target == Target::cuda && near != LinkForm::none) {
        const bool clover = p.has_clover(), slices = p.couples_slices();
        if (p.region != Region::boundary) {
            if (!clover && !slices) return for_each<Real, stencil<P, N, near, far, false, false, false>>(p, launch);
            if constexpr (N == 12) {
                if (!slices) return for_each<Real, stencil<P, N, near, far, true, false, false>>(p, launch);
                if (!clover) return for_each<Real, stencil<P, N, near, far, false, true, false>>(p, launch);
            }
        }
    }
    for_each<Real, stencil<P, N, near, far, true, true, true>>(p, launch);
}

// The closed list of stencils.
template <Precision P>
void execute(const Stencil<P>& kernel, const Launch& launch) {
    constexpr LinkForm none = LinkForm::none, su3 = LinkForm::su3, u3 = LinkForm::u3, full = LinkForm::full;
    const DslashParam& p = kernel.param;
    const LinkForm near = p.near.links.form, far = p.far.links.form;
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
