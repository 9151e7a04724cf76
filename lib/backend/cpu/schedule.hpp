// Kernels on a CPU: an OpenMP thread takes one vector of sites at a time, for a chunk of the batch.
#pragma once

#include "backend/cpu/route.hpp"

#include <algorithm>
#include <atomic>
#include <omp.h>

namespace qslash {
inline namespace QS_TARGET {

template <class Real, int per_thread = 1>
struct Team {
    using Index = Like<int, Real>;

    // Something that each member has.
    template <class T>
    struct Each {
        QS_INLINE T& operator[](const Member& member) { return values[member.index]; }
        T values[max_members];
    };

    int site; // of lane 0
    int site_count, slices, size;
    const Member* members;
    int thread;
    int next_site; // that of this thread's next team, or the same if there is none

    // Lanes in the padding repeat the last site.
    QS_INLINE Index sites() const {
        const Index all = site + lane_numbers<Index>();
        return all < site_count ? all : site_count - 1 + Index{};
    }

    QS_INLINE const Team& with_scalars() const { return *this; }

    template <class F>
    QS_INLINE void each(F&& f) const {
        for (int i = 0; i < size; ++i) f(members[i]);
    }

    // Cuts v into pieces, and calls f(first component, pointer to slice 0, stride of slices) for each piece of each
    // column. A piece has enough components to hide the latency of a recurrence.
    template <int N, class F>
    QS_INLINE void along_slices(Each<Vector<N, Real>>& v, F&& f) const {
        struct __attribute__((may_alias)) Piece : Vector<3, Real> {};
        for (int first = 0; first < size; first += slices)
            for (int i = 0; i < N; i += 3) f(i, reinterpret_cast<Piece*>(&v.values[first][i]), N / 3);
    }

    // A vector always holds the same sites, so its lanes may be added in floating point.
    QS_INLINE void accumulate(const SumView& sums, const Member& m, int k, Real term) const {
        double total = 0;
        if constexpr (lanes<Real> == 1) {
            total = term;
        } else {
            if (site_count - site < lanes<Real>) term = select(site + lane_numbers<Index>() < site_count, term, Real{});
            total = add_lanes(term);
        }
        const Limbs limbs(total);
        std::int64_t* bins = sums.of(m.column, k, thread) + limbs.bin;
        for (int i = 0; i < limbs.count; ++i) bins[i] += limbs.limb[i];
    }

private:
    template <class V>
    static QS_INLINE double add_lanes(const V& v) {
        if constexpr (lanes<V> == 1) {
            return v;
        } else {
            Simd<Scalar<V>, lanes<V> / 2> halves[2];
            memcpy(halves, &v, sizeof v);
            return add_lanes(halves[0] + halves[1]);
        }
    }
};

// *slot = max(*slot, value), for values that are not negative. NaN counts as infinity.
QS_INLINE void raise_to(double* slot, double value) {
    if (std::isnan(value)) value = INFINITY;
    const std::atomic_ref<double> shared(*slot);
    for (double seen = shared.load(); value > seen && !shared.compare_exchange_weak(seen, value);) {
    }
}

// Propagators decay into denormal numbers, which are very slow. The caller's mode comes back afterwards.
struct FlushDenormals {
#ifdef __x86_64__
    FlushDenormals() { _mm_setcsr(saved | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON | _MM_MASK_MASK); }
    ~FlushDenormals() { _mm_setcsr(saved); }
    unsigned saved = _mm_getcsr();
#endif
};

// Calls body(args, team) until the launch's domain is covered.
template <class Real, auto body, int per_thread = 1, int hop_blocks = 0, class Args>
void for_each(const Args& args, const Launch& launch) {
    const Domain& domain = launch.domain;
    constexpr int n = lanes<Real>;
    const int vectors = (domain.sites + n - 1) / n;
    const int chunk = std::max(1, launch.shape.members / domain.slices); // columns in a team
    // Work comes in pieces of a time slice: a few of them for each thread, and small enough to stay in cache while
    // all the columns pass over them.
    const int pieces = std::max({launch.shape.slabs, (4 * launch.threads + domain.nt - 1) / domain.nt,
                                 domain.nt == 1 && domain.columns > chunk ? vectors / 16 : 1});
#pragma omp parallel num_threads(launch.threads)
    {
        [[maybe_unused]] const FlushDenormals flush;
        // Another core has just written the arguments, and they would arrive one cache line at a time.
        for (std::size_t at = 0; at < sizeof args; at += cache_line)
            __builtin_prefetch(reinterpret_cast<const char*>(&args) + at);
        const int thread = omp_get_thread_num();
        Member members[max_members];
        const std::int64_t items = pieces * domain.nt, threads = omp_get_num_threads();
        const int first = int(items * thread / threads), count = int(items * (thread + 1) / threads) - first;
        // The vectors of this thread's i-th piece. Every other launch goes backwards, to start on what is in cache.
        const auto range = [&](int i) {
            const int item = first + (launch.reverse ? count - 1 - i : i);
            const std::int64_t piece = item % domain.nt * pieces + item / domain.nt;
            return std::pair{int(piece * vectors / items), int((piece + 1) * vectors / items)};
        };
        for (int i = 0; i < count; ++i) {
            const auto [begin, end] = range(i);
            const int after = i + 1 < count ? range(i + 1).first : end - 1;
            for (int column = 0; column < domain.columns;) {
                int size = 0;
                for (; column < domain.columns && size < chunk * domain.slices; ++column) {
                    if (domain.skip && *domain.skip.of(column) != 0) continue;
                    for (int slice = 0; slice < domain.slices; ++slice, ++size) members[size] = {column, slice, size};
                }
                for (int v = begin; v < end && size > 0; ++v) {
                    const int next = v + 1 < end ? v + 1 : after;
                    body(args, Team<Real>{v * n, domain.sites, domain.slices, size, members, thread, next * n});
                }
            }
        }
        finish_streaming();
    }
}

// Empties each column's sums, and calls body(args, states[column], totals).
template <auto body, class Args, class State>
void for_each_column(const Args& args, const SumView& sums, State* states, const Launch& launch) {
    for (int column = 0; column < launch.domain.columns; ++column) {
        double totals[SumView::max_count] = {};
        for (int k = 0; k < sums.count; ++k) {
            std::int64_t bins[SumView::bins] = {};
            for (int replica = 0; replica < sums.replicas; ++replica) {
                std::int64_t* from = sums.of(column, k, replica);
                for (int bin = 0; bin < SumView::bins; ++bin) bins[bin] += from[bin];
                // Writing would take the cache line from its thread, and most are empty.
                for (int bin = 0; bin < SumView::bins; ++bin)
                    if (from[bin] != 0) from[bin] = 0;
            }
            for (int bin = 0; bin < SumView::bins; ++bin) totals[k] += bin_value(bins[bin], bin);
        }
        body(args, states[column], totals);
    }
}

} // namespace QS_TARGET
} // namespace qslash
