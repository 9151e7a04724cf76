#include "multigrid/near_null.hpp"

#include "field/gram_schmidt.hpp"
#include "multigrid/coarse_operator.hpp"
#include "multigrid/fine_operator.hpp"
#include "multigrid/polynomial.hpp"

#include <cmath>

namespace qslash {
namespace {

// The logarithm of what one filter does for a null vector.
constexpr double gain = 4;
// The vectors are good enough once a filter changes their largest Rayleigh quotient by less than this fraction.
constexpr double settled = 0.02;

// A little above the largest eigenvalue of S^dagger S.
template <class Operator, class Vector>
double top_of_spectrum(const Operator& s, const Vector& start) {
    const Operator one = s.with_columns(1);
    const auto normal = [&](const Vector& out, const Vector& in) { one.normal(out, in); };
    return 1.1 * Arnoldi(normal, start, s.make(Sites::even, 16), 0).largest_ritz_value();
}

template <class Vector>
void orthonormalise_all(const Vector& vectors) {
    for (int k = 0; k < vectors.columns(); ++k) orthonormalise(vectors.columns(k, 1), vectors.columns(0, k));
}

// Multiplies v by the Chebyshev polynomial of this degree that is small from `cut` to `top`. `product` is S^dagger S v.
template <class Operator, class Vector>
void filter(const Operator& s, const Vector& v, const Vector& product, double cut, double top, int degree) {
    const double centre = (top + cut) / 2, radius = (top - cut) / 2;
    Vector older = v, newer = product;
    add(newer, -1 / radius, centre / radius, older);
    for (int k = 1; k < degree; ++k, std::swap(older, newer))
        s.normal(older, newer, {-2 / radius, 2 * centre / radius, newer, -1, older});
    if (degree % 2 != 0) add(v, 0, 1, product);
}

} // namespace

// Each filter damps what lies above the vectors' own Rayleigh quotients, so it suits any mass and any start.
template <class Operator>
void find_near_null(const Operator& d, const typename Operator::Vector& vectors, int iterations,
                    const SetupProgress& progress) {
    const Operator s = d.with_columns(vectors.columns());
    double top = top_of_spectrum(s, vectors.columns(0, 1)), before = INFINITY;
    const auto product = s.make();
    orthonormalise_all(vectors);
    for (int done = 0; done < iterations;) {
        s.normal(product, vectors);
        const double worst = std::ranges::max(dots(vectors, product), {}, &Complex64::re).re;
        progress(done, std::sqrt(worst));
        if (!(worst > 0) || std::abs(worst / before - 1) < settled) return;
        before = worst;
        top = std::max(top, 1.2 * worst); // in case a filter has brought out a mode above it
        const double cut = std::min(worst, top / 2);
        const double wanted = std::ceil(gain / std::acosh((top + cut) / (top - cut)));
        const int degree = 1.5 * wanted < iterations - done ? int(wanted) : iterations - done;
        filter(s, vectors, product, cut, top, degree);
        orthonormalise_all(vectors);
        done += degree;
    }
}

template void find_near_null(const FineOperator&, const Field&, int, const SetupProgress&);
template void find_near_null(const CoarseOperator&, const CoarseField&, int, const SetupProgress&);

} // namespace qslash
