// Recognises a file's format, and hands it to that format's code.
#include "io/files.hpp"

#include "io/formats.hpp"

#include <algorithm>
#include <limits>

namespace qslash {
namespace {

// Puts the path in front of any error.
template <class Work>
auto naming(const std::string& path, Work work) {
    try {
        return work();
    } catch (const Error& error) {
        fail(error.fault, "{}: {}", path, error.what());
    }
}

// Only rank 0 parses, which spares the file system and leaves the ranks nothing to disagree on.
template <class Parse>
std::vector<Header> read_headers(const Communicator& comm, const std::string& path,
                                 const std::optional<Extents>& lattice, Parse parse) {
    static_assert(std::is_trivially_copyable_v<Header>);
    std::string bytes;
    comm.together([&] {
        if (comm.rank() != 0) return;
        const File file(path);
        require_of_file(file.size() > 0, "the file is empty");
        std::string start = file.read(0, std::min(file.size(), start_bytes));
        start.resize(start_bytes);
        const std::vector<Header> headers = parse(file, start);
        bytes.assign(reinterpret_cast<const char*>(headers.data()), headers.size() * sizeof(Header));
    });
    bytes = comm.broadcast(bytes);
    std::vector<Header> headers(bytes.size() / sizeof(Header));
    std::memcpy(headers.data(), bytes.data(), bytes.size());
    for (const Header& header : headers)
        if (lattice && *lattice != header.lattice)
            fail(Fault::file, "the file's lattice is {}, not {}", to_string(header.lattice), to_string(*lattice));
    return headers;
}

Header read_gauge_header(const Communicator& comm, const std::string& path, const std::optional<Extents>& lattice) {
    return read_headers(comm, path, lattice, [&](const File& file, const std::string& start) {
        if (is_lime(start)) return parse_lime(file, lattice, reals_per_gauge_site, 1);
        for (const auto parse : {parse_milc, parse_nersc, parse_openqcd})
            if (const auto header = parse(file, start)) return std::vector{*header};
        fail(Fault::file, "unknown format: not a NERSC, ILDG, SciDAC, MILC or openQCD file");
    })[0];
}

bool has_two_rows(const Header& header) { return header.payload.reals_per_site < reals_per_gauge_site; }

GaugeFileInfo summarise(const Header& header) {
    constexpr std::array names = {"nersc", "ildg", "scidac", "milc", "openqcd"};
    GaugeFileInfo info{names[int(header.format)], header.lattice, header.payload.bits,
                       header.payload.checksum_kind != ChecksumKind::none, std::nullopt};
    if (header.plaquette) {
        // A rebuilt row is only as good as the links are unitary, which is often to single precision.
        const double arithmetic = info.bits == 32 || has_two_rows(header) ? 1e-6 : 1e-10;
        info.plaquette = header.plaquette->value;
        info.plaquette_tolerance = header.plaquette->rounding + arithmetic;
    }
    return info;
}

void read_as_stored(const ProcessGrid& grid, const std::string& path, const Payload& payload, double* data) {
    const std::int64_t n = payload.reals_per_site;
    read_payload(grid.comm, path, payload, block_of(grid),
                 [&](std::int64_t site, const double* reals) { std::copy_n(reals, n, data + site * n); });
}

template <class Append>
void write_file(const ProcessGrid& grid, const std::string& path, Append append) {
    naming(path, [&] {
        NewFile out(grid.comm, path);
        append(out);
        out.commit();
    });
}

void check_shape(int components, int records) {
    require(components > 0 && records > 0, "components ({}) and records ({}) must be positive", components, records);
}

} // namespace

std::int64_t checked_volume(const Extents& lattice) {
    constexpr int largest = 8192;
    require_of_file(std::ranges::min(lattice) > 0 && std::ranges::max(lattice) <= largest,
                    "the lattice {} is absurd: extents must be from 1 to {}", to_string(lattice), largest);
    return volume(lattice);
}

void check_file_size(const File& file, const Header& header) {
    const std::int64_t size = header.payload.offset + checked_volume(header.lattice) * header.payload.site_bytes();
    require_of_file(file.size() == size, "the file is {}: it has {} bytes, and its header (lattice {}) calls for {}",
                    file.size() < size ? "truncated" : "too long", file.size(), to_string(header.lattice), size);
}

GaugeFileInfo probe_gauge_file(const Communicator& comm, const std::string& path,
                               const std::optional<Extents>& lattice) {
    return naming(path, [&] { return summarise(read_gauge_header(comm, path, lattice)); });
}

GaugeFileInfo read_gauge_file(const ProcessGrid& grid, const std::string& path, double* links) {
    return naming(path, [&] {
        const Header header = read_gauge_header(grid.comm, path, grid.global);
        const auto read = header.format == Format::openqcd ? read_openqcd_links
                          : has_two_rows(header)           ? read_two_row_links
                                                           : read_as_stored;
        read(grid, path, header.payload, links);
        return summarise(header);
    });
}

void verify_plaquette(const GaugeFileInfo& info, const std::string& path, double measured) {
    require_of_file(std::isfinite(measured), "{}: the links are so large that their plaquette is not finite", path);
    if (!info.plaquette || std::abs(measured - *info.plaquette) <= info.plaquette_tolerance) return;
    fail(Fault::file, "{}: the file states the plaquette {:.15g}, but its links give {:.15g}{}", path, *info.plaquette,
         measured,
         info.format == "openqcd" ? "; it is damaged, or from DDalphaAMG, which orders the links differently" : "");
}

void write_ildg(const ProcessGrid& grid, const std::string& path, const double* links, double plaquette) {
    write_file(grid, path, [&](NewFile& out) { append_ildg(grid, out, links, plaquette); });
}

void write_nersc(const ProcessGrid& grid, const std::string& path, const double* links, double plaquette) {
    write_file(grid, path, [&](NewFile& out) { append_nersc(grid, out, links, plaquette); });
}

void write_scidac(const ProcessGrid& grid, const std::string& path, const double* data, int components, int records,
                  const std::string& description) {
    check_shape(components, records);
    write_file(grid, path, [&](NewFile& out) { append_scidac(grid, out, data, components, records, description); });
}

void read_scidac(const ProcessGrid& grid, const std::string& path, double* data, int components, int records) {
    check_shape(components, records);
    const std::int64_t reals = 2 * std::int64_t(components);
    naming(path, [&] {
        const auto fields = read_headers(grid.comm, path, grid.global, [&](const File& file, const std::string& start) {
            require_of_file(is_lime(start), "not a SciDAC file");
            return parse_lime(file, grid.global, reals, std::numeric_limits<std::size_t>::max());
        });
        require_of_file(std::ssize(fields) == records, "the file holds {} records, not {}", fields.size(), records);
        for (int record = 0; record < records; ++record)
            read_as_stored(grid, path, fields[record].payload, data + record * volume(grid.local) * reals);
    });
}

} // namespace qslash
