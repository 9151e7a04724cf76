// Reading the records of sites that are not one block of a field, in order.
#pragma once

#include "backend/cpu/simd.hpp"

namespace qslash {
inline namespace QS_TARGET {

// Where each lane of a vector finds its site, relative to some block. It works on 32-bit pieces, so a double is two.
struct Route {
    using Pieces = Native<int>;
    static constexpr int width = lanes<Pieces>;

    Simd<std::uint8_t, width> places{}; // piece i is piece places[i] of the blocks, put in a row
    std::uint8_t count = 0;             // of blocks
    bool in_order = false;              // there is one, and its lanes stay where they are
    int block[width] = {};              // the second is the first, if there is only one

    Route() = default;
    template <class Index>
    QS_INLINE Route(const Index& sites, int origin) {
        Pieces pieces;
        if constexpr (sizeof(Index) == simd_bytes)
            pieces = sites;
        else
            pieces = Pieces(convert<std::int64_t>(2 * sites) | convert<std::int64_t>(2 * sites + 1) << 32);
        const Pieces blocks = pieces >> std::countr_zero(unsigned(width));
        Pieces order{};
        for (unsigned left = (1U << width) - 1; left != 0; ++count) {
            const int next = blocks[std::countr_zero(left)];
            order = blocks == next ? (pieces & (width - 1)) + count * width : order;
            block[count] = next - origin;
            left &= ~lane_bits(blocks == next);
        }
        if (count == 1) block[1] = block[0];
        places = convert<std::uint8_t>(order);
        in_order = all(order == lane_numbers<Pieces>());
    }

    QS_INLINE Pieces order() const {
#if defined(__AVX512F__)
        return Pieces(_mm512_maskz_cvtepu8_epi32(0xffff, __m128i(places)));
#elif defined(__AVX2__)
        return Pieces(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(std::bit_cast<std::int64_t>(places))));
#else
        return convert<int>(places);
#endif
    }

    // The block that the vector before is least likely to have read.
    QS_INLINE int newest() const { return block[1]; }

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
        static_assert(width == 4);
        const int both[] = {a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]};
        return Pieces{both[order[0]], both[order[1]], both[order[2]], both[order[3]]};
#endif
    }

    // Collects the words from two blocks or more.
    QS_CPU_CALL const char* gather(Pieces* out, int words, const char* origin, std::ptrdiff_t stride) const {
        const char* last = origin + block[0] * stride;
        const Pieces order = this->order();
        Pieces from = order;
        for (int i = 1; i < count; ++i) {
            from = order >= i * width ? (order & (width - 1)) + width : from;
            const char* next = origin + block[i] * stride;
            for (int k = 0; k < words; ++k) out[k] = permute(word(last, k), word(next, k), from);
            last = reinterpret_cast<const char*>(out);
            from = lane_numbers<Pieces>();
        }
        return last;
    }
};

// Two kinds of place for read_words: a whole block, and a route from the block `origin`. Without `scattered`, the route
// has at most two blocks, or with `single` only one.
struct WholeBlock {
    int number;
};
template <bool scattered, bool single = false>
struct Routed {
    const Route& route;
    int origin;
};

template <int K, class Words>
QS_INLINE void read_words(Words (&words)[K], const char* blocks, std::ptrdiff_t stride, const WholeBlock& where) {
    const char* first = settled(blocks + where.number * stride);
    QS_UNROLL
    for (int k = 0; k < K; ++k) words[k] = Words(Route::word(first, k));
}

template <int K, class Words, bool scattered, bool single>
QS_INLINE void read_words(Words (&words)[K], const char* blocks, std::ptrdiff_t stride,
                          const Routed<scattered, single>& where) {
    const Route& route = where.route;
    blocks += where.origin * stride;
    const char* first = settled(blocks + route.block[0] * stride);
    const char* second = single ? first : settled(blocks + route.block[1] * stride);
    Route::Pieces spare[K], order = route.order();
    if (scattered && route.count > 2) {
        first = route.gather(spare, K, blocks, stride);
        order = lane_numbers<Route::Pieces>();
    }
    QS_UNROLL
    for (int k = 0; k < K; ++k) words[k] = Words(Route::permute(Route::word(first, k), Route::word(second, k), order));
}

} // namespace QS_TARGET
} // namespace qslash
