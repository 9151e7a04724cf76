// The words for the library's enumerations, on the command line and in reports. Each list is in the enumeration's
// order.
#pragma once

#include "failure.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace command {

template <class Enum>
constexpr auto names = nullptr;
template <>
inline constexpr std::array names<qslash_backend> = {"auto", "cpu", "gpu"};
template <>
inline constexpr std::array names<qslash_simd> = {"auto", "portable", "avx2", "avx512"};
template <>
inline constexpr std::array names<qslash_transport> = {"auto", "staged", "mpi", "direct"};
template <>
inline constexpr std::array names<qslash_method> = {"auto", "cg", "bicgstab", "gcr", "multigrid"};
template <>
inline constexpr std::array names<qslash_precision> = {"auto", "half", "single", "double"};
template <>
inline constexpr std::array names<qslash_stop> = {"converged", "iteration limit", "stagnated", "cancelled"};
template <>
inline constexpr std::array names<qslash_file_format> = {"ildg", "nersc"};
template <>
inline constexpr std::array names<qslash_action_kind> = {"wilson",  "clover",      "twisted-mass", "twisted-clover",
                                                         "doublet", "domain-wall", "mobius",       "staggered",
                                                         "asqtad",  "hisq"};

template <class Enum>
const char* name_of(Enum value) {
    return names<Enum>.at(value);
}

template <class Enum>
Enum parse_name(std::string_view flag, std::string_view text) {
    const auto found = std::find(names<Enum>.begin(), names<Enum>.end(), text);
    if (found == names<Enum>.end()) fail("{}: '{}' is not one of {}", flag, text, fmt::join(names<Enum>, ", "));
    return static_cast<Enum>(found - names<Enum>.begin());
}

} // namespace command
