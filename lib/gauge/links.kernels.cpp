// Filling, copying and measuring links.
#include "gauge/matrix.hpp"

namespace qslash {
inline namespace QS_TARGET {

QS_INLINE void copy_box(const CopyBox& a, const Team<double>& team) {
    Point p(0, 0, 0, 0);
    int rest = team.site;
    QS_UNROLL
    for (int mu = 0; mu < 4; ++mu) {
        p.x[mu] = a.corner[mu] + rest % a.extent[mu];
        rest /= a.extent[mu];
    }
    Matrix* flat = a.flat + std::int64_t(team.site) * a.count;
    for (int mu = a.first_mu; mu < a.first_mu + a.count; ++mu, ++flat) {
        if (a.to_flat)
            *flat = get(a.gauge.link[mu], p);
        else
            put(a.gauge.link[mu], p, *flat);
    }
}
void execute(const CopyBox& a, const Launch& launch) { for_each<double, copy_box>(a, launch); }

QS_INLINE Point host_point(const HostSites& sites, const Geometry& g, int number) {
    const int parity = number >= sites.first[1] && number < sites.first[1] + g.sites ? 1 : 0;
    if (sites.split) number = 2 * (number - sites.first[parity]);
    Point p(0, 0, 0, 0);
    QS_UNROLL
    for (int mu = 0; mu < 4; ++mu) p.x[mu] = number / sites.stride[mu] % g.extent[mu];
    return sites.split ? p.with_parity(parity, sites.fastest) : p;
}

template <class Host>
QS_INLINE void transfer_links(const TransferLinks& a, const Team<double>& team) {
    const Point p = host_point(a.sites, a.links.geometry, a.first_site + team.site);
    for (int k = 0; k < a.count; ++k) {
        const int mu = a.directions[k];
        Host* flat = reinterpret_cast<Host*>(a.flat + team.site * a.site_bytes) + 18 * k;
        const auto number = [&](int i, int part)
                                QS_LAMBDA -> Host& { return flat[2 * (a.transposed ? i % 3 * 3 + i / 3 : i) + part]; };
        Matrix u;
        if (a.not_finite == nullptr) {
            u = get(a.links, mu, p);
            QS_UNROLL
            for (int i = 0; i < 9; ++i) number(i, 0) = Host(u[i].re), number(i, 1) = Host(u[i].im);
        } else {
            QS_UNROLL
            for (int i = 0; i < 9; ++i) u[i] = {number(i, 0), number(i, 1)};
            if (0 * norm2(u) != 0) raise_to(a.not_finite, 1);
            u.scale(Complex64{1, 0} / link_phase(a.links, mu, p));
            put(a.links.gauge.link[mu], p, u);
        }
    }
}
void execute(const TransferLinks& a, const Launch& launch) {
    if (a.single) return for_each<double, transfer_links<float>>(a, launch);
    for_each<double, transfer_links<double>>(a, launch);
}

QS_INLINE void fill_links(const FillLinks& a, const Point& p, const Team<double>&, int) {
    for (int mu = 0; mu < 4; ++mu) {
        Matrix u = unit_matrix();
        if (!a.unit) {
            for (int i = 0; i < 6; ++i) u[i] = formula(a.seed, 6 * (4 * global_index(a.geometry, p.x) + mu) + i);
            u[0].re += 2;
            u[4].re += 2;
            u = special_unitary(u);
        }
        put(a.gauge.link[mu], p, u);
    }
}
void execute(const FillLinks& a, const Launch& launch) { for_each_point<fill_links>(a, launch); }

QS_INLINE void plaquette(const Plaquette& a, const Point& p, const Team<double>& team, int) {
    const MatrixView* u = a.gauge.link;
    double spatial = 0, temporal = 0;
    for (int mu = 0; mu < 4; ++mu)
        for (int nu = 0; nu < mu; ++nu)
            (mu < 3 ? spatial : temporal) +=
                dot(get(u[nu], p) * get(u[mu], p.step(nu, 1)), get(u[mu], p) * get(u[nu], p.step(mu, 1))).re;
    team.accumulate(a.sums, {}, 0, spatial);
    team.accumulate(a.sums, {}, 1, temporal);
}
void execute(const Plaquette& a, const Launch& launch) { for_each_point<plaquette>(a, launch); }

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::CopyBox);
QS_EXPORT_KERNEL(qslash::TransferLinks);
QS_EXPORT_KERNEL(qslash::FillLinks);
QS_EXPORT_KERNEL(qslash::Plaquette);
