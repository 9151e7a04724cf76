// Structs that start with their size. Members are only ever appended, so a host that was compiled with an older
// qslash.h has the front part of each.
#pragma once

#include <algorithm>
#include <cstring>

namespace qslash {

// Writes no more than the host has room for. Defaults with a size of 0 stay invalid.
template <class Struct>
void initialise(Struct* given, std::size_t size, Struct defaults) {
    if (given == nullptr) return;
    if (defaults.size != 0) defaults.size = size;
    std::memcpy(given, &defaults, std::min(size, sizeof defaults));
}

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
