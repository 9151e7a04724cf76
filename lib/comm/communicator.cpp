#include "comm/communicator.hpp"

namespace qslash {

bool mpi_is_running() {
    int started = 0, finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started != 0 && finished == 0;
}

Communicator::Communicator(MPI_Comm parent) {
    require(parent != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
    MPI_Comm_dup(parent, &comm_);
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &size_);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &node_rank_);
    MPI_Comm_size(node, &node_size_);
    MPI_Comm_free(&node);
}

Communicator::~Communicator() {
    if (mpi_is_running()) MPI_Comm_free(&comm_);
}

void Communicator::sum(std::span<std::int64_t> values) const {
    if (size_ > 1) MPI_Allreduce(MPI_IN_PLACE, values.data(), int(values.size()), MPI_INT64_T, MPI_SUM, comm_);
}

double Communicator::max(double value) const {
    if (size_ > 1) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, comm_);
    return value;
}

std::string Communicator::broadcast(std::string text, int root) const {
    int length = int(text.size());
    MPI_Bcast(&length, 1, MPI_INT, root, comm_);
    text.resize(length);
    MPI_Bcast(text.data(), length, MPI_CHAR, root, comm_);
    return text;
}

void Communicator::share(const std::optional<Error>& error) const {
    const int first = -int(max(error ? -rank_ : -size_));
    if (first == size_) return;
    int fault = error ? int(error->fault) : 0;
    MPI_Bcast(&fault, 1, MPI_INT, first, comm_);
    throw Error(Fault(fault), broadcast(error ? error->what() : "", first));
}

} // namespace qslash
