#include "solver/guess.hpp"

#include "field/blas.hpp"

#include <cmath>

namespace qslash {

GramMap::GramMap(const System& system)
    : map_(system.lattice(), system.gram().f, true, system.layout(Precision::fp64).with_columns(1)),
      shift_(system.gram().shift) {}

void GramMap::operator()(const Field& out, const Field& in, double of_product, double of_in, double of_out) const {
    map_(out, in,
         {.of_y = of_product,
          .of_z = of_out,
          .z = of_out != 0 ? out : Field(),
          .of_w = of_in + of_product * shift_,
          .w = in});
}

Deflation::Deflation(const System& system, const Field& vectors) : vectors_(vectors) {
    const GramMap gram(system);
    const Field product(system.lattice(), vectors.layout().with_columns(1));
    for (int k = 0; k < vectors.columns(); ++k) {
        gram(product, vectors.columns(k, 1));
        values_.push_back(dots(vectors.columns(k, 1), product)[0].re);
    }
}

void Deflation::correct(const Field& x, const Field& residual, double shift) const {
    std::vector<Complex64> along = dots(vectors_, residual);
    for (std::size_t k = 0; k < along.size(); ++k)
        along[k] = (values_[k] + shift > 0 ? 1 / (values_[k] + shift) : 0) * along[k];
    combine(x, {{Table(x.lattice(), along, vectors_.columns()), vectors_.columns(0, 1), vectors_.columns()}},
            {.keep = 1});
}

void History::remember(const Field& x) {
    if (length_ == 0) return;
    if (!solutions_) solutions_ = Field(x.lattice(), x.layout().with_columns(length_));
    for (int k = 0; k < x.columns(); ++k) copy(solutions_.columns(int(count_++ % length_), 1), x.columns(k, 1));
}

void History::improve(Dirac& dirac, const qslash_matrix& matrix, const Field& x, const Field& b) const {
    Lattice& lattice = x.lattice();
    const int stored = int(std::min<std::int64_t>(count_, length_));
    // The guess leaves the least error in the norm that CG minimises: its residual is orthogonal to the solutions if
    // the matrix is positive, and to their images if not. Both are made orthonormal in that sense, the newest first.
    const Field basis(lattice, x.layout().with_columns(stored)), images(lattice, basis.layout());
    const Field& tests = is_positive(dirac.action(), matrix) ? basis : images;
    const auto add = [&](const Field& out, const std::vector<Complex64>& weights, double factor, const Field& of) {
        const int n = int(weights.size());
        combine(out, {{Table(lattice, weights, n).times(factor), of.columns(0, 1), n}}, {.keep = 1});
    };
    int kept = 0;
    for (int age = 0; age < stored; ++age) {
        const Field v = basis.columns(kept, 1), image = images.columns(kept, 1);
        const auto size = [&] { return std::sqrt(dots(tests.columns(kept, 1), image)[0].re); };
        copy(v, solutions_.columns(int((count_ - 1 - age) % length_), 1));
        apply(dirac, matrix, image, v);
        const double before = size();
        for (int pass = 0; pass < 2 && kept > 0; ++pass) {
            const std::vector<Complex64> along = dots(tests.columns(0, kept), image);
            add(v, along, -1, basis);
            add(image, along, -1, images);
        }
        const double after = size();
        if (!(after > 1e-11 * before)) continue;
        scale(v, {1 / after});
        scale(image, {1 / after});
        ++kept;
    }
    const Field r(lattice, x.layout().with_columns(1));
    for (int k = 0; k < x.columns() && kept > 0; ++k) {
        apply(dirac, matrix, r, x.columns(k, 1));
        combine(r, {{1, b.columns(k, 1)}}, {.keep = -1});
        // One at a time: the difference of two near solutions is inexact, and may only see what the others leave.
        for (int i = 0; i < kept; ++i) {
            const std::vector<Complex64> along = dots(tests.columns(i, 1), r);
            add(x.columns(k, 1), along, 1, basis.columns(i, 1));
            add(r, along, -1, images.columns(i, 1));
        }
    }
}

} // namespace qslash
