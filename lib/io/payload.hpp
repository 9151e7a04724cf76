// The binary part of a file: equal sites of reals, first direction fastest. Formats differ only in the Payload that
// their header yields, so one reader and one writer serve them all. Both are collective.
#pragma once

#include "comm/process_grid.hpp"
#include "io/disk.hpp"

#include <functional>

namespace qslash {

inline constexpr int reals_per_link = 18;
inline constexpr int reals_per_gauge_site = 4 * reals_per_link;

enum class ChecksumKind { none, nersc, milc, scidac };
using Checksum = std::array<std::uint32_t, 2>; // NERSC uses only the first word

struct Payload {
    std::int64_t offset = 0;
    std::int64_t reals_per_site = reals_per_gauge_site;
    int bits = 64;
    std::endian byte_order = std::endian::big;
    bool byte_order_is_guess = false; // the other order is tried if the checksum fails
    ChecksumKind checksum_kind = ChecksumKind::none;
    Checksum checksum{};

    std::int64_t site_bytes() const { return reals_per_site * bits / 8; }
};

// This rank's share of the sites of a payload.
struct Block {
    Extents global, local, origin;
};

inline Block block_of(const ProcessGrid& grid) { return {grid.global, grid.local, grid.origin}; }

// Takes the reals of one site of the block. It is called from many threads at once, and may not throw.
using SiteSink = std::function<void(std::int64_t site, const double* reals)>;

// Refuses a wrong checksum, and numbers that are not finite.
void read_payload(const Communicator& comm, const std::string& path, Payload payload, const Block& block,
                  const SiteSink& sink);

// Appends [site][real] as big-endian doubles, and returns their checksum.
Checksum append_payload(const ProcessGrid& grid, NewFile& out, const double* data, std::int64_t reals_per_site,
                        ChecksumKind kind);

} // namespace qslash
