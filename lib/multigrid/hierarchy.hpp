// The coarse operators and polynomials of one matrix, on a set-up that others may share. Collective.
#pragma once

#include "multigrid/cycle.hpp"
#include "multigrid/multigrid.hpp"

namespace qslash {

class Hierarchy {
public:
    // `schur` is the form that a solver for the matrix iterates on. The set-up must be fresh.
    Hierarchy(Multigrid& multigrid, Dirac& dirac, const qslash_matrix& matrix, const Chain& schur);

    bool is_stale(const Dirac& dirac) const {
        return dirac.version() != dirac_version_ || multigrid_.version() != multigrid_version_;
    }
    // From level 1 on.
    const CoarseOperator& coarse(int level) const { return below_[level - 1].d; }
    // Sets out to roughly the inverse of the Schur form times in, for a batch of so many columns.
    std::function<void(const Field& out, const Field& in)> preconditioner(int columns);

private:
    void fit();

    const Multigrid& multigrid_;
    FineOperator fine_;
    Action action_;
    std::uint64_t dirac_version_;
    int multigrid_version_;
    std::vector<Below> below_;
};

} // namespace qslash
