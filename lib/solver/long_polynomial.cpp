#include "solver/long_polynomial.hpp"

#include "field/blas.hpp"

#include <Eigen/Cholesky>

namespace qslash {
namespace {

constexpr int powers = LongPolynomial::terms + 1;
using Weights = Eigen::VectorXd;
using Overlaps = Eigen::MatrixXd;

Chain k_of(Chain short_inverse) {
    short_inverse.first = {};
    short_inverse.diagonal.reset();
    return short_inverse;
}

// The lower triangle of Re <K^i v, K^j v>.
Overlaps overlaps_of_powers(const Chain& chain, const Field& v) {
    const Map k(v.lattice(), chain, false, v.layout());
    const Field all(v.lattice(), v.layout().with_columns(powers));
    Overlaps overlaps = Overlaps::Zero(powers, powers);
    for (int j = 0; j < powers; ++j) {
        j == 0 ? copy(all.columns(0, 1), v) : k(all.columns(j, 1), all.columns(j - 1, 1));
        const std::vector<Complex64> row = dots(all.columns(0, j + 1), all.columns(j, 1));
        for (int i = 0; i <= j; ++i) overlaps(j, i) = row[i].re;
    }
    return overlaps;
}

// R = 1 - (1 - K) P is 1 at K = 1, where the light modes are. It should fall steeply from there, and stay small on the
// rest of the spectrum, whose shape depends on the action and the links: no fixed polynomial is both fast and safe.
// So this is the steepest R that leaves a random vector about twice as long as the best one does.
std::vector<double> fit(Overlaps overlaps) {
    constexpr double excess = 1.6, rounding = 1e-3;
    overlaps.diagonal().array() += rounding * rounding * overlaps(0, 0);
    const auto inverse = overlaps.ldlt();
    Weights r = inverse.solve(Weights::Ones(powers));
    const double least = 1 / r.sum();
    r *= least;
    Weights slopes = Weights::LinSpaced(powers, 0, powers - 1);
    slopes.array() -= slopes.dot(r);
    const Weights steeper = inverse.solve(slopes);
    r += excess * std::sqrt(least / slopes.dot(steeper)) * steeper;

    std::vector<double> p(LongPolynomial::terms);
    for (int j = 0; j < LongPolynomial::terms; ++j) p[j] = r.tail(LongPolynomial::terms - j).sum();
    return p;
}

} // namespace

LongPolynomial::LongPolynomial(const System& system, const Chain& short_inverse, const Field& sample)
    : a_inverse_(system.in_gauge(short_inverse, system.rough()).first),
      k_(system.iterated(k_of(short_inverse), false, system.rough())),
      in_(system.lattice(), system.layout(system.rough())), sum_(system.lattice(), in_.layout()),
      weights_(fit(overlaps_of_powers(system.in_gauge(k_of(short_inverse), Precision::half), sample))) {}

// By Horner's rule.
void LongPolynomial::operator()(const Field& out, const Field& in, const Coefficient& to_rough,
                                const Coefficient& from_rough, int width, PerColumn<int> skip) const {
    combine(in_, {{to_rough, in}}, {.skip = skip});
    if (!a_inverse_.is_identity()) apply(a_inverse_, in_, in_, {.skip = skip});
    const Map k = k_.narrowed(width);
    k(sum_, in_, {.of_y = weights_[terms - 1], .of_z = weights_[terms - 2], .z = in_, .skip = skip});
    for (int j = terms - 3; j >= 0; --j) k(sum_, sum_, {.of_z = weights_[j], .z = in_, .skip = skip});
    combine(out, {{from_rough, sum_}}, {.skip = skip});
}

} // namespace qslash
