// One thread cannot keep memory, or a link to a GPU, busy.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>

namespace qslash {

// Calls f(offset, size) for each piece of so many bytes.
template <class F>
void in_parallel(std::size_t bytes, int threads, const F& f) {
    constexpr std::size_t piece = 1 << 17;
    // All threads or one: OpenMP ends those that a smaller team leaves out, and must then start them again.
#pragma omp parallel for num_threads(threads) if (bytes > 4 * piece)
    for (std::size_t at = 0; at < bytes; at += piece) f(at, std::min(piece, bytes - at));
}

inline void parallel_copy(void* to, const void* from, std::size_t bytes, int threads) {
    in_parallel(bytes, threads, [&](std::size_t at, std::size_t size) {
        std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, size);
    });
}

inline bool all_zero(const char* data, std::size_t bytes, int threads) {
    const auto zero = [&](std::size_t at, std::size_t size) {
        return data[at] == 0 && std::memcmp(data + at, data + at + 1, size - 1) == 0;
    };
    if (!zero(0, std::min<std::size_t>(bytes, 4096))) return false;
    std::atomic<bool> all = true;
    in_parallel(bytes, threads, [&](std::size_t at, std::size_t size) {
        if (all && !zero(at, size)) all = false;
    });
    return all;
}

} // namespace qslash
