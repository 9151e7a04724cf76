#include "dirac/forms.hpp"

#include "field/blas.hpp"

#include <cmath>

namespace qslash {

void validate(const Action& action, const qslash_matrix& m) {
    require(unsigned(m.form) <= QSLASH_HOP, "the matrix's form, {}, is unknown", int(m.form));
    require(unsigned(m.variant) <= QSLASH_NORMAL, "the matrix's variant, {}, is unknown", int(m.variant));
    require(m.form == QSLASH_FULL || unsigned(m.parity) <= QSLASH_ODD, "the matrix's parity must be even or odd");
    require(std::isfinite(m.real_shift) && std::isfinite(m.twisted_shift), "the matrix's shifts must be finite");
    require(m.form == QSLASH_SCHUR_ASYMMETRIC || (m.real_shift == 0 && m.twisted_shift == 0),
            "twisted_shift and real_shift belong to the asymmetric Schur form only");
    require(m.twisted_shift == 0 || !is_staggered(action), "twisted_shift does not belong to the {} action",
            name(action));
}

Sites output_sites(const qslash_matrix& m) { return m.form == QSLASH_FULL ? Sites::all : Sites(m.parity); }

Sites input_sites(const qslash_matrix& m) {
    return m.form == QSLASH_HOP && m.variant != QSLASH_NORMAL ? opposite(output_sites(m)) : output_sites(m);
}

Chain chain_of(Dirac& dirac, const qslash_matrix& m) {
    validate(dirac.action(), m);
    const Blocks& d = dirac.blocks();
    const Sites p = output_sites(m);
    const Complex64 shift{m.real_shift, m.twisted_shift};
    Chain chain{.hop = d.hop, .in = p, .out = p, .factor = -d.factor * d.factor, .middle = d.b_a_inverse, .first = d.b};
    if (m.form == QSLASH_FULL) {
        chain = {.hop = d.hop, .diagonal = d.a, .factor = d.factor, .first = d.b};
    } else if (m.form == QSLASH_HOP) {
        chain = {.hop = d.hop, .in = p, .out = opposite(p)};
        if (m.variant == QSLASH_PLAIN) std::swap(chain.in, chain.out);
    } else if (is_staggered(dirac.action())) {
        chain.diagonal = SiteMatrix::number(4 * dirac.action().mass * dirac.action().mass + shift.re);
        chain.middle = SiteMatrix{};
    } else if (m.form == QSLASH_SCHUR_ASYMMETRIC) {
        chain.diagonal = d.a.plus(shift);
    } else {
        chain.diagonal = SiteMatrix{};
        chain.last = d.a_inverse;
    }
    return m.variant == QSLASH_ADJOINT ? chain.adjoint() : chain;
}

// No link touches the end slices, so whatever the input holds there stays there.
void apply(Dirac& dirac, const qslash_matrix& matrix, const Field& out, const Field& in) {
    Map(dirac.lattice(), chain_of(dirac, matrix), matrix.variant == QSLASH_NORMAL, out.layout())(out, in);
    impose_boundaries(dirac.action(), out);
}

void impose_boundaries(const Action& action, const Field& field) {
    if (action.open_boundaries != 0) combine(field, {}, {.keep = 1, .clear_end_slices = true});
}

} // namespace qslash
