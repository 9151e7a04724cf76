#include "session.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>
#ifdef QS_XXHASH_DISPATCH
#include <xxh_x86dispatch.h> // picks the widest instructions at run time
#endif
#include <xxhash.h>

// MILC's own functions. The rank order that QMP chooses is known to nobody else.
extern "C" {
__attribute__((visibility("default"))) int mynode();
__attribute__((visibility("default"))) void get_coords(int coords[], int node, std::size_t index);
}

namespace qslash::milc {
namespace {

MPI_Comm* hosts_communicator = nullptr;
bool started_mpi = false;
// Never destroyed at exit, when MPI and CUDA may be gone.
Session* current = nullptr;

std::array<int, 4> coordinates(std::size_t index) {
    std::array<int, 4> x{};
    get_coords(x.data(), mynode(), index);
    return x;
}

qslash_backend chosen_backend() {
    const char* set = std::getenv("QSLASH_BACKEND");
    const std::string_view name = set != nullptr ? set : "";
    require(name.empty() || name == "auto" || name == "cpu" || name == "gpu",
            "QSLASH_BACKEND is \"{}\"; it must be auto, cpu or gpu", name);
    return name == "cpu" ? QSLASH_BACKEND_CPU : name == "gpu" ? QSLASH_BACKEND_GPU : QSLASH_BACKEND_AUTO;
}

void require_even_odd_order(const qslash_context_info& info) {
    for (std::size_t index = 0; index < info.local_volume; ++index) {
        const auto x = coordinates(index);
        std::size_t number = 0;
        for (int mu = 3; mu >= 0; --mu) number = number * info.local[mu] + x[mu] - info.origin[mu];
        require(index == (number + (x[0] + x[1] + x[2] + x[3]) % 2 * info.local_volume) / 2,
                "MILC does not keep its sites in the order of layout_hyper_prime.o");
    }
}

} // namespace

Session::Session(MPI_Comm communicator, const QudaInitArgs_t& args) : comm(communicator), verbosity(args.verbosity) {
    MPI_Comm_rank(comm, &rank);
    qslash_context_options options;
    qslash_context_options_init(&options);
    const auto first_site = coordinates(0);
    for (int mu = 0; mu < 4; ++mu) {
        options.lattice[mu] = args.layout.latsize[mu];
        options.grid[mu] = args.layout.machsize[mu];
        options.position[mu] = first_site[mu] * options.grid[mu] / options.lattice[mu];
    }
    options.backend = chosen_backend();
    options.verbosity = verbosity == QUDA_DEBUG_VERBOSE ? QSLASH_DEBUG
                        : verbosity == QUDA_VERBOSE     ? QSLASH_VERBOSE
                                                        : QSLASH_SILENT;
    check(qslash_context_create(comm, &options, context.out()));
    check(qslash_context_get_info(context, &info));
    require_even_odd_order(info);
    log(QUDA_SUMMARIZE, fmt::format("version {} on {}", qslash_version(), info.device));
}

std::uint64_t Session::hash(int precision, std::initializer_list<const void*> arrays, double extra) const {
    constexpr std::size_t piece = 1 << 18;
    const std::size_t bytes = 72 * info.local_volume * (precision == 1 ? sizeof(float) : sizeof(double));
    const std::size_t pieces = (bytes + piece - 1) / piece;
    std::vector<std::uint64_t> hashes(arrays.size() * pieces);
#pragma omp parallel for num_threads(info.threads)
    for (std::size_t k = 0; k < hashes.size(); ++k) {
        const auto* array = static_cast<const char*>(arrays.begin()[k / pieces]);
        const std::size_t at = k % pieces * piece;
        if (array != nullptr) hashes[k] = XXH3_64bits(array + at, std::min(piece, bytes - at));
    }
    hashes.push_back(XXH3_64bits(&extra, sizeof extra));
    return XXH3_64bits(hashes.data(), hashes.size() * sizeof hashes[0]);
}

bool Session::holds(const Resident& resident, std::uint64_t hash) const {
    int same = resident.hash == hash ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &same, 1, MPI_INT, MPI_LAND, comm);
    return same != 0;
}

GaugeHandle Session::new_gauge() const {
    GaugeHandle gauge;
    check(qslash_gauge_create(context, gauge.out()));
    return gauge;
}

void Session::log(QudaVerbosity level, std::string_view text) const {
    if (verbosity >= level && rank == 0) fmt::print(stderr, "qslash: {}\n", text);
}

Session& session() {
    require(current != nullptr, "qudaInit has not been called");
    return *current;
}

qslash_layout layout(int precision) {
    require(precision == 1 || precision == 2, "the precision is {}; it must be 1 or 2", precision);
    qslash_layout layout;
    qslash_layout_init(&layout, QSLASH_HOST_MILC);
    layout.precision = precision == 1 ? QSLASH_SINGLE : QSLASH_DOUBLE;
    return layout;
}

void abort_job(std::string_view call, std::string_view why) {
    std::fflush(stdout);
    fmt::print(stderr, "qslash: {}: {}\n", call, why);
    int started = 0;
    MPI_Initialized(&started);
    if (started != 0) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    std::exit(EXIT_FAILURE);
}

} // namespace qslash::milc

using namespace qslash;
using namespace qslash::milc;

void qudaSetMPICommHandle(void* communicator) { hosts_communicator = static_cast<MPI_Comm*>(communicator); }

void qudaInit(QudaInitArgs_t args) {
    serve(__func__, [&] {
        require(current == nullptr, "it has been called already");
        int started = 0;
        MPI_Initialized(&started);
        started_mpi = started == 0; // by a serial MILC
        if (started_mpi) MPI_Init(nullptr, nullptr);
        current = new Session(hosts_communicator != nullptr ? *hosts_communicator : MPI_COMM_WORLD, args);
    });
}

void qudaFinalize() {
    delete std::exchange(current, nullptr);
    if (std::exchange(started_mpi, false)) MPI_Finalize();
}

void* qudaAllocatePinned(size_t bytes) {
    constexpr std::size_t cache_line = 64;
    void* memory = std::aligned_alloc(cache_line, (bytes / cache_line + 1) * cache_line);
    if (memory == nullptr) abort_job(__func__, fmt::format("out of host memory for {} bytes", bytes));
    return memory;
}

void qudaFreePinned(void* memory) { std::free(memory); }
