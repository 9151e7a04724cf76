// BiCGStab's preconditioner for slow solves of a Schur form A (1 - K): a polynomial P(K) that is roughly the inverse of
// 1 - K, times A^-1. It is worked out in rough precision.
#pragma once

#include "solver/system.hpp"

namespace qslash {

class LongPolynomial {
public:
    static constexpr int terms = 7;

    // `sample` is one random column in half precision.
    LongPolynomial(const System& system, const Chain& short_inverse, const Field& sample);

    // On the first `width` columns. The coefficients scale the input into the range of rough numbers, and back.
    void operator()(const Field& out, const Field& in, const Coefficient& to_rough, const Coefficient& from_rough,
                    int width, PerColumn<int> skip) const;

private:
    SiteMatrix a_inverse_;
    Map k_;
    Field in_, sum_;
    std::vector<double> weights_; // of the powers of K
};

} // namespace qslash
