// Between SIMD vectors and records that lie in memory one after another, each anywhere.
#pragma once

#include "backend/cpu/simd.hpp"

#include <algorithm>
#include <utility>

namespace qslash {
inline namespace QS_TARGET {

// The lanes of a and b in turn, from lane `first` of each.
template <int first, class V, int... i>
QS_INLINE V interleave(const V& a, const V& b, std::integer_sequence<int, i...>) {
    return V{(i % 2 == 0 ? a : b)[first + i / 2]...};
}

template <class V, int n>
QS_INLINE void transpose(V (&rows)[n]) {
    constexpr auto each_lane = std::make_integer_sequence<int, n>{};
    QS_UNROLL
    for (int done = 1; done < n; done *= 2) {
        V next[n];
        QS_UNROLL
        for (int i = 0; i < n / 2; ++i) {
            next[2 * i] = interleave<0>(rows[i], rows[i + n / 2], each_lane);
            next[2 * i + 1] = interleave<n / 2>(rows[i], rows[i + n / 2], each_lane);
        }
        QS_UNROLL
        for (int i = 0; i < n; ++i) rows[i] = next[i];
    }
}

// Lane i of v gets record sites[i] or, with `write`, the reverse. The last square of numbers overlaps the one before.
template <bool write, int N, class Real, class Index>
QS_CPU_CALL void exchange_lanes(Vector<N, Real>& v, Complex<Scalar<Real>>* records, const Index sites) {
    constexpr int n = lanes<Real>;
    Complex<Scalar<Real>>* record[n];
    QS_UNROLL
    for (int i = 0; i < n; ++i) record[i] = records + std::ptrdiff_t(N) * sites[i];
    // The next vector of sites will mostly want the records that follow.
    prefetch_bytes<0, sizeof v>(reinterpret_cast<const char*>(record[0] + n * N));
    QS_UNROLL
    for (int square = 0; square < N; square += n / 2) {
        const int first = std::min(square, N - n / 2);
        const auto number = [&](int i)
                                QS_LAMBDA -> Real& { return i % 2 == 0 ? v[first + i / 2].re : v[first + i / 2].im; };
        Real rows[n];
        QS_UNROLL
        for (int i = 0; i < n; ++i)
            if constexpr (write)
                rows[i] = number(i);
            else
                memcpy(&rows[i], record[i] + first, sizeof(Real));
        transpose(rows);
        QS_UNROLL
        for (int i = 0; i < n; ++i)
            if constexpr (write)
                memcpy(record[i] + first, &rows[i], sizeof(Real));
            else if (first + i / 2 >= square)
                number(i) = rows[i];
    }
}

} // namespace QS_TARGET
} // namespace qslash
