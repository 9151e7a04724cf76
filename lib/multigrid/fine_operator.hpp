// The finest level, in half precision, with the calls that CoarseOperator has too.
#pragma once

#include "dirac/forms.hpp"
#include "multigrid/coarse_field.hpp"

namespace qslash {

// S is `schur`, the Schur form that a solver for the matrix iterates on. D is the operator of which that is a Schur
// form, Hasenbusch shifts included; for an adjoint, it is gamma5 times that times gamma5, which has the plain hop.
class FineOperator {
public:
    using Vector = Field;
    static constexpr int legs_in_a_hop = 2;

    FineOperator(Dirac& dirac, const qslash_matrix& matrix, Chain schur, int columns);
    // For the symmetric form on even sites.
    FineOperator(Dirac& dirac, int columns);
    FineOperator with_columns(int columns) const;

    int columns() const { return layout_.columns; }
    Sites sites() const { return layout_.sites; } // of S
    bool is_adjoint() const { return matrix_.variant == QSLASH_ADJOINT; }
    Field make(Sites sites, int columns) const { return {*lattice_, layout_.on(sites).with_columns(columns)}; }
    Field make() const { return {*lattice_, layout_}; }

    // S, and S^dagger S. `out` may be z or w.
    void schur(const Field& out, const Field& in, const Update<Field>& update = {}) const;
    void normal(const Field& out, const Field& in, const Update<Field>& update = {}) const;
    // The inverse of S is that of D on these sites, with a site term before or after. The first returns its result.
    Field source_of_d(const Field& spare, const Field& source) const;
    void solution_of_s(const Field& x) const;
    // Sets the odd sites of x so that D x vanishes there.
    void complete(const Field& x) const;

    // On all sites: D = site term + factor H, and the part of H in the direction of a leg.
    void apply(const Field& out, const Field& in) const;
    void hop(const Field& out, const Field& in, int leg) const;
    double factor() const { return blocks_.factor; }

private:
    Lattice* lattice_;
    Blocks blocks_;
    qslash_matrix matrix_;
    Chain chain_;
    Layout layout_;
    mutable std::optional<Map> schur_, normal_; // made on first use, with their workspace
};

} // namespace qslash
