// The Wilson leg of leg.hpp in 16-bit integers, for a CPU. Links and spinors stay as they are stored until after their
// product, which takes a third fewer instructions than unpacking them.
#pragma once

#include "backend/cpu/pairs.hpp"
#include "dslash/leg.hpp"

namespace qslash {
inline namespace QS_TARGET {

template <Precision P, LinkForm form>
inline constexpr bool in_integers =
    (P == Precision::half && multiplies_pairs) && (form == LinkForm::su3 || form == LinkForm::full);

struct __attribute__((may_alias)) IntegerLink {
    Pairs u[9];
};

// A projected spinor.
struct IntegerHalf {
    Pairs v[6];
    Native<float> scale;
};

// No row or column of a stored link is longer than 1, so its six reals add up to at most sqrt(6) in size. So a product
// fits 32 bits if the numbers of a projected spinor keep below this fraction of 2^15.
inline constexpr int headroom = 26700;

template <LinkForm form, class Where>
QS_INLINE IntegerLink load_integer_link(const View& view, const Where& where) {
    Record<Precision::half, int(form), false, Native<float>> record;
    record.read(view, {}, where);
    IntegerLink link;
    Pairs* u = link.u;
    QS_UNROLL
    for (int i = 0; i < int(form); ++i) u[i] = record.words[i];
    if constexpr (form == LinkForm::full) return link;
    // A product of two codes, times 2 link_scale, has its own code in its high half.
    static_assert(link_scale == 1 + 0x1p-12F);
    const auto code = [](const Native<int>& product)
                          QS_LAMBDA { return Pairs(2 * product + (product >> 11)) + 0x8000; };
    QS_UNROLL
    for (int i = 0; i < 3; ++i) { // third_row
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        const Pairs re = code(real_dot(u[j], conjugated(u[3 + k])) - real_dot(u[k], conjugated(u[3 + j])));
        const Pairs im = code(real_dot(u[k], swapped(u[3 + j])) - real_dot(u[j], swapped(u[3 + k])));
        u[6 + i] = (re & 0xffff0000) | im >> 16;
    }
    return link;
}

// A neighbour, or a ghost, which has been projected already.
template <int mu, int N>
QS_INLINE IntegerHalf project_integers(int sign, const Record<Precision::half, N, true, Native<float>>& psi) {
    constexpr int f = N == 12 ? headroom / 2 : headroom;
    IntegerHalf half;
    QS_UNROLL
    for (int i = 0; i < 6; ++i) {
        half.v[i] = rescaled(psi.words[i], pair_of(f, f));
        if constexpr (N == 12) {
            const GammaEntry g = i < 3 ? gamma(mu, 0) : gamma(mu, 1);
            const Pairs lower = psi.words[3 * g.column + i % 3];
            const int s = g.power < 2 ? sign * f : -sign * f;
            half.v[i] = add_pairs(half.v[i], g.power % 2 == 0 ? rescaled(lower, pair_of(s, s))
                                                              : rescaled(swapped(lower), pair_of(-s, s)));
        }
    }
    half.scale = psi.scale() * (0x1p15F / f);
    return half;
}

// For links of floats, the same without rounding. Only the sums are converted.
template <int mu>
QS_INLINE Scaled<6, Native<float>> project_exactly(int sign,
                                                   const Record<Precision::half, 12, true, Native<float>>& psi) {
    Vector<6, Native<float>> half;
    QS_UNROLL
    for (int i = 0; i < 6; ++i) {
        const GammaEntry g = i < 3 ? gamma(mu, 0) : gamma(mu, 1);
        const auto sum = [&](unsigned of_upper, unsigned of_lower) QS_LAMBDA {
            return convert<float>(add_real_dot(real_dot(psi.words[i], of_upper + Pairs{}),
                                               psi.words[3 * g.column + i % 3], of_lower + Pairs{}));
        };
        const int s = g.power < 2 ? sign : -sign;
        half[i] = {sum(pair_of(1, 0), g.power % 2 == 0 ? pair_of(s, 0) : pair_of(0, -s)),
                   sum(pair_of(0, 1), g.power % 2 == 0 ? pair_of(0, s) : pair_of(s, 0))};
    }
    return {half, psi.scale() * 0x1p16F};
}

template <int mu, bool forward, bool identity, class Real>
QS_INLINE void add_leg_term(Vector<12, Real>& sum, const IntegerLink& link, const Real& sign, const Real& weight,
                            const IntegerHalf& half) {
    add_expanded<mu>(sum, sign, weight * half.scale * (identity ? 1 : 2 * link_scale), [&](int i) QS_LAMBDA {
        if (identity) return FixedPoint::decode<Real>(half.v[i], 1);
        const int colour = i % 3, spin = i - colour;
        const auto entry = [&](int k) QS_LAMBDA { return link.u[forward ? 3 * colour + k : 3 * k + colour]; };
        const auto part = [&](const auto& turn) QS_LAMBDA {
            const Pairs* z = half.v + spin;
            const Native<int> first = real_dot(turn(z[0]), entry(0));
            return convert<float>(add_real_dot(add_real_dot(first, turn(z[1]), entry(1)), turn(z[2]), entry(2)));
        };
        return Complex<Real>{
            part([](const Pairs& z) QS_LAMBDA { return forward ? conjugated(z) : z; }),
            part([](const Pairs& z) QS_LAMBDA { return forward ? swapped(z) : conjugated(swapped(z)); })};
    });
}

} // namespace QS_TARGET
} // namespace qslash
