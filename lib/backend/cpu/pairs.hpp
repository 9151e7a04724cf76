// Arithmetic on the words of FixedPoint as they are stored. AVX2 and AVX-512 multiply both halves of a word at once.
#pragma once

#include "backend/kernel.hpp"

namespace qslash {
inline namespace QS_TARGET {

// A complex number in each lane: 16 bits of real part above 16 of imaginary part.
using Pairs = Native<unsigned>;

inline constexpr bool multiplies_pairs = this_target != Target::portable;

constexpr unsigned pair_of(int re, int im) { return unsigned(re) << 16 | (unsigned(im) & 0xffff); }

QS_INLINE Pairs swapped(const Pairs& z) { return z << 16 | z >> 16; }
QS_INLINE Pairs add_pairs(const Pairs& a, const Pairs& b) {
    return Pairs(Native<std::uint16_t>(a) + Native<std::uint16_t>(b));
}
QS_INLINE Pairs conjugated(const Pairs& z) {
#ifdef __AVX512F__
    return Pairs(_mm512_mask_sub_epi16(__m512i(z), 0x55555555, __m512i{}, __m512i(z)));
#else
    return Pairs(Native<std::uint16_t>(z) * Native<std::uint16_t>(pair_of(1, -1) + Pairs{}));
#endif
}

#ifdef __AVX2__
// Each part times that of the factors, over 2^15, to the nearest integer.
QS_INLINE Pairs rescaled(const Pairs& z, unsigned factors) {
#ifdef __AVX512F__
    return Pairs(_mm512_mulhrs_epi16(__m512i(z), __m512i(factors + Pairs{})));
#else
    return Pairs(_mm256_mulhrs_epi16(__m256i(z), __m256i(factors + Pairs{})));
#endif
}

// a.re b.re + a.im b.im.
QS_INLINE Native<int> real_dot(const Pairs& a, const Pairs& b) {
#ifdef __AVX512F__
    return Native<int>(_mm512_madd_epi16(__m512i(a), __m512i(b)));
#else
    return Native<int>(_mm256_madd_epi16(__m256i(a), __m256i(b)));
#endif
}
#else
Pairs rescaled(const Pairs& z, unsigned factors);
Native<int> real_dot(const Pairs& a, const Pairs& b);
#endif

QS_INLINE Native<int> add_real_dot(const Native<int>& sum, const Pairs& a, const Pairs& b) {
#ifdef __AVX512VNNI__
    return Native<int>(_mm512_dpwssd_epi32(__m512i(sum), __m512i(a), __m512i(b)));
#else
    return sum + real_dot(a, b);
#endif
}

} // namespace QS_TARGET
} // namespace qslash
