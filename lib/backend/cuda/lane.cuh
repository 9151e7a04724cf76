// A GPU thread has one site, so every "vector" is a scalar. Records lie in blocks of 32 sites, in 16-byte chunks
// followed by at most one chunk of 8 bytes and one of 4, so that a warp reads whole cache lines.
#pragma once

#include "backend/cuda/fp16.cuh"
#include "backend/launch.hpp"

namespace qslash {
inline namespace QS_TARGET {

inline constexpr Target this_target = Target::cuda;

template <class T>
using Native = T;
template <class V>
using Scalar = V;
template <class T, class V>
using Like = T;

template <class T, class V>
QS_INLINE T convert(V v) {
    return T(v);
}
QS_INLINE bool any(bool mask) { return mask; }
QS_INLINE bool all(bool mask) { return mask; }
template <class V>
QS_INLINE V select(bool mask, V a, V b) {
    return mask ? a : b;
}
template <class V>
QS_INLINE V larger(V a, V b) {
    return max(a, b);
}
template <class V>
QS_INLINE V magnitude(V v) {
    return fabs(v);
}
template <class V>
QS_INLINE V larger_part(const Complex<V>& z) {
    return larger(magnitude(z.re), magnitude(z.im));
}
// Good to the last place but one.
QS_INLINE float reciprocal(float x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
QS_INLINE int divide(int n, const Divisor& d) { return (__umulhi(n, d.multiplier) + n) >> d.shift; }

// The low or high 16 bits of a word under the high 16 bits of `top`, and the reverse.
template <bool high>
QS_INLINE unsigned with_top(unsigned word, unsigned top) {
    return __byte_perm(word, top, high ? 0x7632 : 0x7610);
}
QS_INLINE unsigned low_halves(unsigned low, unsigned high) { return __byte_perm(low, high, 0x5410); }

// Two numbers in [-1, 1) to a word. Put under the high bits of the float 256, such a number x reads as 257 + x, so
// unpacking needs no conversion instruction.
struct FixedPoint {
    static constexpr float one = 1, top = 32767.0F / 32768, least_scale = 1e-30F, bias = 257;

    template <class Float>
    static QS_INLINE Complex<float> decode(unsigned word, float unit) {
        constexpr unsigned float_256 = 0x43800000;
        return {fmaf(__uint_as_float(with_top<false>(word, float_256)), unit, -bias * unit),
                fmaf(__uint_as_float(with_top<true>(word, float_256)), unit, -bias * unit)};
    }
    static QS_INLINE unsigned encode(float re, float im, float factor) {
        return low_halves(__float_as_uint(fmaf(re, factor, bias)), __float_as_uint(fmaf(im, factor, bias)));
    }
};

// A word with byte k of another for its lowest, and the reverse: the word of the lowest bytes of a, a, b and c.
template <int k>
QS_INLINE unsigned with_low_byte(unsigned word, unsigned other) {
    return __byte_perm(word, other, 0x3214 + k);
}
QS_INLINE unsigned low_bytes(unsigned a, unsigned b, unsigned c) {
    return __byte_perm(__byte_perm(a, b, 0x0400), c, 0x4210);
}
// The bits of a word that are in the mask, and those of `top`. Left to itself, the compiler takes two instructions.
QS_INLINE unsigned masked_into(unsigned word, unsigned mask, unsigned top) {
    asm("lop3.b32 %0, %0, %1, %2, 0xea;" : "+r"(word) : "r"(mask), "r"(top));
    return word;
}

// A stride is a multiple of 128 bytes, so two 32-bit factors do.
QS_INLINE std::uint64_t column_offset(unsigned column, std::int64_t stride) {
    return std::uint64_t(column * 128) * unsigned(stride >> 7);
}

// Keeps the compiler from working an address out again wherever it is used.
QS_INLINE const char* settled(const char* address) {
    asm("" : "+l"(address));
    __builtin_assume(__isGlobal(address));
    return address;
}

// sum + weight times the low or high 16 bits of a word, for a weight of 1 or -1.
template <bool high>
QS_INLINE unsigned add_half(unsigned sum, int weight, unsigned word) {
    asm("dp2a.lo.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(word), "r"((weight & 0xff) << (high ? 8 : 0)));
    return sum;
}

// Reads a small table that never changes, and keeps it in cache while fields stream past.
template <class T>
QS_INLINE T read_often(const T& entry) {
    uint4 chunks[sizeof(T) / 16];
    QS_UNROLL
    for (int i = 0; i < sizeof(T) / 16; ++i)
        asm("ld.global.nc.L1::evict_last.v4.u32 {%0, %1, %2, %3}, [%4];"
            : "=r"(chunks[i].x), "=r"(chunks[i].y), "=r"(chunks[i].z), "=r"(chunks[i].w)
            : "l"(reinterpret_cast<const uint4*>(&entry) + i));
    return bits_as<T>(chunks);
}

// Calls move(chunk in memory, its offset in the record) for each chunk of a site's record.
template <int bytes, class F>
QS_INLINE void for_each_chunk(const char* blocks, int block_stride, unsigned site, F move) {
    const auto chunk_at = [&](auto type, int at) {
        using Chunk = decltype(type);
        const unsigned number = site + site / 32 * (unsigned(block_stride) / unsigned(sizeof(Chunk)) - 32);
        const unsigned offset = 32 * at / sizeof(Chunk);
        auto* first = reinterpret_cast<Chunk*>(const_cast<char*>(blocks));
        // Members that share a thread share the 32-bit sum, and large records the address that the offset is added to.
        move(bytes <= 20 ? first + (number + offset) : first + number + offset, at);
    };
    QS_UNROLL
    for (int at = 0; at + 16 <= bytes; at += 16) chunk_at(uint4{}, at);
    if constexpr (bytes % 16 >= 8) chunk_at(uint2{}, bytes / 16 * 16);
    if constexpr (bytes % 8 == 4) chunk_at(0U, bytes - 4);
}

template <int K, class Word>
QS_INLINE void read_words(Word (&words)[K], const char* blocks, int block_stride, int site) {
    for_each_chunk<sizeof words>(blocks, block_stride, site, [&](auto* from, int at) {
        const auto chunk = *from;
        memcpy(&words[at / sizeof(Word)], &chunk, sizeof chunk);
    });
}

// Other warps hide the wait for memory.
template <int K, class Word>
QS_INLINE void prefetch_words(const char*, int, int) {}

template <int K, class Word>
QS_INLINE void write_words(const Word (&words)[K], char* blocks, int block_stride, int site) {
    for_each_chunk<sizeof words>(blocks, block_stride, site, [&](auto* to, int at) {
        std::remove_pointer_t<decltype(to)> chunk;
        memcpy(&chunk, &words[at / sizeof(Word)], sizeof chunk);
        *to = chunk;
    });
}

} // namespace QS_TARGET
} // namespace qslash
