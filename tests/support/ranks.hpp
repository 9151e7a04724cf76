// The ranks that run the tests.
//
// A rank that leaves a test early leaves the others waiting. So ASSERT, GTEST_SKIP and return may depend only on what
// all ranks share, such as a status or a gathered array; anything else takes an EXPECT.
#pragma once

#include <mpi.h>

#include <string>

namespace test {

inline int rank() {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

inline int rank_count() {
    int count = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    return count;
}

inline bool on_any_rank(bool condition) {
    int any = condition ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    return any != 0;
}

inline bool on_last_rank() { return rank() == rank_count() - 1; }

inline std::string from_first_rank(std::string text) {
    int length = static_cast<int>(text.size());
    MPI_Bcast(&length, 1, MPI_INT, 0, MPI_COMM_WORLD);
    text.resize(length);
    MPI_Bcast(text.data(), length, MPI_CHAR, 0, MPI_COMM_WORLD);
    return text;
}

// Does work that only one rank may do, such as changing a file, while the others wait.
template <class Work>
void on_first_rank(const Work& work) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank() == 0) work();
    MPI_Barrier(MPI_COMM_WORLD);
}

} // namespace test
