// SIMD vectors whose lanes are consecutive sites, and the records of a field in blocks of one vector per word.
#pragma once

#include "backend/launch.hpp"

#include <bit>
#include <cstring>
#include <type_traits>
#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace qslash {
inline namespace QS_TARGET {

inline constexpr Target this_target = Target::QS_TARGET;
inline constexpr int simd_bytes = 4 * block_sites(this_target, 4);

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
inline constexpr int lanes = sizeof(V) / sizeof(Scalar<V>);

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

template <class V>
QS_INLINE V larger(const V& a, const V& b) {
    return a > b ? a : b;
}

template <class V>
QS_INLINE V magnitude(const V& v) {
    using Bits = std::conditional_t<sizeof(Scalar<V>) == 8, std::uint64_t, unsigned>;
    return bits_as<V>(bits_as<Like<Bits, V>>(v) & (~Bits{} >> 1));
}

template <class V>
QS_INLINE V reciprocal(const V& v) {
    return 1 / v;
}

template <class T>
QS_INLINE const T& read_often(const T& entry) {
    return entry;
}

template <class Index>
QS_INLINE Index divide(const Index& n, const Divisor& d) {
    return convert<int>((convert<double>(n) + 0.5) * d.inverse);
}

// The low or high 16 bits of a word under the high 16 bits of `top`, and the reverse.
template <bool high, class Word>
QS_INLINE Word with_top(const Word& word, unsigned top) {
    return (high ? word >> 16 : word & 0xffffU) | top;
}
template <class Word>
QS_INLINE Word low_halves(const Word& low, const Word& high) {
    return (low & 0xffffU) | (high << 16);
}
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

// Where each lane finds its site. It works on 32-bit pieces, so a double is two of them.
class Route {
public:
    template <class Index>
    QS_INLINE explicit Route(const Index& sites) {
        constexpr int n = lanes<Index>;
        first_ = unsigned(sites[0]) / n;
        direct_ = all(sites == int(first_ * n) + lane_numbers<Index>());
        if (direct_) return;
        Pieces pieces;
        if constexpr (sizeof(Index) == simd_bytes)
            pieces = sites;
        else
            pieces = Pieces(convert<std::int64_t>(2 * sites) | convert<std::int64_t>(2 * sites + 1) << 32);
        block_ = pieces >> std::countr_zero(unsigned(lanes<Pieces>));
        piece_ = pieces & (lanes<Pieces> - 1);
    }

    // A block with the wanted sites in its lanes: one of the field's own if there is one, or else `spare`.
    QS_INLINE const char* gather(Native<int>* spare, int words, const char* blocks, std::ptrdiff_t stride) const {
        if (direct_) return blocks + first_ * stride;
        permute_into(spare, words, blocks, stride);
        return reinterpret_cast<const char*>(spare);
    }

private:
    using Pieces = Native<int>;

    static QS_INLINE Pieces permute(const char* word, const Pieces& order) {
        Pieces v, result;
        memcpy(&v, word, sizeof v);
#if defined(__AVX512F__)
        result = Pieces(_mm512_maskz_permutexvar_epi32(0xffff, __m512i(order), __m512i(v)));
#elif defined(__AVX2__)
        result = Pieces(_mm256_permutevar8x32_epi32(__m256i(v), __m256i(order)));
#else
        for (int i = 0; i < lanes<Pieces>; ++i) result[i] = v[order[i]];
#endif
        return result;
    }

    QS_CPU_CALL void permute_into(Pieces* out, int words, const char* blocks, std::ptrdiff_t stride) const {
        const Pieces order = piece_, block = block_;
        const char* first = blocks + first_ * stride;
        unsigned left = lane_bits(block != int(first_));
        if (left == 0)
            for (int w = 0; w < words; ++w) out[w] = permute(first + w * simd_bytes, order);
        for (bool begun = false; left != 0; begun = true) {
            const int next = block_[std::countr_zero(left)];
            const char* from = blocks + next * stride;
            const Pieces here = block == next;
            for (int w = 0; w < words; ++w) {
                const Pieces others = begun ? out[w] : permute(first + w * simd_bytes, order);
                out[w] = here ? permute(from + w * simd_bytes, order) : others;
            }
            left &= ~lane_bits(here);
        }
    }

    Pieces block_{}, piece_{};
    unsigned first_;
    bool direct_;
};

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

template <int K, class Words>
QS_INLINE void read_words(Words (&words)[K], const char* blocks, int block_stride, const Route& route) {
    Native<int> spare[K];
    read_words(words, route.gather(spare, K, blocks, block_stride), 0, 0);
}

template <int K, class Words>
QS_INLINE void write_words(const Words (&words)[K], char* blocks, int block_stride, int site) {
    char* record = blocks + record_offset<Words>(block_stride, site);
    QS_UNROLL
    for (int k = 0; k < K; ++k) memcpy(record + k * simd_bytes, &words[k], sizeof(Words));
}

} // namespace QS_TARGET
} // namespace qslash
