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

// Two signed numbers to a word. The whole word converts to the real part in one instruction, since its high half is
// chosen to make up for the imaginary part in its low half.
struct FixedPoint {
    static constexpr float one = 0x1p31F, top = 32766 * 0x1p16F, least_scale = 1e-26F;

    template <class Float, class Word>
    static QS_INLINE Complex<Float> decode(const Word& word, float unit) {
        using Int = Like<int, Word>;
        return {convert<float>(Int(word)) * unit, convert<float>(Int(word << 16)) * unit};
    }
    template <class Float>
    static QS_INLINE Like<unsigned, Float> encode(const Float& re, const Float& im, const Float& factor) {
        using Word = Like<unsigned, Float>;
        const Word low = (Word(truncated(im * factor)) + 0x8000U) >> 16;
        return ((Word(truncated(re * factor)) + 0x8000U - low) & 0xffff0000U) | low;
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

// Where each lane finds its site. It works on 32-bit pieces, so a double is two of them. The sites are expected to be a
// block of the field's own or, if they are `shifted`, to lie in two. Others are gathered, which is slower.
template <bool shifted>
class Route {
public:
    template <class Index>
    QS_INLINE explicit Route(const Index& sites) {
        constexpr int n = lanes<Index>;
        if constexpr (sizeof(Index) == simd_bytes)
            pieces_ = sites;
        else
            pieces_ = Pieces(convert<std::int64_t>(2 * sites) | convert<std::int64_t>(2 * sites + 1) << 32);
        first_ = unsigned(sites[0]) / n;
        if constexpr (shifted) {
            second_ = unsigned(sites[n - 1]) / n;
            const Pieces from_first = pieces_ - int(first_ * width), from_second = pieces_ - int(second_ * width);
            const auto inside = [](const Pieces& place) QS_LAMBDA { return Like<unsigned, Pieces>(place) < width; };
            order_ = inside(from_first) ? from_first : from_second + width;
            expected_ = all(inside(from_first) | inside(from_second));
            if (!expected_) order_ = lane_numbers<Pieces>();
        } else {
            expected_ = all(sites == int(first_ * n) + lane_numbers<Index>());
        }
    }

    template <int K, class Words>
    QS_INLINE void read(Words (&words)[K], const char* blocks, std::ptrdiff_t stride) const {
        const char *from = settled(blocks + first_ * stride), *other = settled(blocks + second_ * stride);
        Pieces spare[K];
        if (!expected_) [[unlikely]]
            from = gather(spare, K, blocks, stride, pieces_);
        QS_UNROLL
        for (int k = 0; k < K; ++k)
            words[k] = Words(shifted ? permute(word(from, k), word(other, k), order_) : word(from, k));
    }

private:
    using Pieces = Native<int>;
    static constexpr int width = lanes<Pieces>;

    static QS_INLINE Pieces block_of(const Pieces& pieces) { return pieces >> std::countr_zero(unsigned(width)); }
    static QS_INLINE Pieces word(const char* block, int k) {
        Pieces v;
        memcpy(&v, block + k * simd_bytes, sizeof v);
        return v;
    }

    // Lane i is piece order[i] of a and b in a row.
    static QS_INLINE Pieces permute(const Pieces& a, const Pieces& b, const Pieces& order) {
#if defined(__AVX512F__)
        return Pieces(_mm512_permutex2var_epi32(__m512i(a), __m512i(order), __m512i(b)));
#elif defined(__AVX2__)
        const auto of = [&](const Pieces& v) {
            return Pieces(_mm256_permutevar8x32_epi32(__m256i(v), __m256i(order)));
        };
        return order < width ? of(a) : of(b);
#else
        Pieces result;
        for (int i = 0; i < width; ++i) result[i] = order[i] < width ? a[order[i]] : b[order[i] - width];
        return result;
#endif
    }

    static QS_CPU_CALL const char* gather(Pieces* out, int words, const char* blocks, std::ptrdiff_t stride,
                                          Pieces pieces) {
        const Pieces block = block_of(pieces), place = pieces & (width - 1);
        const char* last = blocks + block[0] * stride;
        Pieces order = place;
        unsigned left = lane_bits(block != block[0]);
        do {
            const int next = block[std::countr_zero(left | 1U << (width - 1))];
            order = block == next ? place + width : order;
            for (int k = 0; k < words; ++k) out[k] = permute(word(last, k), word(blocks + next * stride, k), order);
            last = reinterpret_cast<const char*>(out);
            order = lane_numbers<Pieces>();
            left &= ~lane_bits(block == next);
        } while (left != 0);
        return last;
    }

    Pieces pieces_, order_{};
    unsigned first_, second_ = 0;
    bool expected_;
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

template <int K, class Words, bool shifted>
QS_INLINE void read_words(Words (&words)[K], const char* blocks, int block_stride, const Route<shifted>& route) {
    route.read(words, blocks, block_stride);
}

// Asks for the records that the same read will want a little later. The hardware cannot follow a stencil's many
// streams.
template <int K, class Words>
QS_INLINE void prefetch_words(const char* blocks, int block_stride, int site) {
    const char* record =
        settled(blocks + (site * sizeof(Scalar<Words>) / simd_bytes + 1) * std::ptrdiff_t(block_stride));
    QS_UNROLL
    for (int k = 0; k < K * simd_bytes; k += 64) __builtin_prefetch(record + k);
}

template <int K, class Words>
QS_INLINE void write_words(const Words (&words)[K], char* blocks, int block_stride, int site) {
    char* record = blocks + record_offset<Words>(block_stride, site);
    QS_UNROLL
    for (int k = 0; k < K; ++k) memcpy(record + k * simd_bytes, &words[k], sizeof(Words));
}

} // namespace QS_TARGET
} // namespace qslash
