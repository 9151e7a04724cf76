// The ranks that run the tests.
//
// A rank that leaves a test early leaves the others waiting. So ASSERT, GTEST_SKIP and return may depend only on what
// all ranks share, such as a status or a gathered array; anything else takes an EXPECT.
#pragma once

#include <mpi.h>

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

// Does work that only one rank may do, such as changing a file, while the others wait.
template <class Work>
void on_first_rank(const Work& work) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank() == 0) work();
    MPI_Barrier(MPI_COMM_WORLD);
}

} // namespace test
