#include "ranks.hpp"

#include "failure.hpp"

#include <filesystem>
#include <unistd.h>

namespace command {
namespace {

bool on_any_rank(bool condition) { return max_over_ranks(condition ? 1 : 0) > 0; }

} // namespace

bool is_root() {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 0;
}

void sum_over_ranks(std::span<double> values) {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), int(values.size()), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

double max_over_ranks(double value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return value;
}

double seconds_for(const std::function<void()>& work) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    work();
    return max_over_ranks(MPI_Wtime() - start);
}

bool file_exists(const std::string& path) { return on_any_rank(is_root() && access(path.c_str(), F_OK) == 0); }

void require_writable(const std::string& path) {
    const auto parent = std::filesystem::path(path).parent_path();
    const std::string folder = parent.empty() ? "." : parent.string();
    std::error_code ignored;
    if (on_any_rank(is_root() && std::filesystem::is_directory(path, ignored)))
        fail("cannot write '{}': it is a folder", path);
    if (on_any_rank(is_root() && access((folder + "/").c_str(), W_OK) != 0))
        fail("cannot write '{}': the folder '{}' is missing or read-only", path, folder);
}

double host_bytes_per_rank() {
    MPI_Comm node = MPI_COMM_NULL;
    int ranks = 1;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &ranks);
    MPI_Comm_free(&node);
    const double share = double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE)) / ranks;
    return -max_over_ranks(-share);
}

HostArray::HostArray(size_t complex_per_column, int columns) : column_reals(2 * complex_per_column) {
    const size_t size = column_reals * columns;
    reals.reset(new (std::nothrow) double[size]);
    if (on_any_rank(!reals)) fail("out of host memory for an array of {:.1f} GB on each rank", 8e-9 * double(size));
    // Threads share the page faults, which would otherwise fall inside a timed call.
#pragma omp parallel for
    for (size_t k = 0; k < size; ++k) reals[k] = 0;
}

} // namespace command
