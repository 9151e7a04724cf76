// Damaged files and failed writes: every rank gets an error that names the cause, and nothing is left half done.
#include "samples.hpp"

#include <csignal>
#include <limits>
#include <sys/resource.h>
#include <sys/stat.h>

#define EXPECT_FILE_ERROR(call, cause) EXPECT_FAILS(call, QSLASH_FILE_ERROR, cause)

namespace test {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

std::string overwritten(std::string bytes, std::size_t at, const std::string& part) {
    return bytes.replace(at, part.size(), part);
}

std::string with_flipped_bit(std::string bytes, std::size_t at, int bit) {
    bytes[at] = static_cast<char>(bytes[at] ^ 1 << bit);
    return bytes;
}

class DamagedFiles : public FileTest {
protected:
    void TearDown() override { EXPECT_TRUE(lattice.links() == unit_links(extents).array) << "the links changed"; }

    static std::vector<std::string> with_checksums(const Links& links) {
        return {nersc_file(links), nersc_file(links, {32, little, 2}), ildg_file(links), scidac_file(links, 32),
                milc_file(links)};
    }
    static std::vector<std::string> in_every_format(const Links& links) {
        std::vector<std::string> files = with_checksums(links);
        files.push_back(openqcd_file(links));
        return files;
    }
    qslash_status probe(const std::string& bytes) const {
        qslash_file_info info;
        return qslash_file_probe(MPI_COMM_WORLD, save(bytes), nullptr, &info);
    }
    std::ptrdiff_t files_in_folder() const {
        MPI_Barrier(MPI_COMM_WORLD);
        const auto count = std::distance(std::filesystem::directory_iterator(folder.path()), {});
        MPI_Barrier(MPI_COMM_WORLD);
        return count;
    }
};

TEST_F(DamagedFiles, WhatIsNoGaugeFileIsRefusedByName) {
    EXPECT_FILE_ERROR(qslash_gauge_read(lattice.gauge(), path.c_str()), path + ": cannot open");
    EXPECT_FILE_ERROR(qslash_gauge_read(lattice.gauge(), folder.path().c_str()), "not a regular file");
    EXPECT_FILE_ERROR(read(""), "empty");
    for (const std::string& bytes : {std::string("B"), std::string("<html>not found</html>"), std::string(999, '\0')})
        EXPECT_FILE_ERROR(read(bytes), "unknown format");
}

TEST_F(DamagedFiles, APipeIsNeitherWaitedForNorReplaced) {
    on_first_rank([&] { EXPECT_EQ(mkfifo(path.c_str(), 0600), 0); });
    EXPECT_FILE_ERROR(qslash_gauge_read(lattice.gauge(), path.c_str()), "not a regular file");
    EXPECT_FILE_ERROR(qslash_gauge_write(lattice.gauge(), path.c_str(), QSLASH_FILE_ILDG), "not a regular file");
    EXPECT_TRUE(std::filesystem::is_fifo(path));
}

TEST_F(DamagedFiles, TruncationIsFoundFromTheHeader) {
    for (const std::string& bytes : in_every_format(u))
        for (const std::size_t size : {std::size_t{20}, std::size_t{90}, bytes.size() / 2, bytes.size() - 8}) {
            EXPECT_FILE_ERROR(probe(bytes.substr(0, size)), "truncated") << size;
            EXPECT_FILE_ERROR(read(bytes.substr(0, size)), "truncated") << size;
        }
    const std::string scidac = scidac_file(u);
    EXPECT_FILE_ERROR(probe(scidac.substr(0, scidac.find("scidac-checksum") - 16)), "ends before its checksum");
    EXPECT_FILE_ERROR(probe(scidac_start(extents)), "no binary record");
}

// As when a node sees an old state of a shared file system. The same relative path leads the last rank to its own file.
TEST_F(DamagedFiles, AFileThatIsShortOrMissingOnOneRankFailsOnAll) {
    if (rank_count() == 1) GTEST_SKIP() << "needs several ranks";
    const TemporaryFolder other;
    const std::filesystem::path before = std::filesystem::current_path();
    std::filesystem::current_path(on_last_rank() ? other.path() : folder.path());
    save(ildg_file(u));
    EXPECT_FILE_ERROR(qslash_gauge_read(lattice.gauge(), "field"), "cannot open");
    EXPECT_FILE_ERROR(qslash_gauge_write(lattice.gauge(), "new", QSLASH_FILE_ILDG), "cannot open");
    EXPECT_EQ(files_in_folder(), 1);
    for (const std::string& bytes : in_every_format(u)) {
        if (on_last_rank()) std::ofstream("field", std::ios::binary) << bytes.substr(0, bytes.size() / 2);
        save(bytes);
        EXPECT_FILE_ERROR(qslash_gauge_read(lattice.gauge(), "field"), "truncated");
    }
    std::filesystem::current_path(before);
}

TEST_F(DamagedFiles, BytesAfterTheLinksAreRefused) {
    for (const std::string& bytes : {nersc_file(u), milc_file(u), openqcd_file(u)})
        EXPECT_FILE_ERROR(probe(bytes + "more"), "too long");
    EXPECT_FILE_ERROR(probe(ildg_file(u) + std::string(200, 'x')), "no LIME record");
}

TEST_F(DamagedFiles, AFlippedBitFailsTheChecksum) {
    for (const std::string& bytes : with_checksums(u))
        for (int bit = 0; bit < 8; ++bit) // spread over the parts of all ranks
            EXPECT_FILE_ERROR(read(with_flipped_bit(bytes, (bit + 1) * bytes.size() / 9, bit)), "checksum");
    EXPECT_FILE_ERROR(read(with_flipped_bit(replaced(nersc_file(u), "BIG\n", "\n"), 5000, 0)), "checksum");
}

TEST_F(DamagedFiles, AFlippedBitInAHeaderNeverGivesOtherLinks) {
    const Lattice scratch(best_cpu, extents);
    for (const std::string& bytes : in_every_format(u)) {
        REQUIRE_OK(qslash_gauge_read(scratch.gauge(), save(bytes)));
        const Array expected = scratch.links();
        const bool has_checksum = bytes != openqcd_file(u);
        for (int at = 0; at < (has_checksum ? 420 : 24); at += 5) {
            const qslash_status status = qslash_gauge_read(scratch.gauge(), save(with_flipped_bit(bytes, at, at % 8)));
            EXPECT_TRUE(status == QSLASH_SUCCESS || status == QSLASH_FILE_ERROR) << qslash_last_error();
            EXPECT_TRUE(scratch.links() == expected) << at;
        }
    }
}

TEST_F(DamagedFiles, AbsurdSizesAreRefused) {
    const std::string links = lime_field("ildg-binary-data", extents, u.array, 64);
    for (const int extent : {0, -4, 1 << 16, std::numeric_limits<int>::max()}) {
        const Extents l{extent, extent, extent, extent};
        EXPECT_FILE_ERROR(probe(replaced(nersc_file(u), "_1 = 4", concatenated("_1 = ", extent))), "absurd");
        EXPECT_FILE_ERROR(probe(overwritten(milc_file(u), 4, bytes_of(extent, little))), "absurd");
        EXPECT_FILE_ERROR(probe(lime_record("ildg-format", ildg_format(l, 64)) + links), "absurd");
        EXPECT_FILE_ERROR(probe(scidac_start(l) + scidac_field(extents, u.array)), "absurd");
    }
    EXPECT_FILE_ERROR(probe(overwritten(openqcd_file(u), 0, bytes_of(1 << 16, little))), "absurd");
    EXPECT_FILE_ERROR(probe(replaced(nersc_file(u), "_1 = 4", "_1 = 4294967300")), "DIMENSION_1");
    EXPECT_FILE_ERROR(probe(lime_record("ildg-format", ildg_format({4096, 4096, 4096, 4096}, 64)) + links), "not fit");
    for (const std::uint64_t length : {1ULL << 40, 1ULL << 63, ~0ULL})
        EXPECT_FILE_ERROR(probe(overwritten(ildg_file(u), 8, bytes_of(length, big))), concatenated("claims ", length));
}

TEST_F(DamagedFiles, SizesAreRightBeyondTwoToThe31Sites) {
    std::string bytes = milc_file(u);
    for (int mu = 0; mu < 4; ++mu) bytes = overwritten(bytes, 4 + 4 * mu, bytes_of(mu == 3 ? 384 : 192, little));
    EXPECT_FILE_ERROR(probe(bytes), concatenated("calls for ", 96 + 288LL * 192 * 192 * 192 * 384));
}

TEST_F(DamagedFiles, AnotherLatticeIsRefusedEvenWithTheSameVolume) {
    for (const std::string& bytes : in_every_format(formula_links({8, 6, 2, 4}, 1)))
        EXPECT_FILE_ERROR(read(bytes), "8x6x2x4, not 4x2x6x8");
    EXPECT_FILE_ERROR(probe(scidac_start({8, 6, 2, 4}) + ildg_file(u)), "two lattices");
}

TEST_F(DamagedFiles, NanAndInfinityAreRefusedDespiteARightChecksum) {
    for (const double value : {not_a_number, std::numeric_limits<double>::infinity()}) {
        Links v = u;
        v.array[v.array.size() - 9].imag(value); // on the last rank only
        for (const std::string& bytes :
             {nersc_header(v, {}, 0.5) + encode(v.array, {}), ildg_file(v), scidac_file(v, 32), milc_file(v),
              overwritten(openqcd_file(v), 16, bytes_of(1.5, little))})
            EXPECT_FILE_ERROR(read(bytes), "data hold NaN or infinity");
        EXPECT_FILE_ERROR(read(nersc_header(u, {}, value) + encode(u.array, {})), "plaquette");
        EXPECT_FILE_ERROR(read(overwritten(openqcd_file(u), 16, bytes_of(value, little))), "plaquette");
    }
}

TEST_F(DamagedFiles, ThePlaquetteMustAgreeToItsPrecisionAndDigits) {
    const Lattice scratch(best_cpu, extents);
    const double exact = plaquette(u);
    const auto read_nersc = [&](int bits, double stated, int decimals) {
        const std::string bytes = nersc_header(u, {bits}, stated, decimals) + encode(u.array, {bits});
        return qslash_gauge_read(scratch.gauge(), save(bytes));
    };
    REQUIRE_OK(read_nersc(64, exact, 5));
    REQUIRE_OK(read_nersc(32, exact + 1e-7, 12));
    EXPECT_FILE_ERROR(read_nersc(64, exact + 1e-9, 12), "plaquette");
    EXPECT_FILE_ERROR(read_nersc(64, exact + 2e-6, 6), "plaquette");
    EXPECT_FILE_ERROR(read_nersc(32, exact + 1e-5, 12), "plaquette");
    EXPECT_FILE_ERROR(read_nersc(64, 1, 0), "plaquette");

    const auto xlf_info = [](double stated) {
        return lime_record("xlf-info", concatenated("\n plaquette = ", std::scientific, stated, "\n beta = 6\n"));
    };
    REQUIRE_OK(qslash_gauge_read(scratch.gauge(), save(xlf_info(exact) + ildg_file(u))));
    EXPECT_FILE_ERROR(read(xlf_info(exact * 1.0001) + ildg_file(u)), "plaquette");
    EXPECT_FILE_ERROR(read(openqcd_file(u).substr(0, 24) + encode(u.array, {64, little})), "DDalphaAMG");
}

TEST_F(DamagedFiles, UnsupportedOrMalformedHeadersAreNamed) {
    const std::string nersc = nersc_file(u);
    EXPECT_FILE_ERROR(probe(replaced(nersc, "SU3_GAUGE_3x3", "SU2_GAUGE_2x2")), "4D_SU2_GAUGE_2x2");
    EXPECT_FILE_ERROR(probe(replaced(nersc, "IEEE64BIG", "TIDSP32")), "TIDSP32");
    EXPECT_FILE_ERROR(probe(replaced(nersc, "DIMENSION_3 = 6\n", "")), "DIMENSION_3");
    EXPECT_FILE_ERROR(probe(replaced(nersc, "_2 = 2", "_2 = 2.5")), "DIMENSION_2");
    EXPECT_FILE_ERROR(probe(replaced(nersc, "CHECKSUM = ", "CHECKSUM = g")), "CHECKSUM");
    EXPECT_FILE_ERROR(probe(replaced(nersc, "END_HEADER\n", "")), "END_HEADER");
    EXPECT_FILE_ERROR(probe(replaced(ildg_file(u), "su3gauge", "su2gauge")), "su2gauge");
    EXPECT_FILE_ERROR(probe(replaced(ildg_file(u), "<precision>64", "<precision>16")), "precision");
    EXPECT_FILE_ERROR(probe(replaced(ildg_file(u), "<precision>64", "<precision>32")), "not fit");
    EXPECT_FILE_ERROR(probe(replaced(scidac_file(u), "4 2 6 8 <", "4 2 48  <")), "3 dimensions");
    EXPECT_FILE_ERROR(probe(scidac_start(extents, 1) + scidac_field(extents, u.array)), "single files");
    EXPECT_FILE_ERROR(probe(overwritten(milc_file(u), 84, bytes_of(1, little))), "site list");
}

TEST_F(DamagedFiles, FieldsMustBeSoundAndOfTheShapeAskedFor) {
    const std::string record = scidac_field(extents, formula_field({extents, 3}, 1));
    const std::string bytes = scidac_start(extents) + record + record;
    Array local(lattice.info().local_volume * 12);
    const auto read_fields = [&](const std::string& file, int components, int records) {
        return qslash_scidac_read(lattice.context(), save(file), reals(local), components, records);
    };
    EXPECT_FILE_ERROR(read_fields(bytes, 3, 1), "2 records");
    EXPECT_FILE_ERROR(read_fields(bytes, 3, 3), "2 records");
    EXPECT_FILE_ERROR(read_fields(bytes, 6, 2), "6 complex components");
    EXPECT_FILE_ERROR(read_fields(with_flipped_bit(bytes, bytes.size() - 1000, 0), 3, 2), "checksum");
    EXPECT_FILE_ERROR(read_fields(nersc_file(u), 3, 1), "not a SciDAC file");
    EXPECT_FILE_ERROR(read(bytes), "36 complex components");
    EXPECT_REFUSED(read_fields(bytes, 0, 2), "components");
    EXPECT_REFUSED(read_fields(bytes, 3, -1), "records");
    if (rank_count() > 1) {
        EXPECT_REFUSED(read_fields(bytes, 3, rank() == 0 ? 2 : 1), "ranks");
    }
}

TEST_F(DamagedFiles, AnUnusablePathLeavesNothingBehind) {
    for (const std::string& bad : {folder.file("absent/field"), folder.path(), folder.file(std::string(300, 'x'))})
        EXPECT_FILE_ERROR(qslash_gauge_write(lattice.gauge(), bad.c_str(), QSLASH_FILE_ILDG), bad);
    EXPECT_EQ(files_in_folder(), 0);
}

TEST_F(DamagedFiles, AWriteThatFailsOnOneRankKeepsTheOldFile) {
    save("old");
    // A limit on the size of files stands in for a full disk.
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight{4096, usual.rlim_max};
    const auto usual_handler = std::signal(SIGXFSZ, SIG_IGN);
    for (const qslash_file_format format : {QSLASH_FILE_ILDG, QSLASH_FILE_NERSC}) {
        if (rank() == rank_count() - 1) setrlimit(RLIMIT_FSIZE, &tight);
        const qslash_status status = qslash_gauge_write(lattice.gauge(), path.c_str(), format);
        setrlimit(RLIMIT_FSIZE, &usual);
        EXPECT_FILE_ERROR(status, "cannot write");
    }
    std::signal(SIGXFSZ, usual_handler);
    EXPECT_EQ(contents_of(path), "old");
    EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(DamagedFiles, NanIsNotWritten) {
    Array local(lattice.info().local_volume * 2);
    if (rank() == rank_count() - 1) local.back() = not_a_number;
    EXPECT_REFUSED(qslash_scidac_write(lattice.context(), path.c_str(), reals(local), 1, 2, ""), "NaN");
    EXPECT_EQ(files_in_folder(), 0);
}

} // namespace
} // namespace test
