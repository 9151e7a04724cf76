// Fortran's communicators are integers, which only C can translate.
#include "comm/communicator.hpp"
#include "qslash.h"

qslash_status qslash_context_create_fortran(MPI_Fint comm, const qslash_context_options* options,
                                            qslash_context* context) {
    return qslash_context_create(qslash::mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, options, context);
}

qslash_status qslash_file_probe_fortran(MPI_Fint comm, const char* path, const int* lattice, qslash_file_info* info) {
    return qslash_file_probe(qslash::mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, path, lattice, info);
}
