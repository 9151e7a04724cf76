// A CPU looks the steps of its legs up, since working them out would take a sixth of a hop's time.
#pragma once

#include "backend/kernel.hpp"

#include <array>

namespace qslash {
inline namespace QS_TARGET {

// The LegStep of one vector of sites, relative to that vector's own block. So most vectors share theirs with many
// others.
template <class Real>
struct RoutedStep {
    unsigned leaving; // a bit for each lane
    bool identity;    // it is a Wilson leg, and none of its links is stored
    bool needs_ghosts;
    bool regular; // it needs no ghosts, and at most two blocks of neighbours
    Route neighbour, link, ghost;

    // A mask with lanes of this type.
    template <class Int>
    QS_INLINE auto leaves() const {
        return (1 << lane_numbers<Like<Int, Real>>() & Int(leaving)) != 0;
    }
};

// A table has one of these for each vector. Leg 2 mu goes forward, and leg 2 mu + 1 backward.
template <class Real>
using VectorSteps = std::array<const RoutedStep<Real>*, 8>;

template <class Real>
QS_INLINE const VectorSteps<Real>& steps_of(const void* table, int block) {
    return static_cast<const VectorSteps<Real>*>(table)[block];
}

// Calls f.operator()<leg>() for each in turn.
template <int leg = 0, class F>
QS_INLINE void for_each_leg(const F& f) {
    f.template operator()<leg>();
    if constexpr (leg < 7) for_each_leg<leg + 1>(f);
}

} // namespace QS_TARGET
} // namespace qslash
