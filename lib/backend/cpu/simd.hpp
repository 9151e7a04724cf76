// SIMD vectors whose lanes are consecutive sites, and the records of a field in blocks of one vector per word.
#pragma once

#include "backend/launch.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>
#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace qslash {
inline namespace QS_TARGET {

inline constexpr Target this_target = Target::QS_TARGET;
inline constexpr int simd_bytes = 4 * block_sites(this_target, 4), cache_line = 64;

// Only a GPU has 16-bit floats.
struct Fp16;
template <class Real>
Complex<Real> from_fp16(unsigned word);
template <bool high, class Word>
Word from_bytes(Word word, float unit);

template <class T, int n>
struct SimdOf {
    typedef T type __attribute__((vector_size(n * sizeof(T)))); // NOLINT(modernize-use-using): g++ needs a typedef
};
template <class T>
struct SimdOf<T, 1> {
    using type = T;
};
template <class T, int n>
using Simd = typename SimdOf<T, n>::type;

// The widest vector of T.
template <class T>
using Native = Simd<T, simd_bytes / sizeof(T)>;

template <class V>
QS_INLINE auto first_lane(const V& v) {
    if constexpr (std::is_arithmetic_v<V>)
        return v;
    else
        return v[0];
}
template <class V>
using Scalar = decltype(first_lane(V{}));
template <class V>
inline constexpr int lanes = sizeof(V) / sizeof(Scalar<V>); // NOLINT(bugprone-sizeof-expression): V may be a scalar

// As many lanes as V, of another type.
template <class T, class V>
using Like = Simd<T, lanes<V>>;

template <class T, class V>
QS_INLINE Like<T, V> convert(const V& v) {
    if constexpr (lanes<V> == 1)
        return T(v);
    else
        return __builtin_convertvector(v, Like<T, V>);
}

template <class V>
QS_INLINE V lane_numbers() {
    V v{};
    if constexpr (lanes < V >> 1) {
        QS_UNROLL
        for (int i = 0; i < lanes<V>; ++i) v[i] = i;
    }
    return v;
}

// Bit i is set if lane i of a comparison is true.
template <class Mask>
QS_INLINE unsigned lane_bits(const Mask& mask) {
#ifdef __AVX512DQ__
    if constexpr (sizeof(Mask) == 64) return _mm512_movepi32_mask(__m512i(mask));
#endif
#ifdef __AVX2__
    if constexpr (sizeof(Mask) == 32) return _mm256_movemask_ps(__m256(mask));
    if constexpr (sizeof(Mask) == 16) return _mm_movemask_ps(__m128(mask));
#endif
    unsigned bits = 0;
    for (int i = 0; i < lanes<Mask>; ++i) bits |= (mask[i] & 1U) << i;
    return bits;
}
template <class Mask>
QS_INLINE bool any(const Mask& mask) {
    return lane_bits(mask) != 0;
}
template <class Mask>
QS_INLINE bool all(const Mask& mask) {
    return lane_bits(mask) == (1U << lanes<Mask>)-1;
}

template <class Mask, class V>
QS_INLINE V select(const Mask& mask, const V& a, const V& b) {
    return convert<std::conditional_t<sizeof(Scalar<V>) == 8, std::int64_t, int>>(mask) ? a : b;
}

template <class Mask, class V>
QS_INLINE Complex<V> select(const Mask& mask, const Complex<V>& a, const Complex<V>& b) {
    return {select(mask, a.re, b.re), select(mask, a.im, b.im)};
}

template <class V>
QS_INLINE V larger(const V& a, const V& b) {
    return a > b ? a : b;
}

template <class V>
QS_INLINE V magnitude(const V& v) {
    using Bits = std::conditional_t<sizeof(Scalar<V>) == 8, std::uint64_t, unsigned>;
    return bits_as<V>(bits_as<Like<Bits, V>>(v) & (~Bits{} >> 1));
}

// In magnitude.
template <class V>
QS_INLINE V larger_part(const Complex<V>& z) {
#ifdef __AVX512DQ__
    if constexpr (std::is_same_v<V, Native<float>>) return _mm512_range_ps(z.re, z.im, 0b1011);
#endif
    return larger(magnitude(z.re), magnitude(z.im));
}

template <class V>
QS_INLINE V reciprocal(const V& v) {
    return 1 / v;
}

template <class T>
QS_INLINE const T& read_often(const T& entry) {
    return entry; // NOLINT(bugprone-return-const-ref-from-parameter): it lies in a table
}

template <class Index>
QS_INLINE Index divide(const Index& n, const Divisor& d) {
    return convert<int>((convert<double>(n) + 0.5) * d.inverse);
}

// Two signed numbers to a word, with the real part in its high half.
struct FixedPoint {
    static constexpr float one = 0x1p31F, top = 32766 * 0x1p16F, least_scale = 1e-26F;

    template <class Float, class Word>
    static QS_INLINE Complex<Float> decode(const Word& word, float unit) {
        using Int = Like<int, Word>;
        return {convert<float>(Int(word & 0xffff0000U)) * unit, convert<float>(Int(word << 16)) * unit};
    }
    template <class Float>
    static QS_INLINE Like<unsigned, Float> encode(const Float& re, const Float& im, const Float& factor) {
        using Word = Like<unsigned, Float>;
        const Word low = (Word(truncated(im * factor)) + 0x8000U) >> 16;
        return ((Word(truncated(re * factor)) + 0x8000U) & 0xffff0000U) | low;
    }

private:
    // A scalar conversion of NaN would be undefined.
    template <class Float>
    static QS_INLINE Like<int, Float> truncated(const Float& x) {
        if constexpr (lanes<Float> == 1)
            return int(std::lrint(x));
        else
            return convert<int>(x);
    }
};

// A word with byte k of another for its lowest, and the reverse: the word of the lowest bytes of a, a, b and c.
template <int k, class Word>
QS_INLINE Word with_low_byte(const Word& word, const Word& other) {
    return (word & ~0xffU) | (other >> 8 * k & 0xffU);
}
template <class Word>
QS_INLINE Word low_bytes(const Word& a, const Word& b, const Word& c) {
    return (a & 0xffU) | (a << 8 & 0xff00U) | (b << 16 & 0xff0000U) | c << 24;
}
template <class Word>
QS_INLINE Word masked_into(const Word& word, unsigned mask, unsigned top) {
    return (word & mask) | top;
}

QS_INLINE std::int64_t column_offset(int column, std::int64_t stride) { return column * stride; }

// Keeps the compiler from folding the words' offsets into an address, which would take a register for each.
QS_INLINE const char* settled(const char* address) {
    asm("" : "+r"(address));
    return address;
}

template <class Words>
QS_INLINE std::ptrdiff_t record_offset(int block_stride, unsigned site) {
    constexpr unsigned n = simd_bytes / sizeof(Scalar<Words>);
    return std::ptrdiff_t(site / n) * block_stride + site % n * sizeof(Scalar<Words>);
}

// The records of consecutive sites from `site` on.
template <int K, class Words>
QS_INLINE void read_words(Words (&words)[K], const char* blocks, int block_stride, int site) {
    const char* record = blocks + record_offset<Words>(block_stride, site);
    QS_UNROLL
    for (int k = 0; k < K; ++k) memcpy(&words[k], record + k * simd_bytes, sizeof(Words));
}

template <int begin, int end, bool to_write = false>
QS_INLINE void prefetch_bytes(const char* base) {
    QS_UNROLL
    for (int k = begin; k < end; k += cache_line) __builtin_prefetch(base + k, to_write);
}

// Asks for the records that the same read will want in the next block.
template <int K, class Words>
QS_INLINE void prefetch_words(const char* blocks, int block_stride, int site) {
    prefetch_bytes<0, K * simd_bytes>(
        settled(blocks + (site * sizeof(Scalar<Words>) / simd_bytes + 1) * std::ptrdiff_t(block_stride)));
}

template <int K, class Words>
QS_INLINE void write_words(const Words (&words)[K], char* blocks, int block_stride, int site) {
    char* record = blocks + record_offset<Words>(block_stride, site);
    QS_UNROLL
    for (int k = 0; k < K; ++k) memcpy(record + k * simd_bytes, &words[k], sizeof(Words));
}

// The same past the cache, which then need not read the old contents first. Only x86-64 can do that.
template <int K, class Words>
QS_INLINE void stream_words(const Words (&words)[K], char* blocks, int block_stride, int site) {
#ifdef __x86_64__
    if constexpr (sizeof(Words) == simd_bytes) {
        char* record = blocks + record_offset<Words>(block_stride, site);
        QS_UNROLL
        for (int k = 0; k < K; ++k)
#if defined(__AVX512F__)
            _mm512_stream_si512(reinterpret_cast<__m512i*>(record) + k, __m512i(words[k]));
#elif defined(__AVX2__)
            _mm256_stream_si256(reinterpret_cast<__m256i*>(record) + k, __m256i(words[k]));
#else
            _mm_stream_si128(reinterpret_cast<__m128i*>(record) + k, __m128i(words[k]));
#endif
        return;
    }
#endif
    write_words(words, blocks, block_stride, site);
}

// Streamed stores are not ordered with the others.
QS_INLINE void finish_streaming() {
#ifdef __x86_64__
    _mm_sfence();
#endif
}

} // namespace QS_TARGET
} // namespace qslash
