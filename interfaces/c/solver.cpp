#include "handles.hpp"

using namespace qslash;

namespace {

qslash_solver_options default_options() {
    qslash_solver_options o{};
    o.size = sizeof o;
    o.tolerance = 1e-10;
    o.max_iterations = 100000;
    o.polynomial = -1;
    return o;
}

// Hands the results over, and fails if any column missed its tolerance.
void conclude(const std::vector<qslash_result>& results, qslash_result* out) {
    constexpr std::array<std::string_view, 4> why = {"", "reached the iteration limit", "stagnated", "was cancelled"};
    if (out != nullptr) std::ranges::copy(results, out);
    for (std::size_t k = 0; k < results.size(); ++k)
        if (results[k].stop != QSLASH_CONVERGED)
            fail(Fault::not_converged,
                 "the solve did not converge: column {} {} after {} iterations, at a residual of {:.2e}", k,
                 why[results[k].stop], results[k].iterations, results[k].residual);
}

Preconditioner wrap_preconditioner(const qslash_operator_s& op, const qslash_solver_options& options) {
    if (options.preconditioner == nullptr) return {};
    return [lattice = op.lattice, options](const Field& out, const Field& in) {
        qslash_field_s out_handle{{lattice}, out}, in_handle{{lattice}, in};
        out.zero();
        if (lattice->call_host([&] { return options.preconditioner(options.user, &out_handle, &in_handle); }))
            throw Cancelled{};
    };
}

} // namespace

void qslash_solver_options_init_sized(qslash_solver_options* options, size_t size) {
    initialise(options, size, default_options());
}

qslash_status qslash_solver_create(qslash_operator op, const qslash_solver_options* options, qslash_solver* solver) {
    const qslash_solver_options all = completed(options, default_options());
    qslash_solver_options alike = all; // each rank has its own callback
    alike.progress = nullptr;
    alike.user = nullptr;
    return create(solver, op, {options}, {{"options", alike}}, [&] {
        const auto multigrid = all.multigrid != nullptr ? all.multigrid->multigrid : nullptr;
        return qslash_solver_s{*op,
                               std::make_shared<Solver>(*op->dirac, all, wrap_preconditioner(*op, all), multigrid)};
    });
}

qslash_status qslash_solve(qslash_solver solver, void* x, const void* b, int columns, qslash_result* results) {
    return guarded(solver, {x, b}, {{"columns", columns}}, [&] {
        require_columns(columns);
        const Layout layout = solver->solver->layout().with_columns(columns);
        require_apart(*solver->lattice, x, layout, b, layout);
        conclude(solver->solver->solve({columns, [&](const Field& batch, int first) { batch.load(b, first); },
                                        [&](const Field& batch, int first) { batch.load(x, first); },
                                        [&](const Field& batch, int first) { batch.store(x, first); }}),
                 results);
    });
}

qslash_status qslash_solve_field(qslash_solver solver, qslash_field x, qslash_field b, qslash_result* results) {
    return guarded(solver, {x, b}, {{"x", x}, {"b", b}}, [&] {
        const Layout layout = solver->solver->layout().with_columns(b->field.columns());
        require_layout("source", *b, *solver->lattice, layout);
        require_layout("solution", *x, *solver->lattice, layout);
        require(x != b, "the source and solution are the same field");
        const auto from = [](const Field& field) {
            return [&field](const Field& batch, int first) { copy(batch, field.columns(first, batch.columns())); };
        };
        const auto store = [&](const Field& batch, int first) {
            copy(x->field.columns(first, batch.columns()), batch);
        };
        const auto outcome = solver->solver->solve({layout.columns, from(b->field), from(x->field), store});
        solver->lattice->backend.synchronize();
        conclude(outcome, results);
    });
}

qslash_status qslash_solve_4d(qslash_solver solver, void* propagator, void* midpoint, const void* source, int columns,
                              qslash_result* results) {
    return guarded(solver, {propagator, source}, {{"midpoint", midpoint}, {"columns", columns}}, [&] {
        require_columns(columns);
        Lattice& lattice = *solver->lattice;
        const Action& action = solver->dirac->action();
        const qslash_solver_options& options = solver->solver->options();
        require(is_domain_wall(action), "a four-dimensional solve needs a domain-wall action, not {}", name(action));
        require(options.matrix.form == QSLASH_FULL && options.matrix.variant == QSLASH_PLAIN && options.use_guess == 0,
                "a four-dimensional solve needs a solver for D, without use_guess");
        require(midpoint == nullptr || action.ls % 2 == 0, "the mid-point field needs an even ls, not {}", action.ls);
        const Layout layout{.columns = columns};
        require_apart(lattice, propagator, layout, source, layout);
        if (midpoint != nullptr)
            for (const void* other : {source, static_cast<const void*>(propagator)})
                require_apart(lattice, midpoint, layout, other, layout);
        const auto load = [&](const Field& batch, int first) {
            const Field four(lattice, {.columns = batch.columns()});
            four.load(source, first);
            embed_source(action, solver->dirac->blocks().hop, batch, four);
        };
        const auto store = [&](const Field& batch, int first) {
            const Field four(lattice, {.columns = batch.columns()});
            join_chiralities(four, batch, 0, action.ls - 1);
            four.store(propagator, first);
            if (midpoint == nullptr) return;
            join_chiralities(four, batch, action.ls / 2, action.ls / 2 - 1);
            four.store(midpoint, first);
        };
        conclude(solver->solver->solve({columns, load, nullptr, store}), results);
    });
}

qslash_status qslash_solve_shifted(qslash_solver solver, void* x, const void* b, int count, const double* shifts,
                                   const double* tolerances, qslash_result* results) {
    const bool possible = count > 0 && count <= QSLASH_MAX_SHIFTS;
    const auto all_shifts = values_of(shifts, possible ? count : 0), own = values_of(tolerances, possible ? count : 0);
    const Shares shared{{"count", count}, {"shifts", all_shifts}, {"tolerances", tolerances}, {"tolerances", own}};
    return guarded(solver, {x, b, shifts}, shared, [&] {
        require(possible, "the count of shifts is {}; it must be from 1 to {}", count, QSLASH_MAX_SHIFTS);
        const Layout layout = solver->solver->layout();
        require_apart(*solver->lattice, x, layout.with_columns(count), b, layout);
        conclude(solver->solver->solve_shifted(x, b, all_shifts, tolerances), results);
    });
}

qslash_status qslash_solver_find_eigenpairs(qslash_solver solver, int count, double tolerance, double* values,
                                            void* vectors) {
    return guarded(solver, {values}, {{"count", count}, {"tolerance", tolerance}, {"vectors", vectors}},
                   [&] { solver->solver->find_eigenpairs(count, tolerance, values, vectors); });
}

qslash_status qslash_solver_set_eigenvectors(qslash_solver solver, int count, const void* vectors) {
    return guarded(solver, {count > 0 ? vectors : static_cast<const void*>(solver)}, {{"count", count}},
                   [&] { solver->solver->set_eigenvectors(count, vectors); });
}

void qslash_solver_destroy(qslash_solver* solver) { destroy(solver); }
