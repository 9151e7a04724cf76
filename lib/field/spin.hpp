// The gamma matrices (DeGrand-Rossi basis), and Hermitian matrices on one chirality.
#pragma once

#include "base/complex.hpp"

namespace qslash {

// The one entry of a row of gamma_mu: i^power, in this column.
struct GammaEntry {
    int column, power;
};

QS_FN constexpr GammaEntry gamma(int mu, int row) {
    constexpr GammaEntry table[4][4] = {{{3, 1}, {2, 1}, {1, 3}, {0, 3}},
                                        {{3, 2}, {2, 0}, {1, 0}, {0, 2}},
                                        {{2, 1}, {3, 3}, {0, 3}, {1, 1}},
                                        {{2, 0}, {3, 0}, {0, 0}, {1, 0}}};
    return table[mu][row];
}

// A Hermitian 6 x 6 matrix is packed as its 6 diagonal reals, then the entries below the diagonal column by column.
template <class Real>
using Hermitian = Vector<18, Real>;

template <class Packed>
QS_FN auto& diagonal_entry(Packed& h, int i) {
    return i % 2 == 0 ? h[i / 2].re : h[i / 2].im;
}
template <class Packed>
QS_FN auto& lower_entry(Packed& h, int row, int column) {
    return h[2 + row + column * (9 - column) / 2];
}
template <class Real>
QS_FN Complex<Real> off_diagonal(const Hermitian<Real>& h, int i, int j) {
    return i > j ? lower_entry(h, i, j) : conj(lower_entry(h, j, i));
}
QS_FN Complex64 entry(const Hermitian<double>& h, int i, int j) {
    return i == j ? Complex64{diagonal_entry(h, i), 0} : off_diagonal(h, i, j);
}

} // namespace qslash
