// Finds out how far links can be compressed, and compresses them.
#include "gauge/link_codec.hpp"
#include "gauge/matrix.hpp"

namespace qslash {
inline namespace QS_TARGET {

template <LinkForm form>
QS_INLINE double compression_error(const Matrix& u) {
    Matrix back = compress_link<form>(u);
    expand_link<form>(back);
    return distance(back, u);
}

QS_INLINE void inspect(const InspectLinks& a, const Team<double>& team) {
    double found[InspectLinks::count] = {};
    const auto note = [&](int what, double value)
                          QS_LAMBDA { found[what] = value < found[what] ? found[what] : value; };
    team.each([&](const Member& m) QS_LAMBDA {
        const Point p(a.links.geometry, team.site, m.column);
        for (int mu = 0; mu < 4; ++mu) {
            Matrix u = get(a.links, mu, p);
            u.scale(1 / a.scale);
            for (int i = 0; i < 3; ++i) note(InspectLinks::largest_norm, sqrt(norm2(row(u, i))));
            // The Wilson hop of a CPU relies on the columns too.
            for (int i = 0; i < 3 && !a.links.phases.staggered; ++i)
                note(InspectLinks::largest_norm, sqrt(norm2(u[i]) + norm2(u[3 + i]) + norm2(u[6 + i])));
            note(InspectLinks::su3_error, compression_error<LinkForm::su3>(u));
            note(InspectLinks::u3_error, compression_error<LinkForm::u3>(u));
            if (mu < 3 || distance(u, unit_matrix()) < a.unit_error) continue;
            note(InspectLinks::t_from_end, a.links.geometry.extent[3] - p.x[3]);
            note(InspectLinks::t_from_start, p.x[3] + 1);
        }
    });
    for (int what = 0; what < InspectLinks::count; ++what) raise_to(a.found + what, found[what]);
}
void execute(const InspectLinks& a, const Launch& launch) { for_each<double, inspect>(a, launch); }

// The site below the local lattice in direction mu that has this number in the ghost zone.
QS_INLINE Point ghost_point(const Geometry& g, int mu, int reach, int number, int parity) {
    Point p(0, 0, 0, 0);
    p.x[mu] = number / g.face(mu) - reach;
    for (int nu = 0, rest = 2 * (number % g.face(mu)); nu < 4; ++nu) {
        if (nu == mu) continue;
        p.x[nu] = rest % g.extent[nu];
        rest /= g.extent[nu];
    }
    return p.with_parity(parity, mu == 0 ? 1 : 0);
}

template <Precision P, LinkForm form>
QS_INLINE void pack(const PackLinks& a, const Team<double>& team) {
    const Geometry& g = a.links.geometry;
    const int reach = a.links.phases.reach, ghost = team.site - a.out.ghosts;
    team.each([&](const Member& m) QS_LAMBDA {
        const int parity = m.column, mu = m.slice;
        Matrix u = unit_matrix();
        if (team.site < g.sites || (ghost >= 0 && g.partitioned[mu] && ghost < reach * g.face(mu))) {
            u = get(a.links, mu, ghost < 0 ? Point(g, team.site, parity) : ghost_point(g, mu, reach, ghost, parity));
            u.scale(1 / a.scale);
        }
        store_link<P, form>(a.out.view, m, team.site, u);
    });
}

void execute(const PackLinks& a, const Launch& launch) {
    with_any_precision(a.precision, [&]<Precision P>() {
        with_constant<LinkForm::bytes, LinkForm::coarse, LinkForm::su3, LinkForm::u3, LinkForm::full>(
            a.out.form, [&]<LinkForm form>() {
                if constexpr (form == LinkForm::coarse ? complex_bytes(P) == 4
                                                       : (form == LinkForm::bytes) == (P == Precision::rough))
                    for_each<double, pack<P, form>>(a, launch);
            });
    });
}

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::InspectLinks);
QS_EXPORT_KERNEL(qslash::PackLinks);
