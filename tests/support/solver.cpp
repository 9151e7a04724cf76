#include "solver.hpp"

namespace test {
namespace {

qslash_status finished(qslash_status status) {
    if (status != QSLASH_NOT_CONVERGED) REQUIRE_OK(status);
    return status;
}

Lattice lattice_with(const Backend& backend, const Links& links) {
    Lattice lattice(backend, links.extents);
    lattice.load_links(links.array);
    return lattice;
}

// A residual is the difference of two nearly equal fields, so the library's and the reference's differ by `noise`.
void expect_residual(const char* name, double reported, double recomputed, double noise, double tolerance) {
    EXPECT_NEAR(reported, recomputed, noise + 1e-9 * recomputed) << name;
    if (tolerance == 0) return;
    EXPECT_LE(reported, tolerance) << name;
}

} // namespace

qslash_solver_options solver_options(const qslash_matrix& matrix, qslash_method method, qslash_precision precision) {
    qslash_solver_options options;
    qslash_solver_options_init(&options);
    options.matrix = matrix;
    options.method = method;
    options.precision = precision;
    return options;
}

Solver::Solver(const Dirac& dirac, const qslash_solver_options& options) : dirac_(&dirac), matrix_(options.matrix) {
    REQUIRE_OK(qslash_solver_create(dirac, &options, handle_.out()));
}

Solution Solver::solve(const Array& b, const Array& guess) const {
    const qslash_sites sites = output_sites(matrix_);
    const int columns = column_count(dirac_->shape(), b);
    const Array local_b = dirac_->scatter(b, sites);
    Array x = guess.empty() ? Array(local_b.size(), NAN) : dirac_->scatter(guess, sites);
    std::vector<qslash_result> results(columns);
    const qslash_status status = finished(qslash_solve(handle_, reals(x), reals(local_b), columns, results.data()));
    return {status, dirac_->gather(x, sites), results};
}

Solution Solver::solve_shifted(const Array& b, const std::vector<double>& shifts,
                               const std::vector<double>& tolerances) const {
    const qslash_sites sites = output_sites(matrix_);
    const Array local_b = dirac_->scatter(b, sites);
    Array x(shifts.size() * local_b.size(), NAN);
    std::vector<qslash_result> results(shifts.size());
    const qslash_status status =
        finished(qslash_solve_shifted(handle_, reals(x), reals(local_b), static_cast<int>(shifts.size()), shifts.data(),
                                      tolerances.empty() ? nullptr : tolerances.data(), results.data()));
    return {status, dirac_->gather(x, sites), results};
}

Array Solver::solve_4d(const Array& source, Array* midpoint) const {
    const Array local_source = dirac_->scatter(source, QSLASH_ALL_SITES);
    Array propagator(local_source.size(), NAN), local_midpoint = propagator;
    REQUIRE_OK(qslash_solve_4d(handle_, reals(propagator), midpoint != nullptr ? reals(local_midpoint) : nullptr,
                               reals(local_source), column_count({dirac_->shape().extents}, source), nullptr));
    if (midpoint != nullptr) *midpoint = dirac_->gather(local_midpoint, QSLASH_ALL_SITES);
    return dirac_->gather(propagator, QSLASH_ALL_SITES);
}

Eigenpairs Solver::find_eigenpairs(int count, double tolerance) const {
    const qslash_sites parity = matrix_.form == QSLASH_FULL ? QSLASH_EVEN : matrix_.parity;
    std::vector<double> values(count);
    Array vectors = dirac_->scatter(Array(count * dirac_->shape().size(), NAN), parity);
    REQUIRE_OK(qslash_solver_find_eigenpairs(handle_, count, tolerance, values.data(), reals(vectors)));
    return {values, dirac_->gather(vectors, parity)};
}

Problem::Problem(const Backend& backend, const qslash_action& action, const Links& links)
    : open(action.open_boundaries != 0), lattice(lattice_with(backend, links)), dirac(lattice, action),
      reference(links, action) {}

void Problem::expect_true_results(const qslash_solver_options& options, const Array& b, const Solution& solution,
                                  double shift) const {
    const qslash_matrix& matrix = options.matrix;
    const Array probe = reference.domain_part(matrix, formula_field(shape(), 77));
    const double matrix_size = norm(reference.apply(matrix, probe)) / norm(probe) + shift;
    const double relative_noise = 2e-15 * matrix_size; // of matrix x, in units of |x|

    for (int k = 0; k < column_count(shape(), b); ++k) {
        SCOPED_TRACE(describe(matrix) + ", column " + std::to_string(k));
        const qslash_result& result = solution.results.at(k);
        const Array source = reference.domain_part(matrix, column(shape(), b, k));
        const Array x = column(shape(), solution.x, k);
        const Array r = source - reference.apply(matrix, x) - shift * x;
        const double noise = relative_noise * norm(x), source_norm = norm(source) > 0 ? norm(source) : 1;
        const double binding = result.stop == QSLASH_CONVERGED ? 1 : 0;

        EXPECT_TRUE(x == reference.domain_part(matrix, x)) << "the solution has NaN, or is not zero on an open end";
        expect_residual("relative", result.residual, norm(r) / source_norm, noise / source_norm,
                        binding * options.tolerance);
        expect_residual("absolute", result.absolute_residual, norm(r), noise, binding * options.absolute_tolerance);
        if (options.heavy_quark_tolerance == 0) {
            EXPECT_EQ(result.heavy_quark_residual, 0);
            continue;
        }
        // A site's noise comes from its neighbours, which may be larger than it by orders of magnitude.
        expect_residual("heavy-quark", result.heavy_quark_residual,
                        heavy_quark_residual(shape(), r, x, output_sites(matrix), open), 1e3 * relative_noise,
                        binding * options.heavy_quark_tolerance);
    }
}

void Problem::expect_solved(const qslash_solver_options& options, const Array& b, const Solution& solution) const {
    EXPECT_EQ(solution.status, QSLASH_SUCCESS) << describe(options.matrix) << ": " << qslash_last_error();
    for (const qslash_result& result : solution.results) EXPECT_EQ(result.stop, QSLASH_CONVERGED);
    expect_true_results(options, b, solution);
}

Solution Problem::solve(const qslash_solver_options& options, const Array& b, const Array& guess) const {
    Solution solution = Solver(dirac, options).solve(b, guess);
    expect_solved(options, b, solution);
    return solution;
}

} // namespace test
