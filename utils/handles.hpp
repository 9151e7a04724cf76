// The library's handles, made by their constructors.
#pragma once

#include "failure.hpp"

#include <qslash.hpp>

namespace command {

template <class Handle, auto create>
struct Created : Handle {
    // Takes the arguments of the library's create call, less the last.
    template <class... Args>
    explicit Created(const Args&... args) {
        check(create(args..., this->out()));
    }
};

using Context = Created<qslash::ContextHandle, qslash_context_create>;
using Gauge = Created<qslash::GaugeHandle, qslash_gauge_create>;
using Operator = Created<qslash::OperatorHandle, qslash_operator_create>;
using Field = Created<qslash::FieldHandle, qslash_field_create>;
using Multigrid = Created<qslash::MultigridHandle, qslash_multigrid_create>;
using Solver = Created<qslash::SolverHandle, qslash_solver_create>;

inline qslash_operator_info operator_info(const Operator& op) {
    qslash_operator_info info{};
    check(qslash_operator_get_info(op, &info));
    return info;
}

} // namespace command
