// A solver as the caller sees it: options, batches, guesses and shifts. It holds no workspace between solves.
#pragma once

#include "multigrid/hierarchy.hpp"
#include "solver/refinement.hpp"

namespace qslash {

// Where the columns of a solve come from and go to. Each is called with a batch, and the number of its first column.
struct Columns {
    using Move = std::function<void(const Field& batch, int first)>;
    int count;
    Move load_source, load_guess, store_solution;
};

class Solver {
public:
    Solver(Dirac& dirac, const qslash_solver_options& options, Preconditioner preconditioner,
           std::shared_ptr<Multigrid> multigrid);

    const qslash_solver_options& options() const { return options_; }
    // Of one source or solution.
    Layout layout() const { return dirac_.layout().on(output_sites(options_.matrix)); }

    std::vector<qslash_result> solve(const Columns& columns);
    std::vector<qslash_result> solve_shifted(void* x, const void* b, std::span<const double> shifts,
                                             const double* tolerances);
    void find_eigenpairs(int count, double tolerance, double* values, void* vectors);
    void set_eigenvectors(int count, const void* vectors);

private:
    Strategy strategy();
    Preconditioner multigrid_cycle(const System& system);
    Goal goal(double scale) const;
    std::vector<double> normalise(const Field& b) const;
    System eigensystem() const;
    std::vector<qslash_result> solve_batch(const Columns& columns, int first, int count, Strategy strategy);
    void in_batches(int count, const std::function<void(int first, int count)>& work) const;

    Dirac& dirac_;
    qslash_solver_options options_;
    Preconditioner preconditioner_;
    std::shared_ptr<Multigrid> multigrid_;
    std::optional<Hierarchy> hierarchy_;
    History history_;
    Field eigenvectors_;
    std::optional<Deflation> deflation_;
    std::uint64_t deflation_version_ = 0;
};

} // namespace qslash
