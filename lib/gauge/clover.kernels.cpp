// The clover term and its inverse.
#include "field/codec.hpp"
#include "field/spin.hpp"
#include "gauge/matrix.hpp"

namespace qslash {
inline namespace QS_TARGET {

// (Q - Q^dagger) / 8, where Q is the sum of the four plaquettes at p in the plane.
QS_INLINE Matrices field_strength(const MatrixView* links, const Points& p, int mu, int nu) {
    Matrices q{};
    // Each leaf is the last one turned by a right angle, so its legs follow the cycle mu, nu, -mu, -nu.
    for (int leaf = 0; leaf < 4; ++leaf) {
        Points at = p;
        const auto walk = [&](int leg) QS_LAMBDA {
            const int direction = leg % 2 == 0 ? mu : nu;
            const bool forwards = leg % 4 < 2;
            const Points from = at;
            at = at.step(direction, forwards ? 1 : -1);
            const Matrices u = get(links[direction], forwards ? from : at);
            return forwards ? u : adjoint(u);
        };
        Matrices loop = walk(leaf);
        for (int leg = 1; leg < 4; ++leg) loop = loop * walk(leaf + leg);
        q.add(splat<Doubles>(0.125), loop);
    }
    q.add(splat<Doubles>(-1), adjoint(q));
    return q;
}

QS_INLINE void build_clover(const BuildClover& a, const Points& p, const Team<Doubles>& team, int parity) {
    const auto t = a.geometry.origin[3] + p.x[3];
    const auto from_an_end = [&](int slices) QS_LAMBDA {
        return (t == (a.open ? slices : -1)) | (t == (a.open ? a.geometry.global[3] - 1 - slices : -1));
    };
    // The field vanishes on the end slices of open boundaries; 1 there keeps the term invertible.
    const auto outside = from_an_end(0);
    const Doubles inside = a.diagonal + select(from_an_end(1), splat<Doubles>(a.cf - 1), Doubles{});
    const Doubles diagonal = select(outside, splat<Doubles>(1), inside);
    Hermitian<Doubles> blocks[2] = {};
    for (auto& block : blocks)
        for (int i = 0; i < 6; ++i) diagonal_entry(block, i) = diagonal;
    for (int nu = 1; nu < 4 && !all(outside); ++nu)
        for (int mu = 0; mu < nu; ++mu) {
            const double weight = -0.5 * (nu == 3 ? a.csw_temporal : a.csw_spatial);
            if (weight == 0) continue;
            const Matrices f = field_strength(a.gauge.link, p, mu, nu);
            for (int spin = 0; spin < 4; ++spin) {
                const GammaEntry first = gamma(mu, spin), second = gamma(nu, first.column);
                for (int k = 0; k < 9; ++k) {
                    const int i = 3 * (spin % 2) + k / 3, j = 3 * (second.column % 2) + k % 3;
                    Complex<Doubles> entry{};
                    entry.add_turned(select(outside, Doubles{}, splat<Doubles>(weight)), first.power + second.power,
                                     f[k]);
                    if (i == j) diagonal_entry(blocks[spin / 2], i) += entry.re;
                    if (i > j) lower_entry(blocks[spin / 2], i, j).add(splat<Doubles>(1), entry);
                }
            }
        }
    for (int chirality = 0; chirality < 2; ++chirality)
        store<Precision::fp64>(a.out[parity], {0, chirality}, team.site, blocks[chirality]);
}
void execute(const BuildClover& a, const Launch& launch) { for_each_point<build_clover, Doubles>(a, launch); }

// Inverts in place, by Gauss-Jordan elimination with pivoting, since the term need not be positive. Returns log |det|,
// or NaN if a pivot is lost in the rounding of entries of this size.
QS_INLINE double invert(Complex64 (&m)[6][6], double size) {
    int pivots[6];
    double log_det = 0;
    const auto exchange = [](Complex64& a, Complex64& b) QS_LAMBDA {
        const Complex64 kept = a;
        a = b;
        b = kept;
    };
    for (int k = 0; k < 6; ++k) {
        pivots[k] = k;
        for (int i = k + 1; i < 6; ++i)
            if (norm2(m[i][k]) > norm2(m[pivots[k]][k])) pivots[k] = i;
        for (int j = 0; j < 6; ++j) exchange(m[k][j], m[pivots[k]][j]);
        if (!(norm2(m[k][k]) > 1e-26 * size * size)) return NAN;
        log_det += 0.5 * log(norm2(m[k][k]));
        const Complex64 inverse = Complex64{1, 0} / m[k][k];
        m[k][k] = {1, 0};
        for (int j = 0; j < 6; ++j) m[k][j] = inverse * m[k][j];
        for (int i = 0; i < 6; ++i) {
            if (i == k) continue;
            const Complex64 factor = -m[i][k];
            m[i][k] = {};
            for (int j = 0; j < 6; ++j) m[i][j].add(factor, m[k][j]);
        }
    }
    for (int k = 5; k >= 0; --k)
        for (auto& line : m) exchange(line[k], line[pivots[k]]);
    return log_det;
}

QS_INLINE void invert_clover(const InvertClover& a, const Point&, const Team<double>& team, int parity) {
    for (int chirality = 0; chirality < 2; ++chirality) {
        Hermitian<double> h = load<Precision::fp64, 18, double>(a.in[parity], {0, chirality}, team.site);
        Complex64 m[6][6];
        for (int i = 0; i < 6; ++i)
            for (int j = 0; j < 6; ++j) {
                m[i][j] = a.squared ? Complex64{i == j ? a.shift : 0, 0} : entry(h, i, j);
                for (int k = 0; k < 6 && a.squared; ++k) m[i][j].add(entry(h, i, k), entry(h, k, j));
            }
        const double log_det = invert(m, 1 + (a.squared ? norm2(h) : sqrt(norm2(h))));
        if (0 * log_det != 0) raise_to(a.singular, 1);
        team.accumulate(a.sums, {parity}, 0, log_det);
        for (int i = 0; i < 6; ++i) {
            diagonal_entry(h, i) = m[i][i].re;
            for (int j = 0; j < i; ++j) lower_entry(h, i, j) = m[i][j];
        }
        store<Precision::fp64>(a.out[parity], {0, chirality}, team.site, h);
    }
}
void execute(const InvertClover& a, const Launch& launch) { for_each_point<invert_clover>(a, launch); }

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::BuildClover);
QS_EXPORT_KERNEL(qslash::InvertClover);
