// A Failure is thrown by every rank together, so that one rank reports it and all of them exit in order.
#pragma once

#include <fmt/ranges.h>
#include <qslash.h>
#include <stdexcept>

namespace command {

struct Failure : std::runtime_error {
    using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
    throw Failure(fmt::format(format, std::forward<Args>(args)...));
}

inline void check(qslash_status status) {
    if (status != QSLASH_SUCCESS) throw Failure(qslash_last_error());
}

} // namespace command
