// NERSC: lines of "KEY = value" between BEGIN_HEADER and END_HEADER, then links with two or three rows.
#include "io/formats.hpp"

#include "base/complex.hpp"

#include <algorithm>

namespace qslash {
namespace {

constexpr int reals_per_two_rows = 12;

Payload describe_links(std::string_view text) {
    Payload payload;
    const auto type = value_of_key(text, "datatype").value_or("");
    require_of_file(type == "4d_su3_gauge" || type == "4d_su3_gauge_3x3",
                    "DATATYPE is '{:.40}'; only 4D_SU3_GAUGE and 4D_SU3_GAUGE_3x3 are supported", type);
    if (type == "4d_su3_gauge") payload.reals_per_site = std::int64_t(4) * reals_per_two_rows;

    const auto real = value_of_key(text, "floating_point").value_or("ieee32"); // MILC leaves it out
    const auto size = real.substr(0, 6), order = real.substr(size.size());
    require_of_file((size == "ieee32" || size == "ieee64") && (order.empty() || order == "big" || order == "little"),
                    "FLOATING_POINT is '{:.40}'; only IEEE32 and IEEE64, BIG or LITTLE, are supported", real);
    payload.bits = size == "ieee32" ? 32 : 64;
    payload.byte_order = order == "little" ? std::endian::little : std::endian::big;
    payload.byte_order_is_guess = order.empty(); // codes disagree on what a bare IEEE32 means

    if (const auto checksum = value_of_key(text, "checksum")) {
        payload.checksum_kind = ChecksumKind::nersc;
        payload.checksum[0] = parse_checksum(checksum, "CHECKSUM");
    }
    return payload;
}

double link_trace(const ProcessGrid& grid, const double* links) {
    double sum = 0;
    for (std::int64_t link = 0; link < 4 * volume(grid.local); ++link) {
        const double* u = links + link * reals_per_link;
        sum += u[0] + u[8] + u[16];
    }
    grid.comm.reduce(&sum, 1, MPI_DOUBLE, MPI_SUM);
    return sum / (12 * double(volume(grid.global)));
}

// Where the line END_HEADER starts and stops. The same word inside a value does not count.
std::pair<std::size_t, std::size_t> find_last_line(std::string_view text) {
    for (std::size_t from = 0, to = 0; (to = text.find('\n', from)) != std::string_view::npos; from = to + 1)
        if (trim(text.substr(from, to - from)) == "end_header") return {from, to + 1};
    fail(Fault::file, "the file is truncated or damaged: its NERSC header has no END_HEADER line");
}

} // namespace

std::optional<Header> parse_nersc(const File& file, const std::string& start) {
    if (!plain_text(start).contains("begin_header")) return std::nullopt;
    const std::string bytes = file.read(0, std::min(file.size(), max_text_bytes));
    std::string text = plain_text(bytes);
    auto [keys_end, links_at] = find_last_line(text);
    text.resize(keys_end);

    Header header{.format = Format::nersc, .payload = describe_links(text), .plaquette = find_plaquette(text)};
    for (int mu = 0; mu < 4; ++mu)
        header.lattice[mu] = parse_number<int>(value_of_key(text, fmt::format("dimension_{}", mu + 1)),
                                               fmt::format("DIMENSION_{}", mu + 1));
    // The links may start with bytes that look like white space, so the file's size tells where blank lines end.
    const std::int64_t spare = file.size() - checked_volume(header.lattice) * header.payload.site_bytes();
    const auto blanks_end = std::int64_t(std::min(bytes.find_first_not_of(" \t\r\n", links_at), bytes.size()));
    if (bytes.find("\r\n") < keys_end && bytes.compare(links_at - 1, 2, "\r\n") == 0) ++links_at;
    header.payload.offset = std::clamp(spare, std::int64_t(links_at), blanks_end);
    check_file_size(file, header);
    return header;
}

void read_two_row_links(const ProcessGrid& grid, const std::string& path, const Payload& payload, double* links) {
    read_payload(grid.comm, path, payload, block_of(grid), [&](std::int64_t site, const double* reals) {
        for (std::int64_t mu = 0; mu < 4; ++mu) {
            Vector<6, double> rows;
            std::memcpy(&rows, reals + mu * reals_per_two_rows, sizeof rows);
            const Vector<3, double> last = third_row(rows);
            double* link = links + (4 * site + mu) * reals_per_link;
            std::memcpy(link, &rows, sizeof rows);
            std::memcpy(link + reals_per_two_rows, &last, sizeof last);
        }
    });
}

void append_nersc(const ProcessGrid& grid, NewFile& out, const double* links, double plaquette) {
    std::string keys = "BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = 4D_SU3_GAUGE_3x3\nSTORAGE_FORMAT = 1.0\n";
    for (int mu = 0; mu < 4; ++mu) keys += fmt::format("DIMENSION_{} = {}\n", mu + 1, grid.global[mu]);
    for (int mu = 0; mu < 4; ++mu) keys += fmt::format("BOUNDARY_{} = PERIODIC\n", mu + 1);
    keys += fmt::format("LINK_TRACE = {:.10f}\nPLAQUETTE = {:.15f}\nFLOATING_POINT = IEEE64BIG\nCREATOR = qslash\n",
                        link_trace(grid, links), plaquette);
    const auto header = [&](std::uint32_t sum) { return fmt::format("{}CHECKSUM = {:08x}\nEND_HEADER\n", keys, sum); };
    // The checksum is known only after the links are written; it has a fixed width, so it can be filled in then.
    out.append(header(0));
    const Checksum checksum = append_payload(grid, out, links, reals_per_gauge_site, ChecksumKind::nersc);
    out.overwrite(0, header(checksum[0]));
}

} // namespace qslash
