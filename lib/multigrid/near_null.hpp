// Near-null vectors, by subspace iteration on S^dagger S with Chebyshev filters. All go through the stencil as one
// batch.
#pragma once

#include <functional>

namespace qslash {

// Gets the iterations so far, and the largest |S v| / |v|.
using SetupProgress = std::function<void(int iteration, double residual)>;

// Improves the vectors for at most so many applications of S^dagger S. They end orthonormal.
template <class Operator>
void find_near_null(const Operator& s, const typename Operator::Vector& vectors, int iterations,
                    const SetupProgress& progress);

} // namespace qslash
