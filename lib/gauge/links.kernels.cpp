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
    double* flat = a.flat + std::int64_t(team.site) * a.count * 18;
    for (int mu = a.first_mu; mu < a.first_mu + a.count; ++mu, flat += 18) {
        Matrix u;
        if (a.not_finite == nullptr) {
            u = get(a.links, mu, p);
            for (int i = 0; i < 9; ++i) flat[2 * i] = u[i].re, flat[2 * i + 1] = u[i].im;
        } else {
            for (int i = 0; i < 9; ++i) u[i] = {flat[2 * i], flat[2 * i + 1]};
            if (0 * norm2(u) != 0) raise_to(a.not_finite, 1);
            put(a.links.gauge.link[mu], p, u);
        }
    }
}
void execute(const CopyBox& a, const Launch& launch) { for_each<double, copy_box>(a, launch); }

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
    double sum = 0;
    for (int mu = 0; mu < 4; ++mu)
        for (int nu = 0; nu < mu; ++nu)
            sum += dot(get(u[nu], p) * get(u[mu], p.step(nu, 1)), get(u[mu], p) * get(u[nu], p.step(mu, 1))).re;
    team.accumulate(a.sums, {}, 0, sum);
}
void execute(const Plaquette& a, const Launch& launch) { for_each_point<plaquette>(a, launch); }

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::CopyBox);
QS_EXPORT_KERNEL(qslash::FillLinks);
QS_EXPORT_KERNEL(qslash::Plaquette);
