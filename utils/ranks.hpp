// What the command does across MPI_COMM_WORLD. All but is_root are collective, and give every rank the same result.
#pragma once

#include <functional>
#include <memory>
#include <mpi.h>
#include <span>
#include <string>

namespace command {

bool is_root();
void sum_over_ranks(std::span<double> values);
double max_over_ranks(double value);
// The wall-clock seconds that the slowest rank takes.
double seconds_for(const std::function<void()>& work);

// Files are looked at by one rank, since ranks may see a shared folder at different times.
bool file_exists(const std::string& path);
// Finds a mistyped output path before the work that it is to hold.
void require_writable(const std::string& path);

// This rank's share of its node's memory.
double host_bytes_per_rank();

// Columns of zeros in ordinary pageable memory, as a host code would hold them.
class HostArray {
public:
    HostArray(size_t complex_per_column, int columns);
    double* column(int k) const { return reals.get() + k * column_reals; }
    const size_t column_reals;

private:
    std::unique_ptr<double[]> reals;
};

} // namespace command
