// Sound files: those of other codes, those built here, and our own.
#include "samples.hpp"

#include <sys/stat.h>

namespace test {
namespace {

template <class Check>
void on_every_grid(const Extents& extents, const Check& check) {
    for (const Extents& grid : possible_grids(extents, rank_count())) {
        SCOPED_TRACE("grid " + testing::PrintToString(grid));
        qslash_context_options options = context_options(best_cpu, extents);
        std::ranges::copy(grid, options.grid);
        check(Lattice(options));
    }
}

Array rounded(Array numbers, int bits) {
    if (bits == 32)
        for (Complex& z : numbers) z = std::complex<float>(z);
    return numbers;
}

Array read_fields(const Lattice& lattice, const std::string& path, int components, int records) {
    Array local(lattice.info().local_volume * components * records);
    REQUIRE_OK(qslash_scidac_read(lattice.context(), path.c_str(), reals(local), components, records));
    return lattice.gather(local, components);
}

struct PublicFile {
    const char *name, *format;
    Extents extents;
    int bits;
    bool has_checksum, has_plaquette;
    double plaquette;
};

std::ostream& operator<<(std::ostream& out, const PublicFile& file) { return out << file.name; }

const PublicFile public_files[] = {
    {"nersc/GF_555_6.1", "nersc", {6, 6, 6, 6}, 32, true, true, 0.501745775251028},
    {"nersc/cps_ckpoint_lat.500", "nersc", {4, 8, 8, 8}, 64, true, true, 0.511769190023723},
    {"nersc/milc_lat.test.archive", "nersc", {4, 4, 4, 4}, 32, true, true, 0.594850157930849},
    {"nersc/nersc.l8t4b3360", "nersc", {8, 8, 8, 4}, 64, true, true, 0.503866446949594},
    {"nersc/qlua_test.nersc", "nersc", {4, 4, 4, 8}, 64, true, true, 0.000452235360073},
    {"lime/L4T8conf", "ildg", {4, 4, 4, 8}, 64, true, true, 0.635005572228871},
    {"lime/ildg.l8t4b3360", "ildg", {8, 8, 8, 4}, 64, true, false, 0.503866446949594},
    {"lime/ildg.l8t4b3360_QUDA", "scidac", {8, 8, 8, 4}, 64, true, false, 0.311637548993232},
    {"lime/lat.sample.l4444.ildg", "ildg", {4, 4, 4, 4}, 32, true, false, 0.594850158947151},
    {"lime/lat.sample.l4444.scidac", "scidac", {4, 4, 4, 4}, 32, true, false, 0.594850158947151},
    {"lime/lat.sample.l4448.foreign", "ildg", {4, 4, 4, 8}, 32, false, false, 0.569055724369011},
    {"lime/lat.sample.l8", "scidac", {8, 8, 8, 8}, 32, true, false, 0.873640874413250},
    {"lime/latticeqcdjl_wilson_conf_00000100.ildg", "ildg", {4, 4, 4, 4}, 64, false, false, 0.565800226845286},
    {"lime/nissa_fixed_conf", "ildg", {4, 4, 4, 8}, 64, true, false, 0.635005572228871},
    {"lime/qlua_random-gauge.qio", "ildg", {4, 4, 4, 8}, 64, true, false, 0.994764948925992},
    {"lime/weak_field.lime", "ildg", {4, 4, 4, 8}, 64, true, false, 0.994804132266700},
    {"milc/lat.sample.hisq.f211b670.l6666", "milc", {6, 6, 6, 6}, 32, true, false, 0.559339926017799},
    {"milc/lat.sample.l4444", "milc", {4, 4, 4, 4}, 32, true, false, 0.594850158947151},
    {"milc/lat.sample.l4448", "milc", {4, 4, 4, 8}, 32, true, false, 0.569055724369011},
    {"milc/lat.sample.l8888", "milc", {8, 8, 8, 8}, 32, true, false, 0.593560240432841},
    {"openqcd/openQCD_qcd1_ob_L8T8_b12.0_c1.1329_k0.07n1", "openqcd", {8, 8, 8, 8}, 64, false, true, 0.766584520010765},
    {"openqcd/ym_craypat_openmp1_run3n1", "openqcd", {8, 8, 4, 12}, 64, false, true, 0.590948419725202},
};

class PublicGaugeFile : public testing::TestWithParam<PublicFile> {};

TEST_P(PublicGaugeFile, GivesItsPlaquetteOnEveryGrid) {
    SKIP_WITHOUT_GAUGE_FILES();
    const PublicFile& file = GetParam();
    const std::string path = gauge_file(file.name);
    qslash_file_info info;
    REQUIRE_OK(qslash_file_probe(MPI_COMM_WORLD, path.c_str(), file.extents.data(), &info));
    EXPECT_STREQ(info.format, file.format);
    EXPECT_EQ(info.bits, file.bits);
    EXPECT_EQ(info.has_checksum != 0, file.has_checksum);
    EXPECT_EQ(info.has_plaquette != 0, file.has_plaquette);

    const auto check = [&](const Lattice& lattice) {
        double measured = 0;
        REQUIRE_OK(qslash_gauge_read(lattice.gauge(), path.c_str()));
        REQUIRE_OK(qslash_gauge_plaquette(lattice.gauge(), &measured));
        EXPECT_NEAR(measured, file.plaquette, 1e-14);
    };
    on_every_grid(file.extents, check);
    // 6^4 cannot be split into even extents, so there each rank reads the whole file.
    if (possible_grids(file.extents, rank_count()).empty()) check(Lattice(best_cpu, file.extents, MPI_COMM_SELF));
}

INSTANTIATE_TEST_SUITE_P(, PublicGaugeFile, testing::ValuesIn(public_files));

TEST(PublicFields, SinglePrecisionMilcFieldsGiveTheirNorms) {
    SKIP_WITHOUT_GAUGE_FILES();
    const Lattice lattice(best_cpu, {8, 8, 8, 8});
    for (const auto& [name, components, expected] : {std::tuple{"fields/fat.l8", 36, 3452780.124353445},
                                                     {"fields/long.l8", 36, 1343.7047172227476},
                                                     {"fields/ksvector.src.sample.l8", 3, 6903550.726478364},
                                                     {"fields/ksvector.ans.Minv.sample.l8", 3, 12219.209411499947}})
        EXPECT_NEAR(norm2(read_fields(lattice, gauge_file(name), components, 1)) / expected, 1, 1e-12) << name;
}

class Files : public FileTest {
protected:
    // Starts from other links each time, so that a read that does nothing fails.
    Array links_from(const std::string& bytes) const {
        lattice.load_links(unit_links(extents).array);
        REQUIRE_OK(read(bytes));
        return lattice.links();
    }
};

TEST_F(Files, EveryFormatGivesItsExactLinksOnEveryGrid) {
    struct Sample {
        const char* format;
        int bits;
        std::string bytes;
    };
    const Sample samples[] = {{"nersc", 64, nersc_file(u, {64, big})}, {"nersc", 64, nersc_file(u, {64, little})},
                              {"nersc", 32, nersc_file(u, {32, big})}, {"nersc", 32, nersc_file(u, {32, little})},
                              {"ildg", 64, ildg_file(u, 64)},          {"ildg", 32, ildg_file(u, 32)},
                              {"scidac", 64, scidac_file(u, 64)},      {"scidac", 32, scidac_file(u, 32)},
                              {"milc", 32, milc_file(u, big)},         {"milc", 32, milc_file(u, little)},
                              {"openqcd", 64, openqcd_file(u)}};
    for (const Sample& sample : samples) {
        SCOPED_TRACE(concatenated("sample ", &sample - samples));
        qslash_file_info info;
        REQUIRE_OK(qslash_file_probe(MPI_COMM_WORLD, save(sample.bytes), nullptr, &info));
        EXPECT_STREQ(info.format, sample.format);
        EXPECT_EQ(info.bits, sample.bits);
        EXPECT_EQ(std::to_array(info.lattice), extents);
        on_every_grid(extents, [&](const Lattice& split) {
            REQUIRE_OK(qslash_gauge_read(split.gauge(), path.c_str()));
            EXPECT_TRUE(split.links() == rounded(u.array, sample.bits));
        });
    }
}

TEST_F(Files, TwoRowsAreKeptAsStoredAndTheThirdIsRebuilt) {
    for (const Encoding e : {Encoding{64, big, 2}, {64, little, 2}, {32, big, 2}, {32, little, 2}}) {
        const Array links = links_from(nersc_file(u, e));
        EXPECT_TRUE(encode(links, {64, big, 2}) == encode(rounded(u.array, e.bits), {64, big, 2}));
        EXPECT_LT(distance(links, u.array), e.bits == 32 ? 1e-7 : 1e-15);
    }
}

TEST_F(Files, NerscHeadersAreReadHoweverTheyAreTyped) {
    const std::string header = nersc_header(u, {}, plaquette(u));
    std::string lower_case = header;
    for (char& c : lower_case) c = static_cast<char>(std::tolower(c));
    for (const std::string& variant :
         {lower_case, replaced(header, "\n", "\r\n"), replaced(header, "\n", "\r"), replaced(header, " = ", "="),
          replaced(header, " = ", " \t=   "), replaced(header, "\n", "  \n\n"), replaced(header, "\nD", "\n\t D"),
          "\xEF\xBB\xBF" + header, "\n" + header, replaced(header, "CHECKSUM = ", "CHECKSUM = 0X"),
          replaced(header, "IEEE64BIG", "\"IEEE64BIG\""),
          replaced(header, "DATATYPE", "LABEL = a=b END_HEADER\nID =\nchecksums = \"0 0\"\nDATATYPE")}) {
        SCOPED_TRACE(variant);
        EXPECT_TRUE(links_from(variant + encode(u.array, {})) == u.array);
        qslash_file_info info;
        REQUIRE_OK(qslash_file_probe(MPI_COMM_WORLD, path.c_str(), nullptr, &info));
        EXPECT_TRUE(info.has_checksum && info.has_plaquette);
    }
}

TEST_F(Files, NerscLinksMayStartWithALineFeed) {
    Links v = u;
    v.array[0].real(std::bit_cast<double>((std::bit_cast<std::uint64_t>(v.array[0].real()) & ~0xffULL) | '\n'));
    const Encoding e{64, little};
    for (const char* line_end : {"\n", "\r", "\r\n"})
        EXPECT_TRUE(links_from(replaced(nersc_header(v, e, plaquette(v)), "\n", line_end) + encode(v.array, e)) ==
                    v.array);
}

TEST_F(Files, TheChecksumPicksAnUnstatedByteOrder) {
    for (const int bits : {32, 64}) {
        EXPECT_TRUE(links_from(replaced(nersc_file(u, {bits, big}), "BIG\n", "\n")) == rounded(u.array, bits));
        EXPECT_TRUE(links_from(replaced(nersc_file(u, {bits, little}), "LITTLE\n", "\n")) == rounded(u.array, bits));
    }
    EXPECT_TRUE(links_from(replaced(nersc_file(u, {32}), "FLOATING_POINT = IEEE32BIG\n", "")) == rounded(u.array, 32));
}

TEST_F(Files, LimeFilesMayHoldLooseXmlAndOtherRecords) {
    const std::string xml = "\r\n<?xml?><ildgFormat a=\"b>\r\n<Precision>\r\n64\r\n</Precision><lxx>9</lxx>"
                            "<LX> 4 </LX><ly >2</ly >\t<lz unit=\"a\">6</lz><lt>8</lt>";
    const std::string global_numbers = lime_record("scidac-private-record-xml", "<recordtype>1</recordtype>") +
                                       lime_field("scidac-binary-data", {1, 1, 1, 1}, Array(2), 64);
    std::string bytes = lime_record("alien", "?") + global_numbers + lime_record("ildg-format", xml) +
                        lime_field("ildg-binary-data", extents, u.array, 64) + scidac_field(extents, Array(384)) +
                        lime_record("ildg-data-lfn", "x");
    bytes.resize(bytes.size() - 7); // the last padding
    EXPECT_TRUE(links_from(bytes) == u.array);
}

TEST_F(Files, BareIldgDataTakeTheCallersLattice) {
    for (const int bits : {32, 64})
        EXPECT_TRUE(links_from(lime_record("ildg-binary-data", encode(u.array, {bits}))) == rounded(u.array, bits));
    qslash_file_info info;
    EXPECT_FAILS(qslash_file_probe(MPI_COMM_WORLD, path.c_str(), nullptr, &info), QSLASH_FILE_ERROR, "extents");
}

TEST_F(Files, WrittenLinksAreInStandardOrderAndComeBackExactly) {
    const Links v{extents, Complex(1.01) * u.array}; // not unitary, and must stay so
    for (const qslash_file_format format : {QSLASH_FILE_ILDG, QSLASH_FILE_NERSC})
        on_every_grid(extents, [&](const Lattice& split) {
            split.load_links(v.array);
            REQUIRE_OK(qslash_gauge_write(split.gauge(), path.c_str(), format));
            qslash_file_info info;
            REQUIRE_OK(qslash_file_probe(MPI_COMM_WORLD, path.c_str(), nullptr, &info));
            EXPECT_STREQ(info.format, format == QSLASH_FILE_ILDG ? "ildg" : "nersc");
            EXPECT_TRUE(info.has_checksum && info.has_plaquette);
            const std::string bytes = contents_of(path);
            EXPECT_TRUE(bytes.contains(encode(v.array, {})));
            EXPECT_TRUE(links_from(bytes) == v.array);
        });
}

TEST_F(Files, NerscStatesTheLinkTrace) {
    lattice.load_links(make_links(extents, [](const Coordinates&, int) { return diagonal(0.25, 0.5, 1.5); }).array);
    REQUIRE_OK(qslash_gauge_write(lattice.gauge(), path.c_str(), QSLASH_FILE_NERSC));
    EXPECT_TRUE(contents_of(path).contains("\nLINK_TRACE = 0.7500000000\n"));
}

TEST_F(Files, FieldsComeBackExactlyFromAnyGrid) {
    // With 3001 components a rank's part takes several transfers, which end in the middle of a row of sites.
    for (const auto& shape : {std::pair{1, 1}, {3, 2}, {12, 12}, {3001, 1}}) {
        const int components = shape.first, records = shape.second;
        const Array fields = formula_field({extents, components}, 1, records);
        on_every_grid(extents, [&](const Lattice& split) {
            const Array local = split.scatter(fields, components);
            REQUIRE_OK(qslash_scidac_write(split.context(), path.c_str(), reals(local), components, records, ""));
            EXPECT_TRUE(read_fields(lattice, path, components, records) == fields);
        });
    }
}

TEST_F(Files, EachRecordHasItsOwnPrecision) {
    const Array first = formula_field({extents, 3}, 1), second = formula_field({extents, 3}, 2);
    save(scidac_start(extents) + scidac_field(extents, first, 32) + scidac_field(extents, second, 64));
    Array expected = rounded(first, 32);
    append(expected, second);
    EXPECT_TRUE(read_fields(lattice, path, 3, 2) == expected);
}

TEST_F(Files, ADescriptionStaysText) {
    const Array field(lattice.info().local_volume);
    REQUIRE_OK(qslash_scidac_write(lattice.context(), path.c_str(), reals(field), 1, 1, "κ < 1 & {} </info>\x01!"));
    EXPECT_TRUE(contents_of(path).contains("<info>κ &lt; 1 &amp; {} &lt;/info&gt; !</info>"));
}

TEST_F(Files, WritingFollowsASymbolicLinkAndTheUmask) {
    const std::string link = folder.file("latest");
    save("old");
    on_first_rank([&] { std::filesystem::create_symlink(path, link); });
    const mode_t old_mask = umask(027);
    const qslash_status status = qslash_gauge_write(lattice.gauge(), link.c_str(), QSLASH_FILE_NERSC);
    umask(old_mask);
    REQUIRE_OK(status);
    EXPECT_TRUE(std::filesystem::is_symlink(link));
    EXPECT_TRUE(contents_of(path).starts_with("BEGIN_HEADER"));
    EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms{0640});
}

} // namespace
} // namespace test
