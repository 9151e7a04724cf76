// The matrices of an operator, as chains.
#pragma once

#include "dirac/dirac.hpp"

namespace qslash {

inline constexpr qslash_matrix symmetric_even{QSLASH_SCHUR_SYMMETRIC, QSLASH_EVEN, QSLASH_PLAIN, 0, 0};

// Refuses a matrix that the action does not have.
void validate(const Action& action, const qslash_matrix& matrix);
// For a normal matrix, the F of F^dagger F.
Chain chain_of(Dirac& dirac, const qslash_matrix& matrix);

Sites output_sites(const qslash_matrix& matrix);
Sites input_sites(const qslash_matrix& matrix);

// out = matrix in, in the precision of the fields.
void apply(Dirac& dirac, const qslash_matrix& matrix, const Field& out, const Field& in);
// With open boundaries, fields vanish on the end slices.
void impose_boundaries(const Action& action, const Field& field);

} // namespace qslash
