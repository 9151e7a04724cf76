// Failures travel as exceptions inside the library, and become statuses at the C API.
#pragma once

#include <fmt/format.h>
#include <stdexcept>
#include <string>

namespace qslash {

enum class Fault { invalid_argument = 1, file, out_of_memory, device, not_converged, internal };

// All ranks throw it together, at the same place.
struct Error : std::runtime_error {
    Error(Fault kind, const std::string& message) : std::runtime_error(message), fault(kind) {}
    Fault fault;
};

// What may strike one rank at any place, such as a device's failure. It allocates nothing, since memory may be short.
struct Breakdown : std::exception {
    template <class... Args>
    Breakdown(Fault kind, fmt::format_string<Args...> format, Args&&... args) : fault(kind) {
        fmt::format_to_n(text, sizeof text - 1, format, std::forward<Args>(args)...);
    }
    const char* what() const noexcept override { return text; }
    Fault fault;
    char text[256] = {};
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

struct Cause {
    Fault fault;
    const char* text; // lasts as long as the exception
};

// Of the exception being handled, whatever its type.
inline Cause current_cause() noexcept {
    try {
        throw;
    } catch (const Error& error) {
        return {error.fault, error.what()};
    } catch (const Breakdown& error) {
        return {error.fault, error.what()};
    } catch (const std::bad_alloc&) {
        return {Fault::out_of_memory, "out of host memory"};
    } catch (const std::exception& error) {
        return {Fault::internal, error.what()};
    } catch (...) {
        return {Fault::internal, "a callback threw an exception"};
    }
}

} // namespace qslash
