// The ranks of a job. Every member function but the accessors is collective.
#pragma once

#include "base/error.hpp"

#include <cstdint>
#include <mpi.h>
#include <optional>
#include <span>
#include <string>

namespace qslash {

class Communicator {
public:
    // Works on a duplicate, so that our messages never meet the host's.
    explicit Communicator(MPI_Comm parent);
    ~Communicator();
    Communicator(const Communicator&) = delete;
    Communicator& operator=(const Communicator&) = delete;

    MPI_Comm mpi() const { return comm_; }
    int rank() const { return rank_; }
    int size() const { return size_; }
    int node_rank() const { return node_rank_; }
    int node_size() const { return node_size_; }

    void sum(std::span<std::int64_t> values) const;
    double max(double value) const;
    bool any(bool value) const { return max(value ? 1 : 0) > 0; }
    std::string broadcast(std::string text, int root = 0) const;

    // Runs work that holds no collective call and may fail on some ranks only. If it does, all ranks throw the error
    // of the lowest such rank, so that none is left waiting for the others.
    template <class Work>
    void together(Work&& work) const {
        std::optional<Error> error;
        try {
            work();
        } catch (const std::exception&) {
            error = current_error();
        }
        share(error);
    }

private:
    void share(const std::optional<Error>& error) const;

    MPI_Comm comm_ = MPI_COMM_NULL;
    int rank_ = 0, size_ = 1, node_rank_ = 0, node_size_ = 1;
};

// Between MPI_Init and MPI_Finalize.
bool mpi_is_running();

} // namespace qslash
