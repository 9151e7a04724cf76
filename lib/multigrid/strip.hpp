// A strip in a kernel. A CPU thread holds all of it, in SIMD vectors; on a GPU, four neighbouring threads share it.
#pragma once

#include "field/codec.hpp"
#include "multigrid/multigrid_kernels.hpp"

namespace qslash {
inline namespace QS_TARGET {

using Float = Native<float>;
inline constexpr int strip_threads = threads_of_strip(this_target);
inline constexpr int strip_parts = strip_length / strip_threads / int(sizeof(Float) / sizeof(float));

// One thread's share.
using Strip = Vector<strip_parts, Float>;
template <class T>
struct alignas(strip_parts * sizeof(T)) Share {
    T part[strip_parts];
};
using Codes = Share<Like<unsigned, Float>>;

QS_INLINE Strip load_strip(const float* strip, int thread) {
    const auto* shares = reinterpret_cast<const Share<Float>*>(strip);
    const Share<Float> re = shares[thread], im = shares[strip_threads + thread];
    Strip result;
    QS_UNROLL
    for (int i = 0; i < strip_parts; ++i) result[i] = {re.part[i], im.part[i]};
    return result;
}

QS_INLINE void store_strip(float* strip, int thread, const Strip& value) {
    Share<Float> re, im;
    QS_UNROLL
    for (int i = 0; i < strip_parts; ++i) re.part[i] = value[i].re, im.part[i] = value[i].im;
    auto* shares = reinterpret_cast<Share<Float>*>(strip);
    shares[thread] = re;
    shares[strip_threads + thread] = im;
}

// The codes are those of codec.hpp.
QS_INLINE Strip load_strip(const unsigned* words, int thread, float scale) {
    const Codes codes = reinterpret_cast<const Codes*>(words)[thread];
    Strip result;
    QS_UNROLL
    for (int i = 0; i < strip_parts; ++i) result[i] = FixedPoint::decode<Float>(codes.part[i], scale / FixedPoint::one);
    return result;
}

// The sum over a strip's lanes or threads, in a fixed order.
template <class V>
QS_INLINE float strip_total(V v) {
#ifdef __CUDACC__
    v += __shfl_xor_sync(~0U, v, 1);
    return v + __shfl_xor_sync(~0U, v, 2);
#else
    if constexpr (lanes<V> == 1) {
        return v;
    } else {
        Simd<float, lanes<V> / 2> halves[2];
        memcpy(halves, &v, sizeof v);
        return strip_total(halves[0] + halves[1]);
    }
#endif
}

} // namespace QS_TARGET
} // namespace qslash
