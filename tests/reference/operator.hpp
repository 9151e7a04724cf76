// Every operator of docs/operators.md, written out naively on the whole lattice with dense matrices. It shares no code
// with the library, and judges it.
#pragma once

#include <memory>

#include "links.hpp"

namespace test {

inline bool is_staggered(const qslash_action& action) {
    return action.kind == QSLASH_STAGGERED || action.kind == QSLASH_ASQTAD || action.kind == QSLASH_HISQ;
}
inline bool has_long_links(const qslash_action& action) {
    return action.kind == QSLASH_ASQTAD || action.kind == QSLASH_HISQ;
}
inline bool is_domain_wall(const qslash_action& action) {
    return action.kind == QSLASH_DOMAIN_WALL || action.kind == QSLASH_MOBIUS;
}
inline bool is_wilson_like(const qslash_action& action) { return !is_staggered(action) && !is_domain_wall(action); }

inline qslash_sites other(qslash_sites parity) { return parity == QSLASH_EVEN ? QSLASH_ODD : QSLASH_EVEN; }
inline qslash_sites output_sites(const qslash_matrix& matrix) {
    return matrix.form == QSLASH_FULL ? QSLASH_ALL_SITES : matrix.parity;
}
inline qslash_sites input_sites(const qslash_matrix& matrix) {
    return matrix.form == QSLASH_HOP && matrix.variant != QSLASH_NORMAL ? other(matrix.parity) : output_sites(matrix);
}

Links with_boundary(const Links& u, const qslash_action& action);

// With staggered and boundary phases included.
struct FatLinks {
    Links fat, lng;
};

FatLinks fat_links(const Links& u, const qslash_action& action);
// The Hermitian part of the site term, as qslash_operator_set_clover takes it, with two reals to an entry.
Array packed_clover(const Links& u, const qslash_action& action);
// gamma_mu times a field of 12 components.
Array gamma(int mu, const Array& field);

class Reference {
public:
    Reference(const Links& u, const qslash_action& action);

    const Shape& shape() const { return shape_; }
    // On any number of columns. Input outside input_sites(matrix) is ignored.
    Array apply(const qslash_matrix& matrix, const Array& in) const;
    // The part of a field that the matrix acts on: its input sites, less the end slices of open boundaries.
    Array domain_part(const qslash_matrix& matrix, const Array& field) const;
    // D_pp^-1 on every site.
    Array inverse_site_term(const Array& in) const;
    double trace_log(qslash_sites parity) const;
    // The whole spectrum of a Hermitian matrix, in rising order; for tiny lattices.
    std::vector<double> eigenvalues(const qslash_matrix& matrix) const;

private:
    class Terms;

    Shape shape_;
    std::shared_ptr<const Terms> terms_;
};

} // namespace test
