// For C++ hosts (C++14 or later): handles that destroy themselves, and statuses as exceptions.
#pragma once

#include "qslash.h"

#include <stdexcept>
#include <utility>

namespace qslash {

// Every rank gets the same status, so all of them throw together.
inline void check(qslash_status status) {
    if (status != QSLASH_SUCCESS) throw std::runtime_error(qslash_last_error());
}

// Converts to the C handle; out() is the argument for the call that creates one.
template <class Raw, void (*destroy)(Raw*)>
class Handle {
public:
    Handle() = default;
    Handle(Handle&& other) noexcept : raw_(std::exchange(other.raw_, nullptr)) {}
    Handle& operator=(Handle&& other) noexcept {
        std::swap(raw_, other.raw_);
        return *this;
    }
    ~Handle() { destroy(&raw_); }

    operator Raw() const { return raw_; }
    Raw* out() {
        destroy(&raw_);
        return &raw_;
    }

private:
    Raw raw_ = nullptr;
};

using ContextHandle = Handle<qslash_context, qslash_context_destroy>;
using GaugeHandle = Handle<qslash_gauge, qslash_gauge_destroy>;
using OperatorHandle = Handle<qslash_operator, qslash_operator_destroy>;
using FieldHandle = Handle<qslash_field, qslash_field_destroy>;
using MultigridHandle = Handle<qslash_multigrid, qslash_multigrid_destroy>;
using SolverHandle = Handle<qslash_solver, qslash_solver_destroy>;

} // namespace qslash
