// Classical Gram-Schmidt, for fields and for multigrid's coarse fields.
#pragma once

#include "field/blas.hpp"

#include <cmath>

namespace qslash {

struct GramSchmidt {
    bool real = false;  // the inner product is Re <a, b>
    bool twice = false; // for full accuracy. Otherwise a second pass is made only if the first took most of v away.
};

// Makes the single column v orthogonal to the orthonormal columns of the basis, and gives it the norm 1. Returns its
// components along them, and last the norm of the rest.
template <class Vector>
std::vector<Complex64> orthonormalise(const Vector& v, const Vector& basis, GramSchmidt options = {}) {
    const int n = basis.columns();
    std::vector<Complex64> total(n + 1);
    double left = n == 0 ? dots(v, v)[0].re : 0;
    for (int pass = 0; pass < 2 && n > 0; ++pass) {
        std::vector<Complex64> along = dots(basis, v);
        double taken = 0;
        for (int k = 0; k < n; ++k) {
            if (options.real) along[k].im = 0;
            total[k] = total[k] + along[k];
            taken += norm2(along[k]);
        }
        add(v, 1, Table(v.lattice(), along, n).times(-1), basis, n);
        if (options.twice && pass == 0) continue;
        left = dots(v, v)[0].re;
        if (left > 0.1 * taken) break;
    }
    total[n].re = std::sqrt(left);
    add(v, 0, left > 0 ? 1 / total[n].re : 0, v);
    return total;
}

} // namespace qslash
