// What the C API's handles hold, and how its calls turn exceptions into statuses. A handle shares in whatever it was
// made from, so handles may be destroyed in any order.
#pragma once

#include "arguments.hpp"
#include "sized.hpp"
#include "solver/solver.hpp"

#include <cfenv>
#include <utility>

struct qslash_context_s {
    std::shared_ptr<qslash::Lattice> lattice;
    std::int64_t serial = 0; // tells the handles of a context apart, alike on all ranks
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

struct qslash_multigrid_s : qslash_operator_s {
    std::shared_ptr<qslash::Multigrid> multigrid;
};

struct qslash_solver_s : qslash_operator_s {
    std::shared_ptr<qslash::Solver> solver;
};

namespace qslash {

// Keeps the message of the exception being handled for qslash_last_error.
qslash_status report_error() noexcept;

// A host may trap floating-point exceptions, but solvers find a breakdown by the NaN that it leaves.
class TrapsSuspended {
public:
    TrapsSuspended() { std::feholdexcept(&of_host_); }
    ~TrapsSuspended() { std::fesetenv(&of_host_); }

private:
    std::fenv_t of_host_{};
};

template <class Work>
qslash_status guarded(Work&& work) {
    const TrapsSuspended during_the_call;
    try {
        require(mpi_is_running(), "MPI is not running: call qslash between MPI_Init and MPI_Finalize");
        work();
        return QSLASH_SUCCESS;
    } catch (...) {
        return report_error();
    }
}

using Pointers = std::initializer_list<const void*>;
using Shares = std::initializer_list<Shared>;

// Refuses null pointers, and ranks that are in another call or have other shared arguments, with one collective.
void check_arguments(const Communicator& comm, const char* call, const qslash_context_s* handle, Pointers pointers,
                     Shares shared);

// For a call on a handle, with pointers that may not be null on any rank and arguments that must be the same on all.
template <class Work>
qslash_status guarded(const qslash_context_s* handle, Pointers pointers, Shares shared, Work&& work,
                      const char* call = __builtin_FUNCTION()) {
    return guarded([&] {
        require(handle != nullptr, "the handle is NULL");
        const Communicator& comm = handle->lattice->comm;
        comm.call([&] {
            check_arguments(comm, call, handle, pointers, shared);
            handle->lattice->backend.activate();
            work();
        });
    });
}

template <class Work>
qslash_status guarded(const qslash_context_s* handle, Pointers pointers, Work&& work,
                      const char* call = __builtin_FUNCTION()) {
    return guarded(handle, pointers, {}, work, call);
}

// The same for a call that makes a handle, which is null unless all ranks succeed.
template <class Handle, class Make>
qslash_status create(Handle** out, const qslash_context_s* parent, Pointers pointers, Shares shared, Make&& make,
                     const char* call = __builtin_FUNCTION()) {
    std::unique_ptr<Handle> made;
    const auto work = [&] {
        made = std::make_unique<Handle>(make());
        made->serial = 1 + parent->lattice->comm.calls();
    };
    const qslash_status status = guarded(parent, out != nullptr ? pointers : Pointers{nullptr}, shared, work, call);
    if (out != nullptr) *out = status == QSLASH_SUCCESS ? made.release() : nullptr;
    return status;
}

// The fields that a preconditioner is lent have no serial number, and are not the host's to destroy.
template <class Handle>
void destroy(Handle** handle) {
    const Handle* given = handle != nullptr ? std::exchange(*handle, nullptr) : nullptr;
    if (given != nullptr && given->serial != 0) delete given;
}

inline void require_columns(int columns) {
    require(columns > 0 && columns <= QSLASH_MAX_COLUMNS, "the number of columns is {}; it must be from 1 to {}",
            columns, QSLASH_MAX_COLUMNS);
}

// Refuses a field that does not suit an operator.
void require_layout(std::string_view role, const qslash_field_s& field, const Lattice& lattice, const Layout& wanted);
// Refuses host arrays that overlap on any rank: given as pieces, with those read all of one size, or by their layouts.
void require_apart(const Communicator& comm, const HostPieces& written, HostPieces read);
void require_apart(const Lattice& lattice, const void* out, const Layout& out_layout, const void* in,
                   const Layout& in_layout);

} // namespace qslash
