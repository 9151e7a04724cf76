// The system that the caller asked for, and the one that a Krylov method iterates on in its place.
//
// For D x = b the method sees the symmetric Schur form on even sites, and the odd sites follow from the even ones.
// CG sees the normal equations of a matrix that is not positive itself.
#pragma once

#include "comm/sums.hpp"
#include "dirac/forms.hpp"

namespace qslash {

// F^dagger F + shift.
struct Gram {
    Chain f;
    double shift = 0;
};

bool is_positive(const Action& action, const qslash_matrix& matrix);

class System {
public:
    // Column k has shifts[k] added to its matrix, which must then be positive. `reduce` allows the Schur form for D.
    System(Dirac& dirac, const qslash_matrix& matrix, std::vector<double> shifts, bool reduce);

    Dirac& dirac() const { return dirac_; }
    Lattice& lattice() const { return dirac_.lattice(); }
    const std::vector<double>& shifts() const { return shifts_; }
    // Of the unknowns that a method iterates on.
    Layout layout(Precision precision) const { return r_.layout().on(square_.in).in(precision); }
    // The matrix for a method that needs no symmetry, and the one for CG.
    const Chain& square() const { return square_; }
    bool is_normal() const { return normal_; } // then `square` is only half of it
    const Gram& gram() const { return gram_; }
    // For a Wilson-like Schur form A (1 - K): (1 + K) A^-1.
    std::optional<Chain> short_inverse() const;
    // Iterations in this precision work in that gauge, unless it is null.
    TemporalGauge* temporal_gauge(Precision precision) const;
    // The precision of polynomial preconditioners.
    Precision rough() const { return lattice().backend.is_gpu() ? Precision::rough : Precision::half; }
    // One of those matrices, for them.
    Chain in_gauge(const Chain& chain, Precision precision) const;
    Map iterated(const Chain& chain, bool normal, Precision precision) const {
        return {lattice(), in_gauge(chain, precision), normal, layout(precision)};
    }

    // Finds r = b - matrix x, and returns |r|^2. A reduced system first sets the odd sites of x, and leaves out their
    // residual, which is only rounding error.
    std::vector<double> measure(const Field& x, const Field& b, bool x_is_zero, PerColumn<int> skip);
    // What that left out.
    std::vector<double> measure_rest(const Field& x, const Field& b, PerColumn<int> skip);
    const Field& residual() const { return r_; }
    // The residual of `gram` or of `square` that goes with the last measurement.
    Field inner_residual(bool for_gram, PerColumn<int> skip);

private:
    Epilogue subtract_from(const Field& b, PerColumn<int> skip) const;
    std::vector<double> read_norms() const;
    Map map(const Chain& chain, bool normal = false) const { return {lattice(), chain, normal, r_.layout(), r_}; }

    Dirac& dirac_;
    std::vector<double> shifts_;
    bool normal_, reduced_, positive_;
    Chain asked_, square_, back_substitution_;
    SiteMatrix on_residual_;
    Gram gram_;
    Field r_;
    Sums sums_;
};

} // namespace qslash
