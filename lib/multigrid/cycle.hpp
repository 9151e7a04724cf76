// The multigrid cycle, with its workspace for a batch. It is the same sequence of launches for any source.
#pragma once

#include "multigrid/coarse_operator.hpp"
#include "multigrid/polynomial.hpp"
#include "multigrid/prolongator.hpp"
#include "multigrid/settings.hpp"

#include <span>

namespace qslash {

// What lies below a level.
struct Below {
    Coarsening settings;
    CoarseOperator d;
    const Prolongator<CoarseField>* next; // P from the level below d, if there is one
    Polynomial smoother = {};             // of the level above d
    Polynomial solver = {};               // of d
};

// Roughly S^-1 on one level: a correction from the coarser levels, and then smoothing.
template <class Operator>
class Cycle {
public:
    using Vector = typename Operator::Vector;

    Cycle(const Operator& s, const Prolongator<Vector>& p, std::span<Below> below, int columns);

    // The result lasts until the next call.
    Vector operator()(const Vector& b) const;
    // Finds the polynomials of all levels, from one column that is typical of the sources.
    void fit(const Vector& b) const;

private:
    void restrict(const Vector& b) const;
    void correct() const;
    void solve_coarse(const CoarseField& x, const CoarseField& b) const;

    Operator s_;
    CoarseOperator coarse_;
    const Prolongator<Vector>& p_;
    Below& below_;
    std::unique_ptr<Cycle<CoarseOperator>> next_;
    typename Prolongator<Vector>::Workspace work_;
    Vector x_, spare_;
    CoarseField coarse_b_, reduced_, coarse_x_, coarse_r_, coarse_spare_;
};

} // namespace qslash
