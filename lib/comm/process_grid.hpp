// How the lattice is cut into equal blocks, one per rank.
#pragma once

#include "comm/communicator.hpp"

#include <array>

namespace qslash {

using Extents = std::array<int, 4>;

inline constexpr std::array<char, 4> direction_name = {'x', 'y', 'z', 't'};

inline std::int64_t volume(const Extents& l) { return std::int64_t(l[0]) * l[1] * l[2] * l[3]; }
inline std::string to_string(const Extents& l) { return fmt::format("{}x{}x{}x{}", l[0], l[1], l[2], l[3]); }

// Sites, and ranks, are numbered with x fastest.
inline Extents coordinates_of(std::int64_t site, const Extents& extents) {
    Extents x{};
    for (int mu = 0; mu < 4; site /= extents[mu++]) x[mu] = int(site % extents[mu]);
    return x;
}

inline std::int64_t site_at(const Extents& x, const Extents& l) {
    return x[0] + l[0] * (x[1] + l[1] * (x[2] + l[2] * std::int64_t(x[3])));
}

struct ProcessGrid {
    // Entries of `wanted` that are 0 are chosen to make the halos smallest. Refuses a grid that leaves an odd extent.
    ProcessGrid(const Communicator& communicator, const Extents& lattice, const Extents& wanted);

    // The rank one step (+1 or -1) away in direction mu.
    int neighbour(int mu, int step) const;
    // Sends host memory to that rank, and receives as much from the other side. Collective.
    void pass(int mu, int step, const void* mine, void* theirs, std::size_t bytes) const;

    const Communicator& comm;
    Extents global, ranks{}, position{}, local{}, origin{};
};

} // namespace qslash
