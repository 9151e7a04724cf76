// Links in kernels: their compression, and their product with a field.
#pragma once

#include "field/codec.hpp"
#include "gauge/link_view.hpp"

namespace qslash {
inline namespace QS_TARGET {

// Completes a link whose first numbers are the stored ones.
template <LinkForm form, class Real>
QS_INLINE void expand_link(Vector<9, Real>& u) {
    if constexpr (form != LinkForm::full) {
        Vector<3, Real> last = third_row(u);
        if constexpr (form != LinkForm::su3 && form != LinkForm::bytes) last.scale(u[6]);
        QS_UNROLL
        for (int i = 0; i < 3; ++i) u[6 + i] = last[i];
    }
}

template <LinkForm form>
QS_INLINE Matrix compress_link(Matrix u) {
    if constexpr (form == LinkForm::u3 || form == LinkForm::coarse)
        u[6] = dot(third_row(u), Vector<3, double>{{u[6], u[7], u[8]}});
    return u;
}

// Real i of a coarse link, which has three to a word. Put into the mantissa of the float 2^23, its code reads as itself
// plus a bias.
struct CoarseReal {
    QS_FN constexpr explicit CoarseReal(int i)
        : word(i / 3), shift(i % 3 * 11), bits(i % 3 == 2 ? 10 : 11), zero(1 << (bits - 1)),
          unit((1 + 0x1p-8F) / float(zero)) {}
    int word, shift, bits, zero;
    float unit; // with this one, 1 has a code, and its product with the bias is exact
};

// The step between the 8-bit codes of a rough link. 127 of them round to 1, and its product with the bias is exact.
inline constexpr float byte_unit = 129.0F / 16384;

template <Precision P, LinkForm form>
QS_INLINE void store_link(const View& view, const Member& m, int site, Matrix u) {
    if constexpr (P != Precision::rough) u = compress_link<form>(u);
    Record<P, int(form), false, double> record{};
    if constexpr (P == Precision::rough) {
        for (int i = 0; i < std::min(18, 4 * int(form)); ++i)
            record.words[i / 4] |= unsigned(lrint((i % 2 == 0 ? u[i / 2].re : u[i / 2].im) / byte_unit) + 128)
                                   << i % 4 * 8;
    } else if constexpr (form == LinkForm::coarse) {
        for (int i = 0; i < 14; ++i) {
            const CoarseReal c(i);
            // NOLINTNEXTLINE(bugprone-incorrect-roundings): a code is never negative
            record.words[c.word] |= unsigned((i % 2 == 0 ? u[i / 2].re : u[i / 2].im) / c.unit + c.zero + 0.5)
                                    << c.shift;
        }
    } else {
        record.set(u);
    }
    record.write(view, m, site);
}

template <Precision P, LinkForm form, class Real = RealOf<P>, class Where>
QS_INLINE Vector<9, Real> load_link(const View& view, int parity, int mu, const Where& where) {
    if constexpr (form == LinkForm::wide) {
        return load_link<Precision::single, LinkForm::full>(view, parity, mu, where);
    } else {
        Record<P, int(form), false, Real> record;
        record.read(view, {parity, mu}, where);
        Vector<9, Real> u;
        if constexpr (P == Precision::rough) {
            QS_UNROLL
            for (int i = 0; i < std::min(9, 2 * int(form)); ++i)
                u[i] = i % 2 == 0 ? from_bytes<false>(record.words[i / 2], byte_unit)
                                  : from_bytes<true>(record.words[i / 2], byte_unit);
        } else if constexpr (form == LinkForm::coarse) {
            const auto real = [&](int i) QS_LAMBDA {
                const CoarseReal c(i);
                const int place = c.shift == 11 ? 11 : 0; // the middle one is in the mantissa already
                constexpr unsigned two_to_23 = 0x4b000000;
                const auto word = record.words[c.word];
                const auto code =
                    c.shift == 22 ? word >> 22 | two_to_23 : masked_into(word, 0x7ffU << place, two_to_23);
                const float unit = c.unit / float(1 << place), bias = 0x1p23F + float(c.zero << place);
                return unbiased(bits_as<Real>(code), bias, unit);
            };
            QS_UNROLL
            for (int i = 0; i < 7; ++i) u[i] = {real(2 * i), real(2 * i + 1)};
        } else {
            QS_UNROLL
            for (int i = 0; i < int(form); ++i) u[i] = record.get(i);
        }
        if constexpr (P != Precision::rough || form == LinkForm::bytes) expand_link<form>(u);
        return u;
    }
}

template <Precision P, LinkForm form>
QS_INLINE void prefetch_link(const View& view, int parity, int mu, int site) {
    Record<P, int(form), false, RealOf<P>>::prefetch(view, {parity, mu}, site);
}

// U, or its adjoint, times each spin's colour vector.
template <bool adjoint, int N, class Real>
QS_INLINE Vector<N, Real> transport(const Vector<9, Real>& u, const Vector<N, Real>& v) {
    Vector<N, Real> result;
    QS_UNROLL
    for (int k = 0; k < 3; ++k) {
        QS_UNROLL
        for (int i = 0; i < N; ++i) {
            const int colour = i % 3, spin = i - colour;
            const Complex<Real> entry = adjoint ? conj(u[3 * k + colour]) : u[3 * colour + k];
            if (k == 0)
                result[i] = entry * v[spin];
            else
                result[i].add(entry, v[spin + k]);
        }
    }
    return result;
}

} // namespace QS_TARGET
} // namespace qslash
