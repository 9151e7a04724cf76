// The terms of P^dagger D P, found by applying D to the columns of P on all blocks at once.
#pragma once

#include "multigrid/coarse_operator.hpp"
#include "multigrid/prolongator.hpp"

namespace qslash {

// The legs, which do not depend on the site term of D.
template <class Operator>
CoarseField coarse_legs(const Operator& d, const Prolongator<typename Operator::Vector>& p);

// All the terms, given those.
template <class Operator>
CoarseTerms coarse_terms(const Operator& d, const Prolongator<typename Operator::Vector>& p, const CoarseField& legs);

} // namespace qslash
