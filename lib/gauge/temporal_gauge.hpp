// The gauge transformation g that makes a rank's time links the identity, on all its slices but the last. A solver's
// half-precision iterations work in that gauge, where the stencil neither reads nor multiplies those links. Collective.
#pragma once

#include "gauge/clover.hpp"
#include "gauge/links.hpp"

namespace qslash {

class TemporalGauge {
public:
    TemporalGauge(const MatrixField& field, const LinkPhases& phases, int slices);

    // g U g^dagger, for half-precision fields of so many slices only.
    const std::shared_ptr<Links>& links() const { return links_; }
    // g C g^dagger, in half precision only.
    std::shared_ptr<Clover> clover(const std::shared_ptr<Clover>& original) const;

    // Fields of double precision, with an error of single: psi = g psi, psi = g^dagger psi, and psi += g^dagger chi,
    // where chi has single precision.
    void enter(const Field& psi, PerColumn<int> skip = {}) const { rotate(psi, psi, false, skip); }
    void leave(const Field& psi) const { rotate(psi, psi, true, {}); }
    void add_back(const Field& psi, const Field& chi, PerColumn<int> skip) const { rotate(psi, chi, true, skip); }

private:
    void rotate(const Field& out, const Field& in, bool adjoint, PerColumn<int> skip) const;

    Field rows_; // the first two of g
    std::shared_ptr<Links> links_;
};

} // namespace qslash
