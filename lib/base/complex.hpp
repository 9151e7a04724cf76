// Complex numbers and short vectors over any real type: a scalar, or a SIMD vector with one site in each lane.
#pragma once

#include "base/inline.hpp"

namespace qslash {

// a b + c. GPU kernels fuse only where they are told to, so that all their variants round alike.
template <class Real>
QS_FN Real fused(const Real& a, const Real& b, const Real& c) {
#ifdef __CUDA_ARCH__
    return fma(a, b, c);
#else
    return a * b + c;
#endif
}

template <class Real>
struct alignas(sizeof(Real) <= 8 ? 2 * sizeof(Real) : alignof(Real)) Complex {
    Real re, im;

    friend QS_FN Real real(const Complex& a) { return a.re; }
    friend QS_FN Real imag(const Complex& a) { return a.im; }
    friend QS_FN Complex operator+(const Complex& a, const Complex& b) { return {a.re + b.re, a.im + b.im}; }
    friend QS_FN Complex operator-(const Complex& a, const Complex& b) { return {a.re - b.re, a.im - b.im}; }
    friend QS_FN Complex operator-(const Complex& a) { return {-a.re, -a.im}; }
    friend QS_FN Complex operator*(const Real& a, const Complex& b) { return {a * b.re, a * b.im}; }
    friend QS_FN Complex operator*(const Complex& a, const Complex& b) {
        return {fused(-a.im, b.im, a.re * b.re), fused(a.im, b.re, a.re * b.im)};
    }
    friend QS_FN Complex operator/(const Complex& a, const Complex& b) { return (1 / norm2(b)) * (a * conj(b)); }
    friend QS_FN Complex conj(const Complex& a) { return {a.re, -a.im}; }
    friend QS_FN Real norm2(const Complex& a) { return fused(a.im, a.im, a.re * a.re); }

    // this += a b.
    QS_FN void add(const Real& a, const Complex& b) {
        re = fused(a, b.re, re);
        im = fused(a, b.im, im);
    }
    QS_FN void add(const Complex& a, const Complex& b) {
        add(a.re, b);
        re = fused(-a.im, b.im, re);
        im = fused(a.im, b.re, im);
    }
    template <class Factor>
    QS_FN void scale(const Factor& a) {
        *this = a * *this;
    }
    // this += a i^power b.
    QS_FN void add_turned(const Real& a, int power, const Complex& b) {
        add(power % 4 < 2 ? a : -a, power % 2 == 0 ? b : Complex{-b.im, b.re});
    }
};

using Complex64 = Complex<double>;

QS_FN bool operator==(const Complex64& a, const Complex64& b) { return a.re == b.re && a.im == b.im; }

// A spinor (12), a half spinor (6), a colour vector (3), a link by rows (9) or a packed clover block (18).
template <int N, class Real>
struct Vector {
    Complex<Real> c[N];

    QS_FN Complex<Real>& operator[](int i) { return c[i]; }
    QS_FN const Complex<Real>& operator[](int i) const { return c[i]; }

    template <class Factor>
    QS_FN void add(const Factor& a, const Vector& b) {
        QS_UNROLL
        for (int i = 0; i < N; ++i) c[i].add(a, b[i]);
    }
    template <class Factor>
    QS_FN void scale(const Factor& a) {
        QS_UNROLL
        for (int i = 0; i < N; ++i) c[i] = a * c[i];
    }
};

// Conjugates a.
template <int N, class Real>
QS_FN Complex<Real> dot(const Vector<N, Real>& a, const Vector<N, Real>& b) {
    Complex<Real> sum = conj(a[0]) * b[0];
    QS_UNROLL
    for (int i = 1; i < N; ++i) sum.add(conj(a[i]), b[i]);
    return sum;
}

template <int N, class Real>
QS_FN Real norm2(const Vector<N, Real>& a) {
    Complex<Real> sum{};
    QS_UNROLL
    for (int i = 0; i < N; ++i) {
        sum.re = fused(a[i].re, a[i].re, sum.re);
        sum.im = fused(a[i].im, a[i].im, sum.im);
    }
    return sum.re + sum.im;
}

// conj(row 0 x row 1), which is row 2 of a matrix in SU(3).
template <int N, class Real>
QS_FN Vector<3, Real> third_row(const Vector<N, Real>& u) {
    Vector<3, Real> row;
    QS_UNROLL
    for (int i = 0; i < 3; ++i) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        Complex<Real> minor = u[j] * u[3 + k];
        minor.add(-u[k], u[3 + j]);
        row[i] = conj(minor);
    }
    return row;
}

} // namespace qslash
