// The arguments that all ranks must pass alike, written out as lines of text for Communicator::agree.
#pragma once

#include "qslash.h"

#include <algorithm>
#include <fmt/format.h>
#include <span>

namespace qslash {

struct Lines {
    std::string text;

    template <class T>
    void add(std::string_view name, const T& value) {
        const auto out = std::back_inserter(text);
        if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>)
            fmt::format_to(out, "{} is {}\n", name, value + 0); // an enum becomes a number, and -0 becomes 0
        else if constexpr (std::is_same_v<T, const char*>)
            fmt::format_to(out, "{} is {}\n", name, value != nullptr ? value : "NULL");
        else if constexpr (requires { value->serial; })
            fmt::format_to(out, "{} is {}\n", name,
                           value != nullptr ? fmt::format("handle {}", value->serial) : "NULL");
        else if constexpr (std::is_pointer_v<T>)
            fmt::format_to(out, "{} is {}\n", name, value != nullptr ? "given" : "NULL");
        else if constexpr (requires { std::size(value); })
            for (std::size_t k = 0; k < std::size(value); ++k) add(fmt::format("{}[{}]", name, k), value[k]);
        else
            add_members(*this, value);
    }

    // `names` is a list with commas.
    template <class... T>
    void add_each(std::string_view names, const T&... values) {
        const auto next = [&] {
            const std::string_view name = names.substr(0, names.find(','));
            names.remove_prefix(std::min(name.size() + 2, names.size()));
            return name;
        };
        (add(next(), values), ...);
    }
};

// Names every member of a struct, so that one that is added to qslash.h and not here fails to compile.
#define QS_MEMBERS(Struct, ...)                                                                                        \
    inline void add_members(Lines& lines, const Struct& value) {                                                       \
        const auto& [__VA_ARGS__] = value;                                                                             \
        lines.add_each(#__VA_ARGS__, __VA_ARGS__);                                                                     \
    }

QS_MEMBERS(qslash_context_options, size, lattice, grid, position, backend, simd, device, verbosity, tune, tune_cache,
           profile, self_exchange, transport)
QS_MEMBERS(qslash_link_layout, order, directions, transposed, separate, site_bytes, staggered_phases, boundary)
QS_MEMBERS(qslash_fermion_layout, order, basis, spin_fastest, separate, full_size)
QS_MEMBERS(qslash_layout, size, precision, axes, links, fermions)
QS_MEMBERS(qslash_paths, link, three_staple, five_staple, seven_staple, lepage, naik)
QS_MEMBERS(qslash_action, size, kind, mass, kappa, boundary, xi, csw_spatial, csw_temporal, mu, epsilon,
           open_boundaries, cf, m5, ls, b5, c5, u0, naik_epsilon)
QS_MEMBERS(qslash_matrix, form, parity, variant, twisted_shift, real_shift)
QS_MEMBERS(qslash_multigrid_options, size, levels, block, vectors, setup_iterations, smoothing_steps, coarse_iterations,
           coarse_mu, progress, user)
QS_MEMBERS(qslash_solver_options, size, matrix, tolerance, absolute_tolerance, heavy_quark_tolerance, max_iterations,
           method, precision, use_guess, history, max_batch, polynomial, preconditioner, progress, user, multigrid)

// Refers to a value, which is written out only if there are several ranks. Of a pointer to data, all that counts is
// whether it is null.
struct Shared {
    template <class T>
    Shared(std::string_view its_name, const T& its_value)
        : name(its_name), value(&its_value),
          add([](Lines& lines, const Shared& self) { lines.add(self.name, *static_cast<const T*>(self.value)); }) {}

    std::string_view name;
    const void* value;
    void (*add)(Lines&, const Shared&);
};

// The values of an array that may be null.
template <class T>
std::span<const T> values_of(const T* array, int count) {
    return {array, std::size_t(array != nullptr ? count : 0)};
}

} // namespace qslash
