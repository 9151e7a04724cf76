// MILC version 5: a binary header and single-precision links, both in the writer's byte order.
#include "io/formats.hpp"

namespace qslash {

std::optional<Header> parse_milc(const File& file, const std::string& start) {
    constexpr std::uint32_t magic = 20103;
    constexpr int extents_at = 4, site_order_at = 84, checksum_at = 88, links_at = 96;
    for (const auto order : {std::endian::big, std::endian::little}) {
        const auto word = [&](int offset) { return load_number<std::uint32_t>(&start[offset], order); };
        if (word(0) != magic) continue;
        file.require_size(links_at);
        require_of_file(word(site_order_at) == 0, "MILC files with a site list are not supported");
        Header header{.format = Format::milc,
                      .payload = {.offset = links_at,
                                  .bits = 32,
                                  .byte_order = order,
                                  .checksum_kind = ChecksumKind::milc,
                                  .checksum = {word(checksum_at), word(checksum_at + 4)}}};
        for (int mu = 0; mu < 4; ++mu) header.lattice[mu] = int(word(extents_at + 4 * mu));
        check_file_size(file, header);
        return header;
    }
    return std::nullopt;
}

} // namespace qslash
