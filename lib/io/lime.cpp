// ILDG and SciDAC: a LIME container, which is a sequence of typed records. Text records describe the binary record
// that follows them, and a checksum record comes after it.
#include "io/formats.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

namespace qslash {
namespace {

// A record's header: magic number, version, flags, length of the data, and type. Records start at multiples of 8.
constexpr std::uint32_t magic = 0x456789ab;
constexpr int length_at = 8, type_at = 16, header_bytes = 144;
constexpr std::uint32_t begins_message = 0x8000, ends_message = 0x4000;

std::int64_t padded(std::int64_t length) { return (length + 7) / 8 * 8; }

struct Record {
    std::string type;
    std::int64_t offset, length;
    bool ends_message;
};

Record read_record(const File& file, std::int64_t at) {
    const std::string header = file.read(at, header_bytes);
    require_of_file(is_lime(header), "the file is damaged: there is no LIME record at byte {}", at);
    const std::string type(trim(plain_text(header.c_str() + type_at)));
    const auto length = load_number<std::uint64_t>(&header[length_at], std::endian::big);
    const std::int64_t offset = at + header_bytes, left = file.size() - offset;
    require_of_file(length <= std::uint64_t(left),
                    "the file is truncated: its record '{}' claims {} bytes, and {} are left", type, length, left);
    const auto version_and_flags = load_number<std::uint32_t>(&header[4], std::endian::big);
    return {type, offset, std::int64_t(length), (version_and_flags & ends_message) != 0};
}

// What the text records so far say about the next binary record.
struct Description {
    std::optional<Extents> lattice;
    int bits = 0;             // 0 if not stated
    bool is_global = false;   // a few numbers, not a field
    bool is_from_qio = false; // which always adds a checksum

    void set_lattice(const Extents& stated) {
        require_of_file(lattice.value_or(stated) == stated, "the file states two lattices, {} and {}",
                        to_string(lattice.value_or(stated)), to_string(stated));
        lattice = stated;
    }

    void set_precision(std::string_view xml) {
        const auto precision = value_of_element(xml, "precision").value_or("");
        bits = precision == "32" || precision == "f" ? 32 : precision == "64" || precision == "d" ? 64 : 0;
        require_of_file(bits != 0 || precision.empty(), "the precision '{:.40}' is not supported", precision);
    }

    void read_ildg_format(std::string_view xml) {
        const auto field = value_of_element(xml, "field").value_or("su3gauge");
        require_of_file(field == "su3gauge", "the field is '{:.40}'; only su3gauge is supported", field);
        const auto extent = [&](const char* tag) { return parse_number<int>(value_of_element(xml, tag), tag); };
        set_lattice({extent("lx"), extent("ly"), extent("lz"), extent("lt")});
        set_precision(xml);
    }

    void read_scidac_file(std::string_view xml) {
        require_of_file(value_of_element(xml, "volfmt").value_or("0") == "0",
                        "this is one part of a SciDAC field in many files; only single files are supported");
        std::istringstream dims{std::string(value_of_element(xml, "dims").value_or(""))};
        std::vector<int> l;
        for (std::string word; dims >> word;) l.push_back(parse_number<int>(word, "dims"));
        require_of_file(l.size() == 4, "the lattice has {} dimensions; it must have 4", l.size());
        set_lattice({l[0], l[1], l[2], l[3]});
    }

    void read_scidac_record(std::string_view xml) {
        is_from_qio = true;
        is_global = value_of_element(xml, "globaldata") == "1" || value_of_element(xml, "recordtype") == "1";
        if (!is_global) set_precision(xml);
    }
};

Header describe_field(const Record& record, const Description& stated, const std::optional<Extents>& given,
                      std::int64_t reals_per_site) {
    const auto lattice = stated.lattice ? stated.lattice : given;
    if (!lattice) fail(Fault::file, "the file does not state its lattice, so the extents must be given");
    const std::int64_t sites = checked_volume(*lattice), site_bytes = record.length / sites;
    const int bits = stated.bits != 0 ? stated.bits : site_bytes == 4 * reals_per_site ? 32 : 64;
    const Payload payload{.offset = record.offset, .reals_per_site = reals_per_site, .bits = bits};
    require_of_file(record.length % sites == 0 && site_bytes == payload.site_bytes(),
                    "a field of {} bytes does not fit the lattice {} with {} complex components of {} bits per site",
                    record.length, to_string(*lattice), reals_per_site / 2, bits);
    return {record.type == "ildg-binary-data" ? Format::ildg : Format::scidac, *lattice, payload};
}

std::string record_header(std::string_view type, std::uint64_t flags, std::int64_t length) {
    constexpr std::uint64_t version = 1;
    std::string header(header_bytes, '\0');
    store_big_endian(header.data(), std::uint64_t(magic) << 32 | version << 16 | flags);
    store_big_endian(&header[length_at], length);
    return header.replace(type_at, type.size(), type);
}

void append_text(NewFile& out, std::string_view type, std::uint32_t flags, std::string text) {
    const std::string header = record_header(type, flags, std::ssize(text));
    text.resize(padded(std::ssize(text)));
    out.append(header + text);
}

void append_xml(NewFile& out, std::string_view type, std::uint32_t flags, const std::string& element) {
    append_text(out, type, flags, R"(<?xml version="1.0" encoding="UTF-8"?>)" + element);
}

void append_file_description(const Extents& l, NewFile& out, const std::string& description) {
    append_xml(out, "scidac-private-file-xml", begins_message,
               fmt::format("<scidacFile><version>1.1</version><spacetime>4</spacetime><dims>{} {} {} {} </dims>"
                           "<volfmt>0</volfmt></scidacFile>",
                           l[0], l[1], l[2], l[3]));
    append_xml(out, "scidac-file-xml", ends_message, "<info>" + escape_xml(description) + "</info>");
}

// QIO's name for what a site holds: `count` objects of `components` complex numbers.
struct SiteType {
    const char* name;
    int colours, spins, components, count;
};

// The date is left open, so that the same field gives the same file.
void append_field_description(NewFile& out, const SiteType& type, int index) {
    append_xml(out, "scidac-private-record-xml", begins_message,
               fmt::format("<scidacRecord><version>1.1</version><date>unstated</date><recordtype>0</recordtype>"
                           "<datatype>{}</datatype><precision>D</precision><colors>{}</colors><spins>{}</spins>"
                           "<typesize>{}</typesize><datacount>{}</datacount></scidacRecord>",
                           type.name, type.colours, type.spins, 16 * type.components, type.count));
    append_xml(out, "scidac-record-xml", 0, fmt::format("<record>{}</record>", index));
}

void append_field(const ProcessGrid& grid, NewFile& out, std::string_view type, const double* data,
                  std::int64_t reals_per_site) {
    out.append(record_header(type, 0, 8 * reals_per_site * volume(grid.global)));
    const Checksum sums = append_payload(grid, out, data, reals_per_site, ChecksumKind::scidac);
    append_xml(out, "scidac-checksum", ends_message,
               fmt::format("<scidacChecksum><version>1.0</version><suma>{:08x}</suma><sumb>{:08x}</sumb>"
                           "</scidacChecksum>",
                           sums[0], sums[1]));
}

} // namespace

bool is_lime(const std::string& start) { return load_number<std::uint32_t>(start.data(), std::endian::big) == magic; }

std::vector<Header> parse_lime(const File& file, const std::optional<Extents>& lattice, std::int64_t reals_per_site,
                               std::size_t most_fields) {
    std::vector<Header> fields;
    std::optional<StatedPlaquette> plaquette;
    Description next;
    bool awaits_checksum = false;
    for (std::int64_t at = 0; at < file.size();) {
        const Record record = read_record(file, at);
        at = record.offset + padded(record.length);
        const auto text = [&] { return plain_text(file.read(record.offset, std::min(record.length, max_text_bytes))); };
        if (record.type == "ildg-binary-data" || record.type == "scidac-binary-data") {
            // A parallel writer that died leaves data of full length, with holes, and nothing after them.
            require_of_file(!next.is_from_qio || record.ends_message || at < file.size(),
                            "the file is truncated: it ends before its checksum");
            awaits_checksum = !next.is_global && fields.size() < most_fields;
            if (awaits_checksum) fields.push_back(describe_field(record, next, lattice, reals_per_site));
            next = {.lattice = next.lattice};
        } else if (record.type == "scidac-checksum" && std::exchange(awaits_checksum, false)) {
            const std::string xml = text();
            fields.back().payload.checksum_kind = ChecksumKind::scidac;
            fields.back().payload.checksum = {parse_checksum(value_of_element(xml, "suma"), "suma"),
                                              parse_checksum(value_of_element(xml, "sumb"), "sumb")};
        } else if (record.type == "xlf-info" && !plaquette) {
            plaquette = find_plaquette(text());
        } else if (fields.size() < most_fields) {
            if (record.type == "ildg-format") next.read_ildg_format(text());
            if (record.type == "scidac-private-file-xml") next.read_scidac_file(text());
            if (record.type == "scidac-private-record-xml") next.read_scidac_record(text());
        }
    }
    require_of_file(!fields.empty(), "the file is truncated or holds no field: it has no binary record");
    fields[0].plaquette = plaquette;
    return fields;
}

void append_ildg(const ProcessGrid& grid, NewFile& out, const double* links, double plaquette) {
    const Extents& l = grid.global;
    append_file_description(l, out, "qslash gauge field");
    append_field_description(out, {"QDP_D3_ColorMatrix", 3, 1, 9, 4}, 0);
    append_xml(out, "ildg-format", 0,
               fmt::format(R"(<ildgFormat xmlns="http://www.lqcd.org/ildg"><version>1.0</version>)"
                           "<field>su3gauge</field><precision>64</precision>"
                           "<lx>{}</lx><ly>{}</ly><lz>{}</lz><lt>{}</lt></ildgFormat>",
                           l[0], l[1], l[2], l[3]));
    append_text(out, "ildg-data-lfn", 0, "lfn://");
    append_field(grid, out, "ildg-binary-data", links, reals_per_gauge_site);
    append_text(out, "xlf-info", begins_message | ends_message, fmt::format("plaquette = {:.15f}\n", plaquette));
}

void append_scidac(const ProcessGrid& grid, NewFile& out, const double* data, int components, int records,
                   const std::string& description) {
    const SiteType type = components == 12  ? SiteType{"QDP_D3_DiracFermion", 3, 4, 12, 1}
                          : components == 3 ? SiteType{"QDP_D3_ColorVector", 3, 1, 3, 1}
                                            : SiteType{"QDP_D_Complex", 1, 1, 1, components};
    const std::int64_t reals = 2 * std::int64_t(components);
    append_file_description(grid.global, out, description);
    for (int record = 0; record < records; ++record) {
        append_field_description(out, type, record);
        append_field(grid, out, "scidac-binary-data", data + record * volume(grid.local) * reals, reals);
    }
}

} // namespace qslash
