// From site numbers to coordinates, for kernels. Index is an int, or a SIMD vector of them.
#pragma once

#include "backend/kernel.hpp"
#include "field/view.hpp"

namespace qslash {
inline namespace QS_TARGET {

template <class Index>
struct Site {
    QS_INLINE Site(const Geometry& g, const Index& number, int parity) : index(number) {
        const Index row = divide(number, g.row), plane = divide(row, g.ly);
        x[3] = divide(plane, g.lz);
        x[2] = plane - x[3] * g.lz.value;
        x[1] = row - plane * g.ly.value;
        const Index odd = (x[1] + x[2] + x[3] + parity) & 1;
        x[0] = 2 * (number - row * g.row.value) + odd;
        lexicographic = 2 * number + odd;
    }

    Index index, lexicographic, x[4];
};

// A site's number among those of its parity in a layer normal to mu.
template <class Index>
QS_INLINE Index face_index(const Geometry& g, const Index (&x)[4], int mu) {
    Index number{};
    QS_UNROLL
    for (int nu = 3; nu >= 0; --nu)
        if (nu != mu) number = number * g.extent[nu] + x[nu];
    return number >> 1;
}

QS_INLINE std::uint64_t global_index(const Geometry& g, const int (&x)[4]) {
    std::uint64_t number = 0;
    QS_UNROLL
    for (int mu = 3; mu >= 0; --mu) number = number * g.global[mu] + g.origin[mu] + x[mu];
    return number;
}

// The j-th complex number of a formula field: SplitMix64, mapped to [-1, 1).
QS_INLINE Complex64 formula(std::uint64_t seed, std::uint64_t j) {
    const auto uniform = [&](std::uint64_t k) {
        std::uint64_t z = seed + (k + 1) * 0x9E3779B97F4A7C15;
        z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
        z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
        return double((z ^ (z >> 31)) >> 11) * 0x1p-52 - 1;
    };
    return {uniform(2 * j), uniform(2 * j + 1)};
}

} // namespace QS_TARGET
} // namespace qslash
