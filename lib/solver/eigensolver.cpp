#include "solver/eigensolver.hpp"

#include "field/gram_schmidt.hpp"
#include "solver/guess.hpp"

#include <Eigen/Eigenvalues>
#include <numeric>

namespace qslash {
namespace {

using Dense = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>;

class Lanczos {
public:
    Lanczos(const System& system, int count)
        : system_(system), lattice_(system.lattice()), gram_(system), count_(count),
          layout_(system.layout(Precision::fp64).with_columns(1)), work_(lattice_, layout_) {
        const Extents& l = lattice_.grid.global;
        const int open_ends = system.dirac().action().open_boundaries != 0 ? 2 : 0;
        dimension_ = double(volume(l)) / l[3] * (l[3] - open_ends) / 2 * layout_.components * layout_.slices;
        size_ = count + std::max(count, 32);
        require(2 * size_ <= dimension_, "{} eigenpairs are too many for a matrix of dimension {}", count, dimension_);
        basis_ = Field(lattice_, layout_.with_columns(size_ + 1));
        ritz_ = Field(lattice_, layout_.with_columns(count + (size_ - count) / 4));
    }

    Eigenpairs run(double tolerance, const std::function<bool(int, double)>& cancels) {
        find_interval();
        std::vector<double> confirmed;
        double best = INFINITY;
        for (int restarts = 0, idle = 0, kept = 0;; ++restarts) {
            extend(kept);
            kept = restart();
            const double worst = examine();
            lattice_.log(Verbosity::verbose, "Lanczos restart {}: degree {} on [{:.3e}, {:.3e}], worst residual {:.2e}",
                         restarts, degree_, lower_, upper_, worst);
            if (cancels && cancels(restarts, worst)) fail(Fault::not_converged, "the eigensolver was cancelled");
            idle = worst < 0.9 * best ? 0 : idle + 1;
            best = std::min(best, worst);
            if (degree_ > 1 && projected_(count_ - 1, count_ - 1) < 1.05 && restarts >= widened_at_ + 2) {
                // The polynomial orders only the eigenvalues below its interval.
                set_interval(2 * lower_);
                widened_at_ = restarts;
                kept = 0;
                best = INFINITY;
            } else if (worst <= tolerance) {
                // One Krylov space holds one vector of each degenerate eigenvalue. So the pairs are locked, and stand
                // only if a new start vector brings out none below them.
                if (!confirmed.empty() && total(values_) >= (1 - tolerance / count_ - 1e-13) * total(confirmed))
                    return sorted();
                confirmed = values_;
                kept = count_;
                projected_.bottomRows(size_ + 1 - kept).setZero();
                randomise(kept);
                best = INFINITY;
            } else if (idle > 20) {
                fail(Fault::not_converged,
                     "the eigenpairs stagnate at a residual of {:.1e}, above the tolerance {:.1e}", best, tolerance);
            }
        }
    }

private:
    static double total(const std::vector<double>& values) { return std::ranges::fold_left(values, 0.0, std::plus{}); }
    Field v(int k) const { return basis_.columns(k, 1); }

    void randomise(int k) {
        v(k).fill_formula(0xE16E + seeds_++);
        impose_boundaries(system_.dirac().action(), v(k));
        orthonormalise(v(k), basis_.columns(0, k), {.twice = true});
    }

    // A short run of plain Lanczos is a Gauss quadrature of the density of eigenvalues. It gives the top of the
    // spectrum, and a point below which lie somewhat more eigenvalues than are wanted.
    void find_interval() {
        const int most = int(std::min(300.0, dimension_ / 2));
        Eigen::VectorXd alpha(most), beta(most);
        Field now = v(0), before = v(1);
        randomise(0);
        int n = 0;
        do {
            gram_(before, now, 1, 0, n == 0 ? 0 : -beta[n - 1]);
            alpha[n] = dots(now, before)[0].re;
            combine(before, {{-alpha[n], now}}, {.keep = 1});
            beta[n] = norms(before)[0];
            scale(before, {1 / beta[n]});
            std::swap(now, before);
            ++n;
        } while (n < most && beta[n - 1] > 1e-8 * std::abs(alpha[0]));
        Dense nodes;
        nodes.computeFromTridiagonal(alpha.head(n), beta.head(n - 1));
        upper_ = 1.02 * nodes.eigenvalues()[n - 1];
        int node = 0;
        for (double below = 0; node < n - 1 && below < 1.3 * count_ + 10; ++node)
            below += dimension_ * std::pow(nodes.eigenvectors()(0, node), 2);
        bottom_ = nodes.eigenvalues()[0];
        set_interval(nodes.eigenvalues()[node]);
    }

    // The degree lifts the lowest eigenvalue to about cosh 5, which rounding can bear.
    void set_interval(double lower) {
        lower_ = std::min(lower, 0.9 * upper_);
        const double wanted = 2.5 * std::sqrt((upper_ - lower_) / std::max(lower_ - bottom_, 1e-6 * upper_));
        degree_ = lower < 0.9 * upper_ ? std::max(1, int(wanted)) : 1;
    }

    // The Chebyshev polynomial that stays within 1 on the interval, and grows below it.
    void filter(const Field& out, const Field& in) const {
        const double slope = -2 / (upper_ - lower_), offset = (upper_ + lower_) / (upper_ - lower_);
        Field now = degree_ % 2 == 1 ? out : work_, before = degree_ % 2 == 1 ? work_ : out;
        gram_(now, in, slope, offset);
        if (degree_ > 1) copy(before, in);
        for (int k = 1; k < degree_; ++k) {
            gram_(before, now, 2 * slope, 2 * offset, -1);
            std::swap(now, before);
        }
    }

    // Only the lower triangle of the projected matrix is kept, with one more row for the next vector.
    void extend(int kept) {
        if (kept == 0) {
            projected_.setZero(size_ + 1, size_);
            randomise(0);
        }
        for (int k = kept; k < size_; ++k) {
            filter(v(k + 1), v(k));
            const std::vector<Complex64> along = orthonormalise(v(k + 1), basis_.columns(0, k + 1), {.twice = true});
            const bool exhausted = along[k + 1].re < 1e-13;
            projected_(k, k) = along[k].re;
            projected_(k + 1, k) = exhausted ? 0 : along[k + 1].re;
            if (exhausted) randomise(k + 1);
        }
    }

    // Keeps the Ritz vectors on which the polynomial is largest, and returns their number.
    int restart() {
        const int kept = ritz_.columns();
        const Dense dense(projected_.topRows(size_));
        const Eigen::MatrixXd rotation = dense.eigenvectors().rightCols(kept).rowwise().reverse();
        const Table table(lattice_, std::vector(rotation.data(), rotation.data() + rotation.size()), size_);
        combine(ritz_, {{table, v(0), size_}});
        copy(basis_.columns(0, kept), ritz_);
        copy(v(kept), v(size_));
        const double last = projected_(size_, size_ - 1);
        projected_.setZero();
        projected_.diagonal().head(kept) = dense.eigenvalues().tail(kept).reverse();
        projected_.row(kept).head(kept) = last * rotation.row(size_ - 1);
        return kept;
    }

    // Finds the eigenvalues of the matrix itself, and returns the worst relative residual.
    double examine() {
        double worst = 0;
        values_.clear();
        for (int k = 0; k < count_; ++k) {
            gram_(work_, v(k));
            values_.push_back(dots(v(k), work_)[0].re);
            combine(work_, {{-values_[k], v(k)}}, {.keep = 1});
            const double residual = norms(work_)[0] / std::abs(values_[k]);
            worst = std::isnan(residual) ? INFINITY : std::max(worst, residual);
        }
        return worst;
    }

    Eigenpairs sorted() {
        std::vector<int> order(count_);
        std::ranges::iota(order, 0);
        std::ranges::stable_sort(order, {}, [&](int k) { return values_[k]; });
        ritz_ = {};
        Eigenpairs pairs{{}, Field(lattice_, layout_.with_columns(count_))};
        for (int k = 0; k < count_; ++k) {
            pairs.values.push_back(values_[order[k]]);
            copy(pairs.vectors.columns(k, 1), v(order[k]));
        }
        return pairs;
    }

    const System& system_;
    Lattice& lattice_;
    GramMap gram_;
    int count_, size_ = 0, degree_ = 1, seeds_ = 0, widened_at_ = 0;
    double dimension_ = 0, bottom_ = 0, lower_ = 0, upper_ = 0;
    Layout layout_;
    Field work_, basis_, ritz_;
    Eigen::MatrixXd projected_;
    std::vector<double> values_;
};

} // namespace

Eigenpairs lowest_eigenpairs(const System& system, int count, double tolerance,
                             const std::function<bool(int, double)>& cancels) {
    return Lanczos(system, count).run(tolerance, cancels);
}

} // namespace qslash
