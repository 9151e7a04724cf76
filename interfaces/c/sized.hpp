// Structs that start with their size. Members are only ever appended, so a host that was compiled with an older
// qslash.h has the front part of each.
#pragma once

#include <algorithm>
#include <cstring>

namespace qslash {

// The host's struct, with defaults for the members that it lacks. An impossible size is kept, to be refused later.
template <class Struct>
Struct completed(const Struct* given, Struct defaults) {
    if (given == nullptr) return defaults;
    std::size_t size = 0;
    std::memcpy(&size, given, sizeof size);
    const bool possible = size > sizeof size && size <= sizeof defaults && size % alignof(Struct) == 0;
    if (possible) std::memcpy(&defaults, given, size);
    defaults.size = possible ? sizeof defaults : size;
    return defaults;
}

} // namespace qslash
