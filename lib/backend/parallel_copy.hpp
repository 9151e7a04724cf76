// One thread cannot keep memory, or a link to a GPU, busy.
#pragma once

#include <algorithm>
#include <cstring>

namespace qslash {

inline void parallel_copy(void* to, const void* from, std::size_t bytes, int threads) {
    constexpr std::size_t piece = 1 << 17;
    // Waking a thread takes about as long as copying a few pieces.
    threads = int(std::clamp<std::size_t>(bytes / (4 * piece), 1, threads));
#pragma omp parallel for num_threads(threads)
    for (std::size_t at = 0; at < bytes; at += piece)
        std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, std::min(piece, bytes - at));
}

} // namespace qslash
