// Arithmetic in 16-bit floats. A complex number fills one register, and one instruction works on both its parts.
#pragma once

#include "base/complex.hpp"

#include <cuda_fp16.h>
#include <type_traits>

namespace qslash {

struct Fp16 {
    Fp16() = default;
    QS_INLINE Fp16(float x) : value(__float2half_rn(x)) {}
    QS_INLINE explicit Fp16(__half x) : value(x) {}
    QS_INLINE __half2 twice() const { return __half2half2(value); }

    friend QS_INLINE Fp16 operator-(Fp16 a) { return Fp16(__hneg(a.value)); }
    friend QS_INLINE Fp16 operator*(Fp16 a, Fp16 b) { return Fp16(__hmul_rn(a.value, b.value)); }
    friend QS_INLINE bool operator==(Fp16 a, Fp16 b) { return __heq(a.value, b.value); }

    __half value;
};

template <>
struct Complex<Fp16> {
    Complex() = default;
    QS_INLINE Complex(Fp16 re, Fp16 im) : parts(re.value, im.value) {}
    QS_INLINE explicit Complex(__half2 both) : parts(both) {}
    static QS_INLINE Complex from_word(unsigned word) { return Complex(reinterpret_cast<const __half2&>(word)); }
    QS_INLINE unsigned word() const { return reinterpret_cast<const unsigned&>(parts); }

    friend QS_INLINE Fp16 real(const Complex& a) { return Fp16(__low2half(a.parts)); }
    friend QS_INLINE Fp16 imag(const Complex& a) { return Fp16(__high2half(a.parts)); }
    friend QS_INLINE Complex operator-(const Complex& a) { return Complex(__hneg2(a.parts)); }
    friend QS_INLINE Complex conj(const Complex& a) { return a.flipped(sign_of_im); }
    friend QS_INLINE Complex operator*(Fp16 a, const Complex& b) { return Complex(__hmul2_rn(a.twice(), b.parts)); }
    friend QS_INLINE Complex operator*(const Complex& a, const Complex& b) {
        Complex product = real(b) * a;
        product.add(imag(b), a.turned());
        return product;
    }

    QS_INLINE void add(Fp16 a, const Complex& b) { parts = __hfma2(a.twice(), b.parts, parts); }
    // It turns a, which is usually a matrix entry that many products share.
    QS_INLINE void add(const Complex& a, const Complex& b) {
        add(real(b), a);
        add(imag(b), a.turned());
    }
    QS_INLINE void add_turned(Fp16 a, int power, const Complex& b) {
        const __half2 weight = power % 2 == 0 ? a.twice() : Complex(a, a).flipped(sign_of_re).parts;
        parts = __hfma2(power % 4 < 2 ? weight : __hneg2(weight), power % 2 == 0 ? b.parts : b.swapped().parts, parts);
    }

    __half2 parts;

private:
    // Signs and swaps are left to the integer unit, since the one for these floats has the most to do.
    static constexpr unsigned sign_of_re = 0x8000, sign_of_im = 0x80000000;
    QS_INLINE Complex flipped(unsigned signs) const { return from_word(word() ^ signs); }
    QS_INLINE Complex swapped() const { return from_word(word() << 16 | word() >> 16); }
    QS_INLINE Complex turned() const { return swapped().flipped(sign_of_re); }
};

template <class Real>
QS_INLINE Complex<Real> from_fp16(unsigned word) {
    const auto z = Complex<Fp16>::from_word(word);
    if constexpr (std::is_same_v<Real, Fp16>)
        return z;
    else
        return {__low2float(z.parts), __high2float(z.parts)};
}

QS_INLINE unsigned to_fp16(const Complex<Fp16>& z) { return z.word(); }
template <class Real>
QS_INLINE unsigned to_fp16(const Complex<Real>& z) {
    return to_fp16(Complex<Fp16>(__floats2half2_rn(z.re, z.im)));
}

// unit times the low or high two bytes of a word, each less 128. Under the high bits of the float 1024, a byte reads as
// itself plus that.
template <bool high>
QS_INLINE Complex<Fp16> from_bytes(unsigned word, float unit) {
    Complex<Fp16> z(-1152 * unit, -1152 * unit);
    z.add(unit, from_fp16<Fp16>(__byte_perm(word, 0x64, high ? 0x4342 : 0x4140)));
    return z;
}

} // namespace qslash
