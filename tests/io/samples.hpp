// Gauge files built byte by byte, with no code from the library, and a fixture that reads them.
#pragma once

#include <bit>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "reference/links.hpp"
#include "support/folders.hpp"
#include "support/lattice.hpp"

namespace test {

struct Encoding {
    int bits = 64;
    std::endian order = std::endian::big;
    int rows = 3;
};

inline constexpr std::endian big = std::endian::big, little = std::endian::little;

template <class Number>
std::string bytes_of(Number number, std::endian order) {
    std::string bytes(sizeof number, '\0');
    std::memcpy(bytes.data(), &number, sizeof number);
    if (order != std::endian::native) std::ranges::reverse(bytes);
    return bytes;
}

inline std::string encode(const Array& numbers, const Encoding& e) {
    std::string bytes;
    for (std::size_t k = 0; k < numbers.size(); ++k) {
        if (e.rows == 2 && k % 9 >= 6) continue;
        for (const double x : {numbers[k].real(), numbers[k].imag()})
            bytes += e.bits == 32 ? bytes_of(static_cast<float>(x), e.order) : bytes_of(x, e.order);
    }
    return bytes;
}

inline std::vector<std::uint32_t> words_of(const std::string& bytes, std::endian order) {
    std::vector<std::uint32_t> words(bytes.size() / 4);
    for (std::size_t k = 0; k < 4 * words.size(); ++k)
        words[k / 4] |= std::uint32_t{static_cast<unsigned char>(bytes[k])} << 8 * (order == big ? 3 - k % 4 : k % 4);
    return words;
}

// The two sums of MILC and SciDAC.
inline std::array<std::uint32_t, 2> rotated_sums(const std::vector<std::uint32_t>& words) {
    std::array<std::uint32_t, 2> sums{};
    for (std::size_t k = 0; k < words.size(); ++k) {
        sums[0] ^= std::rotl(words[k], static_cast<int>(k % 29));
        sums[1] ^= std::rotl(words[k], static_cast<int>(k % 31));
    }
    return sums;
}

inline std::uint32_t bitwise_crc32(const std::string& bytes) {
    std::uint32_t crc = ~0U;
    for (const unsigned char byte : bytes) {
        crc ^= byte;
        for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc % 2 * 0xedb88320U);
    }
    return ~crc;
}

template <class... Parts>
std::string concatenated(const Parts&... parts) {
    std::ostringstream text;
    (text << ... << parts);
    return text.str();
}

// Replaces every occurrence, of which there must be one.
inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
    EXPECT_TRUE(text.contains(from)) << from;
    for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
    return text;
}

inline std::string nersc_header(const Links& u, const Encoding& e, double stated_plaquette, int decimals = 12) {
    std::uint32_t sum = 0;
    for (const std::uint32_t word : words_of(encode(u.array, e), e.order)) sum += word;
    std::string text = concatenated("BEGIN_HEADER\nDATATYPE = 4D_SU3_GAUGE", e.rows == 3 ? "_3x3\n" : "\n");
    for (int mu = 0; mu < 4; ++mu) text += concatenated("DIMENSION_", mu + 1, " = ", u.extents[mu], "\n");
    return concatenated(text, "FLOATING_POINT = IEEE", e.bits, e.order == big ? "BIG" : "LITTLE",
                        "\nPLAQUETTE = ", std::fixed, std::setprecision(decimals), stated_plaquette,
                        "\nCHECKSUM = ", std::hex, sum, "\nEND_HEADER\n");
}

inline std::string nersc_file(const Links& u, const Encoding& e = {}) {
    return nersc_header(u, e, plaquette(u)) + encode(u.array, e);
}

inline std::string milc_file(const Links& u, std::endian order = little) {
    const std::string data = encode(u.array, {32, order});
    std::string bytes = bytes_of(20103, order);
    for (const int extent : u.extents) bytes += bytes_of(extent, order);
    bytes += std::string(64, '\0') + bytes_of(0, order);
    for (const std::uint32_t sum : rotated_sums(words_of(data, order))) bytes += bytes_of(sum, order);
    return bytes + data;
}

inline std::string openqcd_file(const Links& u) {
    const Extents& l = u.extents;
    std::string bytes;
    for (const int mu : {3, 0, 1, 2}) bytes += bytes_of(l[mu], little);
    bytes += bytes_of(3 * plaquette(u), little);
    for (std::size_t site = 0; site < volume(l); ++site) {
        const auto [z, y, x, t] = coordinates_of({l[2], l[1], l[0], l[3]}, site);
        const Coordinates here{x, y, z, t};
        if (parity_of(here) == 0) continue;
        for (const int mu : {3, 0, 1, 2})
            for (const Colour& link : {u.at(here, mu), u.at(shifted(l, here, mu, -1), mu)})
                bytes += encode(Array(link.entries.begin(), link.entries.end()), {64, little});
    }
    return bytes;
}

inline std::string lime_record(std::string type, std::string data) {
    const std::string front = bytes_of(0x456789ab, big) + bytes_of(0x00010000, big) + bytes_of(data.size(), big);
    type.resize(128);
    data.resize((data.size() + 7) / 8 * 8);
    return front + type + data;
}

// A binary record and its checksum.
inline std::string lime_field(const std::string& type, const Extents& l, const Array& field, int bits) {
    const std::string data = encode(field, {bits});
    const std::size_t site_bytes = data.size() / volume(l);
    std::vector<std::uint32_t> crcs;
    for (std::size_t at = 0; at < data.size(); at += site_bytes)
        crcs.push_back(bitwise_crc32(data.substr(at, site_bytes)));
    const auto [a, b] = rotated_sums(crcs);
    return lime_record(type, data) +
           lime_record("scidac-checksum", concatenated(std::hex, "<suma>0x", a, "</suma><sumb>", b, "</sumb>"));
}

inline std::string ildg_format(const Extents& l, int bits) {
    return concatenated("<ildgFormat><field>su3gauge</field><precision>", bits, "</precision><lx>", l[0], "</lx><ly>",
                        l[1], "</ly><lz>", l[2], "</lz><lt>", l[3], "</lt></ildgFormat>");
}

inline std::string ildg_file(const Links& u, int bits = 64) {
    return lime_record("ildg-format", ildg_format(u.extents, bits)) +
           lime_field("ildg-binary-data", u.extents, u.array, bits);
}

inline std::string scidac_start(const Extents& l, int volume_format = 0) {
    return lime_record("scidac-private-file-xml", concatenated("<dims>", l[0], " ", l[1], " ", l[2], " ", l[3],
                                                               " </dims><volfmt>", volume_format, "</volfmt>", '\0'));
}

inline std::string scidac_field(const Extents& l, const Array& field, int bits = 64) {
    return lime_record("scidac-private-record-xml",
                       concatenated("<precision>", bits == 32 ? 'F' : 'D', "</precision>", '\0')) +
           lime_field("scidac-binary-data", l, field, bits);
}

inline std::string scidac_file(const Links& u, int bits = 64) {
    return scidac_start(u.extents) + scidac_field(u.extents, u.array, bits);
}

inline std::string contents_of(const std::string& path) {
    return concatenated(std::ifstream(path, std::ios::binary).rdbuf());
}

// Files are read on the host, so one back end is enough.
class FileTest : public testing::Test {
protected:
    const char* save(const std::string& bytes) const {
        on_first_rank([&] { std::ofstream(path, std::ios::binary) << bytes; });
        return path.c_str();
    }
    qslash_status read(const std::string& bytes) const { return qslash_gauge_read(lattice.gauge(), save(bytes)); }

    const Extents extents{4, 2, 6, 8}; // unequal, to tell the directions apart
    const Links u = formula_links(extents, 7);
    const Lattice lattice{best_cpu, extents};
    const TemporaryFolder folder;
    const std::string path = folder.file("field");
};

} // namespace test
