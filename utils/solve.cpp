// qslash solve: the propagator of a point source, and its pion correlator.
#include "action.hpp"
#include "gauge.hpp"
#include "multigrid.hpp"
#include "names.hpp"
#include "ranks.hpp"
#include "report.hpp"

#include <nlohmann/json.hpp>
#include <numeric>

namespace command {
namespace {

// Open boundaries hold the field at zero on the first and last slice, so a source there would give nothing.
Extents source_position(const Options& options, const qslash_action& action, const Extents& lattice) {
    const Extents source = options.source.value_or(Extents{0, 0, 0, action.open_boundaries ? 1 : 0});
    for (int mu = 0; mu < 4; ++mu)
        if (source[mu] >= lattice[mu])
            fail("--source {} is outside the lattice {}; coordinates count from 0", fmt::join(source, ","),
                 fmt::join(lattice, "x"));
    if (action.open_boundaries && (source[3] == 0 || source[3] == lattice[3] - 1))
        fail("--source has t = {}, where open boundaries hold the field at zero", source[3]);
    return source;
}

// A source's and a solution's host arrays may take a third of the memory; the library needs room too.
int columns_per_call(size_t complex_per_column, int columns) {
    const double bytes_per_column = 2.0 * 2 * sizeof(double) * double(complex_per_column);
    return int(std::clamp(host_bytes_per_rank() / 3 / bytes_per_column, 1.0, double(columns)));
}

// Adds this rank's |field|^2 on each time slice, counted from the source's. `fields` whole-lattice fields follow on.
void add_to_pion(std::vector<double>& pion, const Lattice& lattice, int source_time, const double* data, int fields,
                 int components) {
    const int local_times = lattice.info.local[3], times = lattice.extents[3];
    const size_t reals_per_time = 2 * components * (lattice.info.local_volume / local_times);
#pragma omp parallel for
    for (int t = 0; t < local_times; ++t)
        for (int field = 0; field < fields; ++field) {
            const double* first = data + (size_t(field) * local_times + t) * reals_per_time;
            pion[(lattice.info.origin[3] + t - source_time + times) % times] +=
                std::inner_product(first, first + reals_per_time, first, 0.0);
        }
}

int show_iteration(void* progress, int iteration, double residual) {
    static_cast<Progress*>(progress)->update(fmt::format("solve: iteration {}, residual {:.2e}", iteration, residual));
    return 0;
}

struct Propagator {
    int components, flavours; // one column for each component of the source
    HostArray columns;        // all of them if they are to be saved, otherwise those of the last call
    std::vector<qslash_result> results;
    std::vector<double> pion;
    double seconds = 0;
};

Propagator solve_point_source(const Lattice& lattice, const Operator& op, const Solver& solver, bool domain_wall,
                              const Extents& source, bool keep_all) {
    const qslash_operator_info shape = operator_info(op);
    const int columns = shape.components, flavours = domain_wall ? 1 : shape.slices;
    const size_t complex_per_column = lattice.info.local_volume * flavours * shape.components;
    const int batch = columns_per_call(complex_per_column, columns);
    const HostArray b(complex_per_column, batch);
    Propagator propagator{shape.components, flavours, HostArray(complex_per_column, keep_all ? columns : batch),
                          std::vector<qslash_result>(columns), std::vector<double>(lattice.extents[3])};

    for (int first = 0; first < columns; first += batch) {
        const int count = std::min(batch, columns - first);
        if (const auto site = lattice.local_site(source))
            for (int k = 0; k < count; ++k)
                for (int component = 0; component < shape.components; ++component)
                    b.column(k)[2 * (*site * shape.components + component)] = component == first + k ? 1 : 0;
        double* x = propagator.columns.column(keep_all ? first : 0);
        qslash_result* results = &propagator.results[first];
        propagator.seconds += seconds_for([&] {
            const qslash_status status = domain_wall ? qslash_solve_4d(solver, x, nullptr, b.column(0), count, results)
                                                     : qslash_solve(solver, x, b.column(0), count, results);
            if (status != QSLASH_NOT_CONVERGED) check(status);
        });
        add_to_pion(propagator.pion, lattice, source[3], x, count * flavours, shape.components);
    }
    sum_over_ranks(propagator.pion);
    return propagator;
}

} // namespace

ExitStatus solve(const Options& options) {
    // The flags are checked before the links are filled in, which may take minutes.
    const qslash_action action = make_action(options.action);
    const auto multigrid_settings = multigrid_options(options.solver, options.solver.method == QSLASH_MULTIGRID);
    const bool save = !options.output.empty();
    if (save) require_writable(options.output);
    const Configuration configuration(options.common, options.gauge);
    const Lattice& lattice = configuration.lattice;
    const Extents source = source_position(options, action, lattice.extents);
    configuration.fill();

    const Operator op(configuration.gauge, &action);
    Progress progress;
    qslash_solver_options settings = solver_options(options.solver);
    settings.progress = show_iteration;
    settings.user = &progress;
    std::optional<MultigridSetup> setup;
    if (multigrid_settings) settings.multigrid = setup.emplace(op, *multigrid_settings).multigrid;
    const Solver solver(op, &settings);
    const Propagator propagator = solve_point_source(lattice, op, solver, is_domain_wall(action.kind), source, save);
    const auto missed = std::find_if(propagator.results.begin(), propagator.results.end(),
                                     [](const qslash_result& column) { return column.stop != QSLASH_CONVERGED; });
    const bool converged = missed == propagator.results.end();

    Json report = describe(lattice);
    report.update(
        {{"plaquette", plaquette(configuration.gauge)}, {"action", to_string(options.action)}, {"source", source}});
    report.update(describe(propagator.results));
    if (setup) report.update(setup->describe());
    report.update({{"converged", converged}, {"seconds", propagator.seconds}, {"pion", propagator.pion}});
    print_report(options.common, std::move(report), lattice.profile());

    if (!converged) {
        print_line(stderr, fmt::format("qslash: the solve missed its tolerance {:g} ({}){}", settings.tolerance,
                                       name_of(missed->stop), save ? "; the propagator is not saved" : ""));
        return not_converged;
    }
    if (save) {
        const auto description = fmt::format("qslash propagator, action {}, point source at {}",
                                             to_string(options.action), fmt::join(source, ","));
        check(qslash_scidac_write(lattice.context, options.output.c_str(), propagator.columns.column(0),
                                  propagator.components, propagator.components * propagator.flavours,
                                  description.c_str()));
    }
    return success;
}

} // namespace command
