// What the C API's handles hold, and how its calls turn exceptions into statuses. A handle shares in whatever it was
// made from, so handles may be destroyed in any order.
#pragma once

#include "qslash.h"
#include "solver/solver.hpp"

#include <utility>

struct qslash_context_s {
    std::shared_ptr<qslash::Lattice> lattice;
};

struct qslash_gauge_s : qslash_context_s {
    std::shared_ptr<qslash::Gauge> gauge;
};

struct qslash_operator_s : qslash_gauge_s {
    std::shared_ptr<qslash::Dirac> dirac;
};

struct qslash_field_s : qslash_context_s {
    qslash::Field field;
};

struct qslash_solver_s : qslash_operator_s {
    std::shared_ptr<qslash::Solver> solver;
};

namespace qslash {

// Keeps the message of the exception being handled for qslash_last_error.
qslash_status report_error();

template <class Work>
qslash_status guarded(Work&& work) {
    try {
        require(mpi_is_running(), "MPI is not running: call qslash between MPI_Init and MPI_Finalize");
        work();
        return QSLASH_SUCCESS;
    } catch (...) {
        return report_error();
    }
}

// For a call on a handle, with pointers that may not be null on any rank.
template <class Work>
qslash_status guarded(const qslash_context_s* handle, std::initializer_list<const void*> pointers, Work&& work) {
    return guarded([&] {
        require(handle != nullptr, "the handle is NULL");
        handle->lattice->backend.activate();
        require(!handle->lattice->comm.any(std::ranges::count(pointers, nullptr) > 0), "an argument is NULL");
        work();
    });
}

// For an optional array, whose presence decides what collective work is done.
inline void require_on_all_or_none(const Lattice& lattice, std::string_view name, const void* pointer) {
    const bool some = lattice.comm.any(pointer != nullptr), not_all = lattice.comm.any(pointer == nullptr);
    require(!(some && not_all), "{} is NULL on some ranks only", name);
}

template <class Handle>
void destroy(Handle** handle) {
    if (handle != nullptr) delete std::exchange(*handle, nullptr);
}

// Refuses a field that does not suit an operator.
void require_layout(std::string_view role, const qslash_field_s& field, const Lattice& lattice, const Layout& wanted);
// Refuses host arrays, of fields with these layouts, that overlap on any rank.
void require_apart(const Lattice& lattice, const void* out, const Layout& out_layout, const void* in,
                   const Layout& in_layout);

} // namespace qslash
