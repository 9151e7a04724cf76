#include "multigrid/polynomial.hpp"

#include <Eigen/Eigenvalues>
#include <numeric>

namespace qslash {
namespace {

using Root = std::complex<double>;

Eigen::MatrixXd square_part(const std::vector<std::vector<Complex64>>& columns) {
    const int n = int(columns.size());
    Eigen::MatrixXd h = Eigen::MatrixXd::Zero(n, n);
    for (int j = 0; j < n; ++j)
        for (int i = 0; i < std::min(j + 2, n); ++i) h(i, j) = columns[j][i].re;
    return h;
}

// Those that are not below the real axis.
std::vector<Root> eigenvalues(const Eigen::MatrixXd& matrix) {
    std::vector<Root> values;
    if (matrix.size() == 0 || !matrix.allFinite()) return values;
    const Eigen::EigenSolver<Eigen::MatrixXd> solver(matrix, false);
    for (int k = 0; k < matrix.rows() && solver.info() == Eigen::Success; ++k)
        if (solver.eigenvalues()[k].imag() >= 0) values.push_back(solver.eigenvalues()[k]);
    return values;
}

// Leja's order, each root as far as can be from those before it, keeps the partial products small.
void spread_out(std::vector<Root>& roots) {
    for (auto next = roots.begin(); next != roots.end(); ++next) {
        const auto distance = [&](const Root& z) {
            double sum = std::log(std::abs(z));
            for (auto taken = roots.begin(); taken != next; ++taken)
                sum += std::log(std::abs(z - *taken) * (taken->imag() > 0 ? std::abs(z - std::conj(*taken)) : 1));
            return sum;
        };
        std::iter_swap(next, std::ranges::max_element(next, roots.end(), {}, distance));
    }
}

} // namespace

void Arnoldi::append(const std::vector<Complex64>& column) {
    double sum = 0;
    for (std::size_t i = 0; i < null_.size(); ++i) sum += null_[i] * column[i].re;
    null_.push_back(-sum / std::max(column.back().re, 1e-30));
    hessenberg_.push_back(column);
}

double Arnoldi::reduction() const {
    return 1 / std::sqrt(std::inner_product(null_.begin(), null_.end(), null_.begin(), 0.0));
}

double Arnoldi::largest_ritz_value() const {
    double largest = 0;
    for (const Root& value : eigenvalues(square_part(hessenberg_))) largest = std::max(largest, value.real());
    return largest;
}

// The roots are the harmonic Ritz values.
Polynomial Arnoldi::polynomial() const {
    Eigen::MatrixXd h = square_part(hessenberg_);
    const int n = int(h.rows());
    for (int i = 0; i < n; ++i) h(i, n - 1) -= hessenberg_.back().back().re * null_[i] / null_[n];
    std::vector<Root> roots = eigenvalues(h);
    spread_out(roots);
    Polynomial result{{}, n, reduction()};
    for (const Root& root : roots) {
        if (root.imag() == 0)
            result.factors.push_back({1 / root.real(), {}});
        else
            result.factors.push_back({2 * root.real() / std::norm(root), 0.5 / root.real()});
    }
    return result;
}

} // namespace qslash
