// The polynomial that GMRES builds for one typical source, kept for all others. Applying it takes no sums, so a cycle
// never waits for the host or for a reduction over ranks. The spectra here are symmetric about the real axis, so it is
// real.
#pragma once

#include "field/gram_schmidt.hpp"
#include "multigrid/coarse_field.hpp"

#include <optional>

namespace qslash {

struct Polynomial {
    // With r(x) = b - A x, a real root takes x to x + weight r(x), and a conjugate pair to x + weight r(x + lead r(x)).
    struct Factor {
        double weight;
        std::optional<double> lead;
    };
    std::vector<Factor> factors;
    int degree = 0;
    double reduction = 1; // of the typical source
};

// Arnoldi's process for a matrix A, with the inner product Re <a, b>.
class Arnoldi {
public:
    // Runs until GMRES would have met the tolerance, or for as many steps as the basis has columns, less one.
    template <class Vector, class Apply>
    Arnoldi(const Apply& a, const Vector& start, const Vector& basis, double tolerance) {
        add(basis.columns(0, 1), 0, 1, start);
        orthonormalise(basis.columns(0, 1), basis.columns(0, 0), {.real = true});
        for (int k = 1; k < basis.columns() && reduction() > tolerance; ++k) {
            a(basis.columns(k, 1), basis.columns(k - 1, 1));
            append(orthonormalise(basis.columns(k, 1), basis.columns(0, k), {.real = true}));
        }
    }

    Polynomial polynomial() const;
    double largest_ritz_value() const;

private:
    void append(const std::vector<Complex64>& column);
    double reduction() const;

    std::vector<std::vector<Complex64>> hessenberg_; // by columns
    std::vector<double> null_ = {1};                 // its left null vector
};

} // namespace qslash
