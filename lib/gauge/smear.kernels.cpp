// The steps that fat and long links are made of.
#include "gauge/matrix.hpp"

namespace qslash {
inline namespace QS_TARGET {

QS_INLINE void add_staples(const Staples& a, const Points& p, const Team<Doubles>&, int) {
    Matrices sum = staples(a.middle, a.sides, p, a.mu, a.nu);
    sum.scale(splat<Doubles>(a.weight));
    for (const auto& term : a.terms)
        if (term.weight != 0) sum.add(splat<Doubles>(term.weight), get(term.field, p));
    for (int side = 0; side < 2 && a.retraced != 0; ++side) {
        const auto out_and_back = [&](const Points& from) QS_LAMBDA {
            const Matrices u = get(a.sides, from.step(a.nu, -side));
            return side == 0 ? u * adjoint(u) : adjoint(u) * u;
        };
        sum.add(splat<Doubles>(a.retraced), out_and_back(p) * get(a.straight, p) * out_and_back(p.step(a.mu, 1)));
    }
    put(a.out, p, sum);
}
void execute(const Staples& a, const Launch& launch) { for_each_point<add_staples, Doubles>(a, launch); }

QS_INLINE void lengthen(const Lengthen& a, const Points& p, const Team<Doubles>&, int) {
    Matrices product = get(a.first, p) * get(a.second, p.step(a.mu, 1));
    product.scale(splat<Doubles>(a.weight));
    put(a.out, p, product);
}
void execute(const Lengthen& a, const Launch& launch) { for_each_point<lengthen, Doubles>(a, launch); }

// Mixes rows i and j of v until they are orthogonal, and the same rows of `left` alike. False if they were already.
QS_INLINE bool jacobi_rotation(Matrix& v, Matrix& left, int i, int j) {
    const double a = norm2(row(v, i)), b = norm2(row(v, j));
    const Complex64 overlap = dot(row(v, i), row(v, j));
    if (norm2(overlap) <= 1e-31 * a * b + 1e-290) return false;
    const double size = sqrt(norm2(overlap)), zeta = (b - a) / (2 * size);
    const double t = copysign(1.0, zeta) / (fabs(zeta) + sqrt(1 + zeta * zeta)), c = 1 / sqrt(1 + t * t);
    const Complex64 s = (c * t / size) * overlap;
    const auto mix = [&](Matrix& m) QS_LAMBDA {
        QS_UNROLL
        for (int k = 0; k < 3; ++k) {
            const Complex64 first = m[3 * i + k], second = m[3 * j + k];
            m[3 * i + k] = c * first - conj(s) * second;
            m[3 * j + k] = c * second + s * first;
        }
    };
    mix(v);
    mix(left);
    return true;
}

QS_INLINE void put_longer_row_first(Matrix& v, Matrix& left, int i, int j) {
    if (norm2(row(v, i)) >= norm2(row(v, j))) return;
    const auto v_i = row(v, i), left_i = row(left, i);
    set_row(v, i, row(v, j));
    set_row(left, i, row(left, j));
    set_row(v, j, v_i);
    set_row(left, j, left_i);
}

// By the singular value decomposition left V = Sigma right, which never squares V, and gives a unitary
// left^dagger right even when V is singular.
QS_INLINE void project_unitary(const ProjectUnitary& a, const Point& p, const Team<double>&, int) {
    Matrix v = get(a.field, p), left = unit_matrix();
    for (int sweep = 0, rotations = 1; sweep < 30 && rotations > 0; ++sweep) {
        rotations = jacobi_rotation(v, left, 0, 1);
        rotations += jacobi_rotation(v, left, 0, 2);
        rotations += jacobi_rotation(v, left, 1, 2);
    }
    put_longer_row_first(v, left, 0, 1);
    put_longer_row_first(v, left, 1, 2);
    put_longer_row_first(v, left, 0, 1);

    // Rows that vanish get any direction that is left.
    constexpr double tiny = 1e-120;
    if (norm2(row(v, 0)) < tiny) v[0].re = 1;
    if (norm2(row(v, 1)) < tiny) (norm2(v[0]) < norm2(v[1]) ? v[3] : v[4]).re = 1;
    Matrix right = special_unitary(v);
    const Complex64 phase = dot(row(right, 2), row(v, 2));
    if (norm2(phase) > tiny)
        for (int k = 6; k < 9; ++k) right[k] = (1 / sqrt(norm2(phase))) * phase * right[k];
    put(a.field, p, adjoint(left) * right);
}
void execute(const ProjectUnitary& a, const Launch& launch) { for_each_point<project_unitary>(a, launch); }

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::Staples);
QS_EXPORT_KERNEL(qslash::Lengthen);
QS_EXPORT_KERNEL(qslash::ProjectUnitary);
