// The hop: the sum of its legs. They are those of leg.hpp everywhere, but each kind of processor has its own order.
#pragma once

#ifdef __CUDACC__
#include "dslash/gpu_legs.hpp"
#else
#include "dslash/cpu_legs.hpp"
#endif

namespace qslash {
inline namespace QS_TARGET {

// y = H in. The `first` legs set y, and others add to it.
template <Precision P, LinkForm near, LinkForm far, bool ghosts, bool temporal, int N, class Sum, class Real, int M,
          class Index>
QS_INLINE void hop(Sum& y, const DslashParam& p, const Team<Real, M>& team, const Site<Index>& site) {
    const auto weigh = [&](const Real& weight)
                           QS_LAMBDA { team.each([&](const Member& m) QS_LAMBDA { y[m].scale(weight); }); };
    if constexpr (far != LinkForm::none) {
        add_legs<P, far, ghosts, N, false, true>(y, p, p.far, team, site);
        weigh(splat<Real>(p.far.weight[0]));
    }
    if constexpr (near != LinkForm::none)
        add_legs<P, near, ghosts, N, temporal, far == LinkForm::none>(y, p, p.near, team, site);
    else
        team.each([&](const Member& m) QS_LAMBDA { y[m] = {}; });
    if constexpr (N == 3) weigh(splat<Real>(p.sign) * splat<Real>(p.near.weight[0]));
}

} // namespace QS_TARGET
} // namespace qslash
