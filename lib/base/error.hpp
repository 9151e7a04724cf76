// Failures travel as exceptions inside the library, and become statuses at the C API.
#pragma once

#include <fmt/format.h>
#include <stdexcept>
#include <string>

namespace qslash {

enum class Fault { invalid_argument = 1, file, out_of_memory, device, not_converged, internal };

struct Error : std::runtime_error {
    Error(Fault kind, const std::string& message) : std::runtime_error(message), fault(kind) {}
    Fault fault;
};

template <class... Args>
[[noreturn]] void fail(Fault fault, fmt::format_string<Args...> format, Args&&... args) {
    throw Error(fault, fmt::format(format, std::forward<Args>(args)...));
}

// Refuses a caller's argument.
template <class... Args>
void require(bool condition, fmt::format_string<Args...> format, Args&&... args) {
    if (!condition) fail(Fault::invalid_argument, format, std::forward<Args>(args)...);
}

// The exception being handled, whatever its type.
inline Error current_error() {
    try {
        throw;
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return {Fault::out_of_memory, "out of host memory"};
    } catch (const std::exception& error) {
        return {Fault::internal, error.what()};
    }
}

} // namespace qslash
