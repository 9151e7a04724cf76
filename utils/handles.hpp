// The library's handles, destroyed when they go out of scope.
#pragma once

#include "failure.hpp"

#include <memory>

namespace command {

template <class Object, auto create, void (*destroy)(Object**)>
class Handle {
public:
    // Takes the arguments of the library's create call, less the last.
    template <class... Args>
    explicit Handle(const Args&... args) {
        Object* created = nullptr;
        check(create(args..., &created));
        object.reset(created);
    }
    operator Object*() const { return object.get(); }

private:
    struct Destroy {
        void operator()(Object* pointer) const { destroy(&pointer); }
    };
    std::unique_ptr<Object, Destroy> object;
};

using Context = Handle<qslash_context_s, qslash_context_create, qslash_context_destroy>;
using Gauge = Handle<qslash_gauge_s, qslash_gauge_create, qslash_gauge_destroy>;
using Operator = Handle<qslash_operator_s, qslash_operator_create, qslash_operator_destroy>;
using Field = Handle<qslash_field_s, qslash_field_create, qslash_field_destroy>;
using Solver = Handle<qslash_solver_s, qslash_solver_create, qslash_solver_destroy>;

inline qslash_operator_info operator_info(const Operator& op) {
    qslash_operator_info info{};
    check(qslash_operator_get_info(op, &info));
    return info;
}

} // namespace command
