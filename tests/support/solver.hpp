// The library's solver on global arrays, and the check of what it reports against the reference.
#pragma once

#include "dirac.hpp"

namespace test {

qslash_solver_options solver_options(const qslash_matrix& matrix = full, qslash_method method = QSLASH_METHOD_AUTO,
                                     qslash_precision precision = QSLASH_PRECISION_AUTO);

struct Solution {
    qslash_status status;
    Array x;
    std::vector<qslash_result> results;

    int iterations() const { return results.at(0).iterations; }
};

struct Eigenpairs {
    std::vector<double> values;
    Array vectors;
};

// Its solves end the test on any failure but QSLASH_NOT_CONVERGED.
class Solver {
public:
    Solver(const Dirac& dirac, const qslash_solver_options& options);

    operator qslash_solver() const { return handle_; }
    // With no guess, x goes in full of NaN.
    Solution solve(const Array& b, const Array& guess = {}) const;
    // An empty list of tolerances is passed as NULL.
    Solution solve_shifted(const Array& b, const std::vector<double>& shifts,
                           const std::vector<double>& tolerances = {}) const;
    // Returns the propagator, and fills in the mid-point field unless that is null.
    Array solve_4d(const Array& source, Array* midpoint = nullptr) const;
    Eigenpairs find_eigenpairs(int count, double tolerance) const;

private:
    const Dirac* dirac_;
    qslash_matrix matrix_;
    SolverHandle handle_;
};

// An operator on a small lattice, with the reference that judges it.
struct Problem {
    Problem(const Backend& backend, const qslash_action& action, const Links& links);
    Problem(const Backend& backend, const qslash_action& action)
        : Problem(backend, action, formula_links(small_extents(), 1)) {}

    const Shape& shape() const { return reference.shape(); }
    Array source(int columns = 1) const { return formula_field(shape(), 2, columns); }

    // Recomputes each column's residuals, and checks that the results state them. A column that is said to have
    // converged must meet every tolerance.
    void expect_true_results(const qslash_solver_options& options, const Array& b, const Solution& solution,
                             double shift = 0) const;
    // The same, and every column must have converged.
    void expect_solved(const qslash_solver_options& options, const Array& b, const Solution& solution) const;
    // Solves with a new solver, and expects it solved.
    Solution solve(const qslash_solver_options& options, const Array& b, const Array& guess = {}) const;

    bool open;
    Lattice lattice;
    Dirac dirac;
    Reference reference;
};

} // namespace test
