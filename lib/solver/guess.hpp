// Better starting points for a solve. They only ever change the guess, so a poor one costs time but not correctness.
#pragma once

#include "solver/system.hpp"

namespace qslash {

// A Gram matrix, applied to one column at a time in double precision.
class GramMap {
public:
    explicit GramMap(const System& system);
    // out = of_product (A in) + of_in in + of_out out.
    void operator()(const Field& out, const Field& in, double of_product = 1, double of_in = 0,
                    double of_out = 0) const;

private:
    Map map_;
    double shift_;
};

// Solves exactly along orthonormal eigenvectors.
class Deflation {
public:
    // The eigenvalues are found afresh, so vectors outlive a change of the mass.
    Deflation(const System& system, const Field& vectors);
    // For one column, with the matrix shifted.
    void correct(const Field& x, const Field& residual, double shift) const;

private:
    Field vectors_;
    std::vector<double> values_;
};

// The chronological guess of Brower, Ivanenko, Levi and Orginos, with the residual as the thing minimised.
class History {
public:
    explicit History(int length) : length_(length) {}
    bool empty() const { return count_ == 0; }
    void remember(const Field& x);
    // Adds to each column of x the combination of earlier solutions that comes closest.
    void improve(Dirac& dirac, const qslash_matrix& matrix, const Field& x, const Field& b) const;

private:
    int length_;
    std::int64_t count_ = 0;
    Field solutions_;
};

} // namespace qslash
