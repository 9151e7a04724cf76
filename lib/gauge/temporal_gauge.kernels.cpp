// Finds the transformation to temporal gauge, and applies it.
#include "field/spin.hpp"
#include "gauge/link_codec.hpp"
#include "gauge/matrix.hpp"

namespace qslash {
inline namespace QS_TARGET {

QS_INLINE void fix(const FixTemporalGauge& a, const Team<double>& team) {
    const Geometry& geometry = a.geometry;
    team.each([&](const Member& m) QS_LAMBDA {
        Point p(geometry, team.site, m.column);
        Matrix g = unit_matrix();
        for (int t = 0; t < geometry.extent[3]; ++t, p = p.step(3, 1)) {
            put(a.g, p, g);
            Record<Precision::single, 6, false, double> rows;
            rows.set(g);
            rows.write(a.rows[(m.column + t) % 2], {}, team.site + t * geometry.face(3));
            // Whatever the links are, g stays in SU(3).
            const Matrix next = g * get(a.time_links, p), unitary = special_unitary(next);
            if (distance(next, unitary) < 1e-3) g = unitary;
        }
    });
}
void execute(const FixTemporalGauge& a, const Launch& launch) { for_each<double, fix>(a, launch); }

template <class Real>
QS_INLINE Vector<9, Real> load_rotation(const View& rows, int site) {
    return load_link<Precision::single, LinkForm::su3, Real>(rows, 0, 0, site);
}

template <bool adjoint, bool add, class Real>
QS_INLINE void rotate_field(const RotateField& a, const Team<Real>& team) {
    const auto g = load_rotation<Real>(a.rows, team.site);
    team.each([&](const Member& m) QS_LAMBDA {
        constexpr Precision in = add ? Precision::single : Precision::fp64;
        auto psi = transport<adjoint>(g, load<in, 12, Real>(a.in, m, team.site));
        if constexpr (add) psi.add(splat<Real>(1), load<Precision::fp64, 12, Real>(a.out, m, team.site));
        store<Precision::fp64>(a.out, m, team.site, psi);
    });
}
void execute(const RotateField& a, const Launch& launch) {
    using Real = Native<double>;
    if (a.add) return for_each<Real, rotate_field<true, true, Real>>(a, launch);
    with_constant<false, true>(a.adjoint,
                               [&]<bool adjoint>() { for_each<Real, rotate_field<adjoint, false, Real>>(a, launch); });
}

// A chirality has 2 x 2 blocks of colour, and each is rotated on its own.
QS_INLINE void rotate_clover(const RotateClover& a, const Team<double>& team) {
    const Matrix g = load_rotation<double>(a.rows, team.site);
    team.each([&](const Member& m) QS_LAMBDA {
        Hermitian<double> h = load<Precision::fp64, 18, double>(a.in, m, team.site);
        QS_UNROLL
        for (int block = 0; block < 3; ++block) {
            const int top = block == 0 ? 0 : 3, left = block == 2 ? 3 : 0;
            Matrix c;
            QS_UNROLL
            for (int k = 0; k < 9; ++k) c[k] = entry(h, top + k / 3, left + k % 3);
            c = g * c * adjoint(g);
            QS_UNROLL
            for (int k = 0; k < 9; ++k) {
                const int i = top + k / 3, j = left + k % 3;
                if (i == j) diagonal_entry(h, i) = c[k].re;
                if (i > j) lower_entry(h, i, j) = c[k];
            }
        }
        store<Precision::half>(a.out, m, team.site, h);
    });
}
void execute(const RotateClover& a, const Launch& launch) { for_each<double, rotate_clover>(a, launch); }

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::FixTemporalGauge);
QS_EXPORT_KERNEL(qslash::RotateField);
QS_EXPORT_KERNEL(qslash::RotateClover);
