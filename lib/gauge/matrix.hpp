// 3 x 3 matrices, and links by coordinates, for kernels.
#pragma once

#include "field/site.hpp"
#include "gauge/gauge_kernels.hpp"
#ifndef __CUDACC__
#include "backend/cpu/transpose.hpp"
#endif

namespace qslash {
inline namespace QS_TARGET {

// Local coordinates, which may lie in the halo, or one step outside an unpartitioned lattice.
template <class Index>
struct PointOf {
    Index x[4];

    QS_INLINE PointOf(const Geometry& g, const Index& site, int parity) {
        const Site<Index> found(g, site, parity);
        QS_UNROLL
        for (int mu = 0; mu < 4; ++mu) x[mu] = found.x[mu];
    }
    QS_INLINE PointOf(Index x0, Index x1, Index x2, Index x3) : x{x0, x1, x2, x3} {}
    QS_INLINE PointOf step(int mu, int n) const {
        return {x[0] + (mu == 0 ? n : 0), x[1] + (mu == 1 ? n : 0), x[2] + (mu == 2 ? n : 0), x[3] + (mu == 3 ? n : 0)};
    }
    // This point or the next along mu, whichever has the parity.
    QS_INLINE PointOf with_parity(int parity, int mu) const {
        return step(mu, (x[0] + x[1] + x[2] + x[3] + parity) & 1);
    }
};
using Point = PointOf<int>;

// Kernels that do little but multiply take a whole SIMD vector of sites at once. On a GPU that is one site.
using Doubles = Native<double>;
using Points = PointOf<Like<int, Doubles>>;
using Matrices = Vector<9, Doubles>;

template <class Index>
QS_INLINE Index site_number(const MatrixView& field, const PointOf<Index>& p) {
    Index number{}, parity{};
    QS_UNROLL
    for (int mu = 3; mu >= 0; --mu) {
        Index x = p.x[mu] + field.halo[mu];
        x += x < 0 ? field.extent[mu] : x >= field.extent[mu] ? -field.extent[mu] : 0;
        number = number * field.extent[mu] + x;
        parity += x;
    }
    return (parity & 1) * field.parity_sites + number / 2;
}

QS_INLINE Complex64* first_element(const MatrixView& field, const Point& p) {
    const int site = site_number(field, p), block = site >> field.block_bits;
    return field.data + (std::int64_t(block) << (3 + field.block_bits)) + site;
}

inline constexpr int element_step = this_target == Target::cuda ? 32 : 1;

QS_INLINE Matrix get(const MatrixView& field, const Point& p) {
    const Complex64* element = first_element(field, p);
    Matrix u;
    QS_UNROLL
    for (int i = 0; i < 9; ++i) u[i] = element[i * element_step];
    return u;
}

QS_INLINE void put(const MatrixView& field, const Point& p, const Matrix& u) {
    Complex64* element = first_element(field, p);
    QS_UNROLL
    for (int i = 0; i < 9; ++i) element[i * element_step] = u[i];
}

#ifndef __CUDACC__
QS_INLINE Matrices get(const MatrixView& field, const Points& p) {
    Matrices u;
    exchange_lanes<false>(u, field.data, site_number(field, p));
    return u;
}

QS_INLINE void put(const MatrixView& field, const Points& p, Matrices u) {
    exchange_lanes<true>(u, field.data, site_number(field, p));
}
#endif

QS_INLINE Complex64 link_phase(const PhasedLinks& links, int mu, const Point& p) {
    const Geometry& g = links.geometry;
    const LinkPhases& phases = links.phases;
    const auto global = [&](int nu) { return (g.origin[nu] + p.x[nu] + g.global[nu]) % g.global[nu]; };
    Complex64 phase{1, 0};
    for (int end = global(mu) + phases.reach; end >= g.global[mu]; end -= g.global[mu])
        phase = phase * phases.boundary[mu];
    if (phases.staggered && mu < 3 && ((p.x[3] + (mu > 0 ? p.x[0] : 0) + (mu > 1 ? p.x[1] : 0)) & 1) != 0)
        phase = -phase;
    if (phases.open && (global(3) == 0 || global(3) >= g.global[3] - (mu == 3 ? 2 : 1))) phase = {};
    return phase;
}

QS_INLINE Matrix unit_matrix() { return {{{1, 0}, {}, {}, {}, {1, 0}, {}, {}, {}, {1, 0}}}; }

template <class Real>
QS_INLINE Vector<9, Real> adjoint(const Vector<9, Real>& a) {
    Vector<9, Real> b;
    QS_UNROLL
    for (int i = 0; i < 9; ++i) b[i] = conj(a[i % 3 * 3 + i / 3]);
    return b;
}

template <class Real>
QS_INLINE Vector<9, Real> operator*(const Vector<9, Real>& a, const Vector<9, Real>& b) {
    Vector<9, Real> c;
    QS_UNROLL
    for (int i = 0; i < 9; ++i) {
        c[i] = a[i / 3 * 3] * b[i % 3];
        c[i].add(a[i / 3 * 3 + 1], b[3 + i % 3]);
        c[i].add(a[i / 3 * 3 + 2], b[6 + i % 3]);
    }
    return c;
}

QS_INLINE Matrix get(const PhasedLinks& links, int mu, const Point& p) {
    Matrix u = get(links.gauge.link[mu], p);
    u.scale(link_phase(links, mu, p));
    if (links.rotation.data == nullptr) return u;
    return get(links.rotation, p) * u * adjoint(get(links.rotation, p.step(mu, 1)));
}

// The two paths from p to p + mu that step forwards and backwards along nu.
template <class Index>
QS_INLINE auto staples(const MatrixView& middle, const MatrixView& sides, const PointOf<Index>& p, int mu, int nu) {
    const auto below = p.step(nu, -1);
    auto sum = get(sides, p) * get(middle, p.step(nu, 1)) * adjoint(get(sides, p.step(mu, 1)));
    sum.add(splat<Like<double, Index>>(1),
            adjoint(get(sides, below)) * get(middle, below) * get(sides, below.step(mu, 1)));
    return sum;
}

QS_INLINE double distance(Matrix a, const Matrix& b) {
    a.add(-1.0, b);
    return sqrt(norm2(a));
}

QS_INLINE Vector<3, double> row(const Matrix& u, int i) { return {{u[3 * i], u[3 * i + 1], u[3 * i + 2]}}; }

QS_INLINE void set_row(Matrix& u, int i, const Vector<3, double>& v) {
    QS_UNROLL
    for (int j = 0; j < 3; ++j) u[3 * i + j] = v[j];
}

// The matrix in SU(3) that Gram-Schmidt makes of the first two rows.
QS_INLINE Matrix special_unitary(Matrix u) {
    auto a = row(u, 0), b = row(u, 1);
    a.scale(1 / sqrt(norm2(a)));
    b.add(-dot(a, b), a);
    b.scale(1 / sqrt(norm2(b)));
    set_row(u, 0, a);
    set_row(u, 1, b);
    set_row(u, 2, third_row(u));
    return u;
}

// Runs body(args, point, team, parity) on each local site or, for Doubles, on each vector of them.
template <auto body, class Real, class Args>
QS_INLINE void at_point(const Args& a, const Team<Real>& team) {
    team.each([&](const Member& m) QS_LAMBDA { body(a, PointOf(a.geometry, team.sites(), m.column), team, m.column); });
}
template <auto body, class Real = double, class Args>
void for_each_point(const Args& a, const Launch& launch) {
    for_each<Real, at_point<body, Real, Args>>(a, launch);
}

} // namespace QS_TARGET
} // namespace qslash
