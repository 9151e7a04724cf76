// The set-up of adaptive multigrid: near-null vectors, and the prolongators made from them. It depends on the links,
// and serves any Wilson-like operator on them. Collective.
#pragma once

#include "multigrid/fine_operator.hpp"
#include "multigrid/galerkin.hpp"
#include "multigrid/settings.hpp"

#include <deque>

namespace qslash {

class Multigrid {
public:
    // Only checks the options.
    Multigrid(Dirac& dirac, const qslash_multigrid_options& options);

    // Sets up, unless that has been done for these links. After a failure it starts afresh.
    void refresh();
    // Counts the times that the prolongators have changed.
    int version() const { return setups_ + refreshes_; }
    qslash_multigrid_info info() const;

    Dirac& dirac() const { return dirac_; }
    const qslash_multigrid_options& options() const { return options_; }
    const std::vector<Coarsening>& steps() const { return steps_; }
    const CoarseLattice& lattice(int level) const { return lattices_[level - 1]; }
    // To level 0, and to a level from 1 on.
    const Prolongator<Field>& first() const { return *first_; }
    const Prolongator<CoarseField>& deeper(int level) const { return deeper_[level - 1]; }
    // Level 1 of an operator on the same links.
    CoarseTerms coarsen(const FineOperator& d, const Hop& hop);

private:
    void set_up(bool afresh);
    void report(int level, int iteration, double residual) const;
    // Even sites of vectors on level 0, taken down to a coarser level.
    CoarseField restricted(const Field& vectors, int level) const;

    Dirac& dirac_;
    qslash_multigrid_options options_;
    std::vector<Coarsening> steps_;
    std::deque<CoarseLattice> lattices_;
    std::optional<Prolongator<Field>> first_;
    std::vector<Prolongator<CoarseField>> deeper_;
    Field vectors_; // on even sites
    std::optional<std::uint64_t> gauge_version_;
    int setups_ = 0, refreshes_ = 0;

    // The legs of level 1 take longest to find, and do not depend on the masses.
    CoarseField legs_;
    Hop hop_of_legs_; // without its links
    LinkPhases phases_of_legs_;
};

} // namespace qslash
