// What each format knows. Headers are parsed on one rank; functions that take a ProcessGrid are collective.
#pragma once

#include "io/payload.hpp"
#include "io/text.hpp"

#include <vector>

namespace qslash {

enum class Format { nersc, ildg, scidac, milc, openqcd };

// One field of a file. Plain data, so that it can be broadcast.
struct Header {
    Format format{};
    Extents lattice{};
    Payload payload{};
    std::optional<StatedPlaquette> plaquette{};
};

// Each parser gives nothing for a file of another format. `start` is the file's first bytes, padded with zeros.
inline constexpr std::int64_t start_bytes = 256;
std::optional<Header> parse_nersc(const File& file, const std::string& start);
std::optional<Header> parse_milc(const File& file, const std::string& start);
std::optional<Header> parse_openqcd(const File& file, const std::string& start);

// The fields of an ILDG or SciDAC file, each of which must have `reals_per_site`. `lattice` stands in for extents that
// the file does not state.
bool is_lime(const std::string& start);
std::vector<Header> parse_lime(const File& file, const std::optional<Extents>& lattice, std::int64_t reals_per_site,
                               std::size_t most_fields);

// Refuses absurd extents, so that sizes computed from them cannot overflow.
std::int64_t checked_volume(const Extents& lattice);
// For formats whose links run to the end of the file.
void check_file_size(const File& file, const Header& header);

// For links that are not stored as the library holds them.
void read_two_row_links(const ProcessGrid& grid, const std::string& path, const Payload& payload, double* links);
void read_openqcd_links(const ProcessGrid& grid, const std::string& path, const Payload& payload, double* links);

void append_nersc(const ProcessGrid& grid, NewFile& out, const double* links, double plaquette);
void append_ildg(const ProcessGrid& grid, NewFile& out, const double* links, double plaquette);
void append_scidac(const ProcessGrid& grid, NewFile& out, const double* data, int components, int records,
                   const std::string& description);

} // namespace qslash
