// Spin projection: 1 + sign gamma_mu has rank 2, so a leg moves and multiplies only its upper two spins. A staggered
// field has no spin, and passes as it is.
#pragma once

#include "field/codec.hpp"
#include "field/spin.hpp"

namespace qslash {
inline namespace QS_TARGET {

template <int N>
inline constexpr int projected = N == 12 ? 6 : 3;

template <int mu, class Real>
QS_INLINE Vector<6, Real> project(const Real& sign, const Vector<12, Real>& psi) {
    Vector<6, Real> half;
    QS_UNROLL
    for (int i = 0; i < 6; ++i) {
        const GammaEntry g = i < 3 ? gamma(mu, 0) : gamma(mu, 1);
        half[i] = psi[i];
        half[i].add_turned(sign, g.power, psi[3 * g.column + i % 3]);
    }
    return half;
}

template <int mu, class Real>
QS_INLINE Vector<3, Real> project(const Real&, const Vector<3, Real>& chi) {
    return chi;
}

// Without the site's scale.
template <int mu, Precision P, int N, class Real>
QS_INLINE Vector<projected<N>, Real> project(const Real& sign, const Record<P, N, true, Real>& record) {
#ifdef __CUDACC__
    // Projecting the 16-bit codes as integers, inside the mantissa of the float 384, leaves half as many to convert.
    if constexpr (P == Precision::half && N == 12) {
        Vector<6, float> half;
        QS_UNROLL
        for (int i = 0; i < 6; ++i) {
            const GammaEntry g = i < 3 ? gamma(mu, 0) : gamma(mu, 1);
            const unsigned upper = record.words[i], lower = record.words[3 * g.column + i % 3];
            const auto sum = [&](unsigned bits, int power) { // with the real part of i^power lower
                const float weight = power % 4 == 0 || power % 4 == 3 ? sign : -sign;
                bits = power % 2 == 0 ? add_half<false>(bits, weight < 0 ? -1 : 1, lower)
                                      : add_half<true>(bits, weight < 0 ? -1 : 1, lower);
                return bits_as<float>(bits) - (385 + weight);
            };
            half[i] = {sum(with_top<false>(upper, 0x43c00000), g.power),
                       sum(with_top<true>(upper, 0x43c00000), g.power + 3)};
        }
        return half;
    }
#endif
    return project<mu>(sign, record.unpack());
}

// sum += weight times the spinor whose projection has the components half(i).
template <int mu, class Real, class Half>
QS_INLINE void add_expanded(Vector<12, Real>& sum, const Real& sign, const Real& weight, const Half& half) {
    const Real signed_weight = sign * weight;
    QS_UNROLL
    for (int i = 0; i < 6; ++i) {
        const GammaEntry g = i < 3 ? gamma(mu, 0) : gamma(mu, 1);
        const Complex<Real> z = half(i);
        sum[i].add(weight, z);
        sum[3 * g.column + i % 3].add_turned(signed_weight, 4 - g.power, z);
    }
}

// The sign of gamma_mu on a leg, given that of the whole hop.
template <class Real>
QS_INLINE Real leg_sign(const Number& hop_sign, bool forward) {
    return forward ? -splat<Real>(hop_sign) : splat<Real>(hop_sign);
}

} // namespace QS_TARGET
} // namespace qslash
