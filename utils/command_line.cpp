// The flags of each subcommand.
#include "action.hpp"
#include "multigrid.hpp"
#include "names.hpp"
#include "parse.hpp"
#include "ranks.hpp"
#include "report.hpp"

#include <CLI/CLI.hpp>

namespace command {
namespace {

constexpr std::string_view demonstration =
    "solve --gauge heatbath:6.0 --lattice 8x8x8x16 --sweeps 20 --action wilson --kappa 0.15";

// A flag whose text `parse` turns into the value of `target`.
template <class Target, class Parse>
CLI::Option* add(CLI::App& app, const std::string& flag, const std::string& value, Target& target, Parse parse,
                 const std::string& help) {
    const auto store = [&target, parse, flag](const std::string& text) { target = parse(flag, text); };
    return app.add_option_function<std::string>(flag, store, help)->type_name(value);
}

template <class Enum, class Target>
void add_choice(CLI::App& app, const std::string& flag, Target& target, const std::string& help) {
    add(app, flag, fmt::format("{}", fmt::join(names<Enum>, "|")), target, parse_name<Enum>, help);
}

void add_common_flags(CLI::App& app, CommonOptions& options) {
    app.option_defaults()->group("Lattice and machine");
    add(app, "--lattice", "XxYxZxT", options.lattice, parse_extents,
        "Extents, such as 16x16x16x32 [the file's or the case's]");
    add(app, "--grid", "XxYxZxT", options.grid, parse_extents, "Ranks in each direction; 0 leaves one open [chosen]");
    add_choice<qslash_backend>(app, "--backend", options.backend,
                               "Where to compute [the GPU, unless the lattice is small]");
    add_choice<qslash_simd>(app, "--simd", options.simd, "Instruction set of the CPU back end [the widest]");
    add_choice<qslash_transport>(app, "--transport", options.transport, "How halos travel [the fastest]");
    app.add_flag("--no-tune", options.no_tune, "Use default launch shapes instead of timing them");
    add(app, "--self-exchange", "DIRECTIONS", options.self_exchange, parse_directions,
        "Exchange halos even with one rank in these directions; alone, in all [none]")
        ->expected(0, 1)
        ->default_str("xyzt");
    app.option_defaults()->group("Output");
    app.add_flag("--json", options.json, "Print one JSON object, and nothing else, on standard output");
    app.add_flag("--profile", options.profile, "Time every kernel: calls, time, GB/s and GFLOP/s");
    app.add_flag("--verbose", options.verbose, "Show set-up, tuning and solver progress");
    app.add_flag("--debug", options.debug, "Also show the parameters of every stencil launch");
}

void add_heatbath_flags(CLI::App& app, GaugeOptions& options) {
    add(app, "--sweeps", "N", options.sweeps, parse_count,
        fmt::format("Heatbath sweeps from a cold start [{}]", default_sweeps));
    add(app, "--seed", "N", options.seed, parse_seed, fmt::format("Seed of the heatbath [{}]", default_seed));
}

void add_gauge_flags(CLI::App& app, GaugeOptions& options) {
    add(app, "--gauge", "FIELD", options.source, parse_path, "A gauge file, unit, formula:SEED or heatbath:BETA")
        ->required();
    add_heatbath_flags(app, options);
}

void add_action_flags(CLI::App& app, ActionOptions& options) {
    app.option_defaults()->group("Action");
    app.add_option("--action", options.name, fmt::format("{} [wilson]", fmt::join(names<qslash_action_kind>, ", ")))
        ->type_name("NAME");
    for (const ActionFlag& flag : action_flags) {
        const std::string name = flag.name, value = flag.value;
        const auto store = [&options, name](const std::string& text) { options.parameters[name] = text; };
        if (value.empty())
            app.add_flag_callback("--" + name, [store] { store(""); }, flag.help);
        else
            app.add_option_function<std::string>("--" + name, store, flag.help)->type_name(value);
    }
}

void add_solver_flags(CLI::App& app, SolverOptions& options) {
    app.option_defaults()->group("Solver");
    add_choice<qslash_method>(app, "--solver", options.method, "Method to start with");
    add_choice<qslash_precision>(app, "--precision", options.precision, "Precision of the iterations, to start with");
    add(app, "--tol", "TOL", options.tolerance, parse_real, "Tolerance on the true relative residual [1e-10]");
    add(app, "--max-iterations", "N", options.max_iterations, parse_positive, "Iteration limit [100000]");
    app.add_flag("--no-polynomial", options.no_polynomial, "Keep slow solves on a GPU from using a long polynomial");
    app.option_defaults()->group("Multigrid (a list has an entry for each level but the coarsest, finest first)");
    for (const MultigridFlag& flag : multigrid_flags) {
        const auto store = [&options, &flag](const std::string& text) { options.multigrid[flag.name] = text; };
        app.add_option_function<std::string>(flag.name, store, flag.help)->type_name(flag.value);
    }
}

void add_solve_flags(CLI::App& app, Options& options) {
    add_gauge_flags(app, options.gauge);
    add(app, "--source", "X,Y,Z,T", options.source, parse_extents, "Site of the point source [0,0,0,0]");
    add(app, "--output", "PATH", options.output, parse_path, "Save the propagator as SciDAC records");
    add_action_flags(app, options.action);
    add_solver_flags(app, options.solver);
}

void add_info_flags(CLI::App& app, Options& options) {
    add(app, "PATH", "", options.gauge.source, parse_path, "A NERSC, ILDG, SciDAC, MILC or openQCD file")->required();
}

void add_generate_flags(CLI::App& app, Options& options) {
    add_gauge_flags(app, options.gauge);
    add(app, "--output", "PATH", options.output, parse_path, "The file to write")->required();
    add_choice<qslash_file_format>(app, "--format", options.format, "[nersc for *.nersc and nersc*, otherwise ildg]");
}

void add_bench_flags(CLI::App& app, Options& options) {
    BenchOptions& bench = options.bench;
    app.add_option("CASE", bench.cases, "Cases or groups of them [a short set that suits the back end]")->type_name("");
    app.add_flag("--list", bench.list, "List the cases, and run none");
    add(app, "--ls", "LS", bench.ls, parse_positive, "Extent of the fifth dimension in domain-wall cases");
    add(app, "--columns", "N", bench.columns, parse_positive,
        "Right-hand sides of hop, apply, cg, batch and multigrid cases");
    add(app, "--kappa", "K,...", bench.kappas, parse_path, "Run each case that has a kappa with each of these");
    app.add_flag("--no-reference", bench.no_reference, "Skip the double-precision CG that gives reference_iterations");
    add(app, "--gauge-cache", "DIR", bench.gauge_cache, parse_path, "Keep thermalised fields in this folder");
    add_heatbath_flags(app, options.gauge);
    add_solver_flags(app, options.solver);
}

struct Subcommand {
    const char *name, *help;
    void (*add_flags)(CLI::App&, Options&);
    ExitStatus (*run)(const Options&);
};

constexpr Subcommand subcommands[] = {
    {"solve", "Solve for a point-source propagator and print its pion correlator", add_solve_flags, solve},
    {"info", "Verify a gauge file and print its format, extents and plaquette", add_info_flags, info},
    {"generate", "Make or convert a gauge field and write it as ILDG or NERSC", add_generate_flags, generate},
    {"bench", "Time operators and solvers, and check their answers", add_bench_flags, bench},
};

} // namespace

ExitStatus run_command_line(const std::vector<std::string>& arguments) {
    if (arguments.empty()) {
        print_line(stdout, fmt::format("qslash {}\n(qslash --help shows what else it does)\n", demonstration));
        const auto words = split(demonstration, " ");
        return run_command_line({words.begin(), words.end()});
    }

    CLI::App app("Lattice QCD Dirac solvers for GPUs and CPUs. Start it with mpirun to use several ranks.", "qslash");
    app.footer(fmt::format("With no arguments: qslash {}", demonstration));
    app.set_version_flag("--version", qslash_version());
    app.get_formatter()->column_width(40);
    app.require_subcommand(0, 1);
    Options options;
    for (const auto& subcommand : subcommands) {
        CLI::App& flags = *app.add_subcommand(subcommand.name, subcommand.help)->footer("");
        subcommand.add_flags(flags, options);
        add_common_flags(flags, options.common);
    }

    try {
        app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend())); // CLI11 takes them last first
    } catch (const CLI::Success& help) {
        if (is_root()) app.exit(help);
        return success;
    } catch (const CLI::ParseError& error) {
        fail("{} (see --help)", error.what());
    }
    for (const auto& subcommand : subcommands)
        if (app.got_subcommand(subcommand.name)) return subcommand.run(options);
    fail("a subcommand is needed (see --help)");
}

} // namespace command
