// The storage formats: how kernels load and store a site's numbers in each precision.
//
// Half precision is 16-bit fixed point, with a complex number to a word, in the code that the target unpacks fastest
// (`FixedPoint`). Fields have a float scale for each site.
//
// A staggered site is too small to pay for that unpacking. It is five floats, with the top three bytes of the sixth
// in the lowest bytes of the first three.
#pragma once

#include "backend/kernel.hpp"
#include "field/view.hpp"

namespace qslash {
inline namespace QS_TARGET {

template <Precision P>
using ScalarOf = std::conditional_t<P == Precision::fp64, double, float>;
// The type that stencils compute in.
template <Precision P>
using RealOf = std::conditional_t<P == Precision::rough, Fp16, Native<ScalarOf<P>>>;

template <class F>
void with_precision(Precision precision, F&& f) {
    with_constant<Precision::half, Precision::single, Precision::fp64>(precision, f);
}

// For the few kernels that rough fields meet.
template <class F>
void with_any_precision(Precision precision, F&& f) {
    with_precision(precision, f);
    if constexpr (this_target == Target::cuda) with_constant<Precision::rough>(precision, f);
}

// Links have no scale of their own. With this one, 1 has a code, and its product with a bias is exact. A CPU also
// needs codes for what rounding makes of a 1 in a third row.
inline constexpr float link_scale = 1 + (this_target == Target::cuda ? 0x1p-14F : 0x1p-12F);

// (code - bias) unit. One instruction does it, but only if the product is not rounded: that would cost half a code.
template <class Float>
QS_INLINE Float unbiased(const Float& code, float bias, float unit) {
#if defined(__CUDA_ARCH__) || defined(__FP_FAST_FMAF)
    return fused(code, splat<Float>(unit), splat<Float>(-bias * unit));
#else
    return (code - bias) * unit;
#endif
}

// v times scale. Callers that multiply anyway fold the scale into their own factor.
template <int N, class Real>
struct Scaled {
    Vector<N, Real> v;
    Real scale;
};

// The words of a record.
template <Precision P, int N, bool scaled, class Real>
struct Record {
    static constexpr bool squeezed = P == Precision::half && N == 3, half = P == Precision::half && !squeezed;
    static constexpr bool rough = P == Precision::rough;
    static constexpr int count = squeezed ? 5 : half ? N + scaled : rough ? N : 2 * N;
    using Word = std::conditional_t<P == Precision::half || rough, unsigned, ScalarOf<P>>;
    using Float = Like<float, Real>;

    Like<Word, Real> words[count];

    static QS_INLINE char* blocks(const View& view, const Member& m) {
        constexpr int block_bytes = count * sizeof(Word) * block_sites(this_target, sizeof(Word));
        return view.base + column_offset(m.column, view.column_stride) + unsigned(m.slice * block_bytes);
    }
    // The view whose member 0 is this one.
    static QS_INLINE View of_member(const View& view, const Member& m) {
        return {const_cast<char*>(settled(blocks(view, m))), 0, view.block_stride};
    }
    template <class Where>
    QS_INLINE void read(const View& view, const Member& m, const Where& where) {
        read_words(words, blocks(view, m), view.block_stride, where);
    }
    static QS_INLINE void prefetch(const View& view, const Member& m, int site) {
        prefetch_words<count, Like<Word, Real>>(blocks(view, m), view.block_stride, site);
    }
    QS_INLINE void write(const View& view, const Member& m, int site) const {
#ifndef __CUDACC__
        if (view.streamed) return stream_words(words, blocks(view, m), view.block_stride, site);
#endif
        if (!m.idle) write_words(words, blocks(view, m), view.block_stride, site);
    }

    // Number i, without the site's scale.
    QS_INLINE Complex<Real> get(int i) const {
        using T = Scalar<Real>;
        if constexpr (half) {
            const auto z = FixedPoint::decode<Float>(words[i], scaled ? 1 : link_scale / FixedPoint::one);
            return {convert<T>(z.re), convert<T>(z.im)};
        } else if constexpr (squeezed) {
            const auto im = i < 2 ? words[2 * i + 1] : low_bytes(words[0], words[1], words[2]);
            return {convert<T>(bits_as<Float>(words[2 * i])), convert<T>(bits_as<Float>(im))};
        } else if constexpr (rough) {
            return from_fp16<Real>(words[i]);
        } else {
            return {convert<T>(words[2 * i]), convert<T>(words[2 * i + 1])};
        }
    }
    QS_INLINE Vector<N, Real> unpack() const {
        Vector<N, Real> v;
        QS_UNROLL
        for (int i = 0; i < N; ++i) v[i] = get(i);
        return v;
    }
    QS_INLINE Real scale() const {
        if constexpr (half)
            return convert<Scalar<Real>>(bits_as<Float>(words[N]));
        else
            return splat<Real>(1);
    }
    QS_INLINE Vector<N, Real> value() const {
        Vector<N, Real> v = unpack();
        if constexpr (half) v.scale(scale());
        return v;
    }
    // sum += factor times the value, which may be garbage if the factor is 0.
    QS_INLINE void add_to(Vector<N, Real>& sum, Scalar<Real> factor) const {
        if (factor != 0) sum.add(half ? factor * scale() : splat<Real>(factor), unpack());
    }

    // The same numbers, followed by zeros.
    template <int M>
    QS_INLINE Record<P, M, scaled, Real> extended() const {
        Record<P, M, scaled, Real> longer{};
        QS_UNROLL
        for (int i = 0; i < count; ++i) longer.words[half && i == N ? M : i] = words[i];
        if constexpr (half) {
            QS_UNROLL
            for (int i = N; i < M; ++i) longer.words[i] = FixedPoint::encode(Float{}, Float{}, Float{});
        }
        return longer;
    }

    template <int M>
    QS_INLINE void set(const Vector<M, Real>& v) {
        if constexpr (half) {
            Float inverse = splat<Float>(FixedPoint::one / link_scale);
            if constexpr (scaled) {
                Real largest = splat<Real>(FixedPoint::least_scale);
                QS_UNROLL
                for (int i = 0; i < N; ++i) largest = larger(larger_part(v[i]), largest);
                inverse = FixedPoint::top * reciprocal(convert<float>(largest));
                words[N] = bits_as<Like<Word, Real>>(convert<float>(largest) * (1 / FixedPoint::top));
            }
            QS_UNROLL
            for (int i = 0; i < N; ++i)
                words[i] = FixedPoint::encode(convert<float>(v[i].re), convert<float>(v[i].im), inverse);
        } else if constexpr (squeezed) {
            const auto bits = [](const Real& x) QS_LAMBDA { return bits_as<Like<Word, Real>>(convert<float>(x)); };
            const auto last = bits(v[2].im);
            words[0] = with_low_byte<1>(bits(v[0].re), last);
            words[1] = with_low_byte<2>(bits(v[0].im), last);
            words[2] = with_low_byte<3>(bits(v[1].re), last);
            words[3] = bits(v[1].im);
            words[4] = bits(v[2].re);
        } else if constexpr (rough) {
            QS_UNROLL
            for (int i = 0; i < N; ++i) words[i] = to_fp16(v[i]);
        } else {
            QS_UNROLL
            for (int i = 0; i < N; ++i) {
                words[2 * i] = convert<Word>(v[i].re);
                words[2 * i + 1] = convert<Word>(v[i].im);
            }
        }
    }
};

template <Precision P, int N, class Real = RealOf<P>, class Where>
QS_INLINE Record<P, N, true, Real> load_record(const View& view, const Member& m, const Where& where) {
    Record<P, N, true, Real> record;
    record.read(view, m, where);
    return record;
}

// `where` is the first of consecutive sites, or a Route.
template <Precision P, int N, class Real = RealOf<P>, class Where>
QS_INLINE Scaled<N, Real> load_scaled(const View& view, const Member& m, const Where& where) {
    const auto record = load_record<P, N, Real>(view, m, where);
    return {record.unpack(), record.scale()};
}

template <Precision P, int N, class Real = RealOf<P>, class Where>
QS_INLINE Vector<N, Real> load(const View& view, const Member& m, const Where& where) {
    return load_record<P, N, Real>(view, m, where).value();
}

template <Precision P, int N, class Real>
QS_INLINE void store(const View& view, const Member& m, int site, const Vector<N, Real>& v) {
    Record<P, N, true, Real> record;
    record.set(v);
    record.write(view, m, site);
}

} // namespace QS_TARGET
} // namespace qslash
