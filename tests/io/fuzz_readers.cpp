// A libFuzzer target for the file readers: fuzz-readers CORPUS [OPTIONS]. It first puts its seeds into that folder.
// Whatever the bytes, a reader must fill the whole array or refuse the file.
#include <sys/mman.h>
#include <unistd.h>

#include "io/files.hpp"
#include "samples.hpp"

namespace {

constexpr test::Extents extents{2, 2, 2, 2};
const qslash::ProcessGrid* grid = nullptr;

void write_seeds(const std::filesystem::path& folder) {
    std::filesystem::create_directories(folder);
    const test::Links u = test::formula_links(extents, 1);
    qslash::write_ildg(*grid, folder / "ildg", test::reals(u.array), plaquette(u));
    qslash::write_nersc(*grid, folder / "nersc", test::reals(u.array), plaquette(u));
    qslash::write_scidac(*grid, folder / "scidac", test::reals(u.array), 3, 2, "two <fields>");
    // qslash does not write these.
    std::ofstream(folder / "two-rows") << test::nersc_file(u, {32, test::little, 2});
    std::ofstream(folder / "milc") << test::milc_file(u);
    std::ofstream(folder / "openqcd") << test::openqcd_file(u);
}

template <class Read>
void expect_read_or_refused(int reals_per_site, const Read& read) {
    constexpr double unwritten = 0x1.23456789abcdep-999;
    std::vector<double> reals(reals_per_site * test::volume(extents), unwritten);
    try {
        read(reals.data());
        if (std::ranges::contains(reals, unwritten)) std::abort();
    } catch (const qslash::Error& error) {
        if (error.fault != qslash::Fault::file) throw;
    }
}

} // namespace

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
    MPI_Init(nullptr, nullptr);
    std::atexit([] { MPI_Finalize(); });
    grid = new qslash::ProcessGrid(*new qslash::Communicator(MPI_COMM_SELF), extents, {});
    if (*argc > 1 && !std::filesystem::is_regular_file((*argv)[1])) write_seeds((*argv)[1]);
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    const int file = memfd_create("input", 0);
    if (write(file, bytes, size) != static_cast<ssize_t>(size)) std::abort();
    const std::string path = "/proc/self/fd/" + std::to_string(file);
    expect_read_or_refused(0, [&](double*) { qslash::probe_gauge_file(grid->comm, path, {}); });
    expect_read_or_refused(72, [&](double* links) { qslash::read_gauge_file(*grid, path, links); });
    expect_read_or_refused(2 * 3 * 2, [&](double* fields) { qslash::read_scidac(*grid, path, fields, 3, 2); });
    close(file);
    return 0;
}
