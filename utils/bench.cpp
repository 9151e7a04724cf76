// qslash bench: runs the chosen cases, sharing lattices and gauge fields between them.
#include "action.hpp"
#include "bench_timing.hpp"
#include "gauge.hpp"
#include "names.hpp"
#include "ranks.hpp"
#include "report.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

namespace command {
namespace {

constexpr double beta = 6.0;

// One lattice on one back end, with what its cases share.
struct Stage {
    Stage(const CommonOptions& options, const Extents& extents) : lattice(options, extents) {}
    Lattice lattice;
    std::optional<Gauge> formula, quenched;
    std::map<std::string, int> reference_iterations; // by action
};

class Stages {
public:
    explicit Stages(const Options& chosen) : options(chosen) {}

    Stage& of(const Case& chosen) {
        CommonOptions common = options.common;
        if (chosen.cpu_case && common.backend == QSLASH_BACKEND_AUTO) common.backend = QSLASH_BACKEND_CPU;
        return stages.try_emplace({chosen.lattice, common.backend}, common, chosen.lattice).first->second;
    }

    // An operator's speed does not depend on its links, but a solver's iterations do.
    const Gauge& gauge_for(const Case& chosen) {
        Stage& stage = of(chosen);
        std::optional<Gauge>& gauge = chosen.solves() ? stage.quenched : stage.formula;
        if (gauge) return *gauge;
        Gauge made(stage.lattice.context);
        if (!chosen.solves())
            check(qslash_gauge_formula(made, default_seed));
        else if (!copy_from_other_backend(stage.lattice, made))
            make_quenched(stage.lattice, made);
        return gauge.emplace(std::move(made));
    }

private:
    bool copy_from_other_backend(const Lattice& lattice, const Gauge& gauge) const {
        for (const auto& [key, other] : stages)
            if (other.quenched && other.lattice.extents == lattice.extents) {
                const HostArray links(lattice.info.local_volume * 4 * 9, 1);
                check(qslash_gauge_store(*other.quenched, links.column(0)));
                check(qslash_gauge_load(gauge, links.column(0)));
                return true;
            }
        return false;
    }

    void make_quenched(const Lattice& lattice, const Gauge& gauge) const {
        const int sweeps = options.gauge.sweeps.value_or(default_sweeps);
        const uint64_t seed = options.gauge.seed.value_or(default_seed);
        const std::string& folder = options.bench.gauge_cache;
        if (folder.empty()) return thermalise(gauge, beta, seed, sweeps);
        const auto path = fmt::format("{}/beta{:.1f}-{}-sweeps{}-seed{}.ildg", folder, beta,
                                      fmt::join(lattice.extents, "x"), sweeps, seed);
        if (file_exists(path)) return check(qslash_gauge_read(gauge, path.c_str()));
        std::error_code reported_below;
        if (is_root()) std::filesystem::create_directories(folder, reported_below);
        require_writable(path);
        thermalise(gauge, beta, seed, sweeps);
        check(qslash_gauge_write(gauge, path.c_str(), QSLASH_FILE_ILDG));
    }

    const Options& options;
    std::map<std::pair<Extents, qslash_backend>, Stage> stages;
};

struct Outcome {
    Json figures;
    std::string line;
    Profile profile;
};

std::string readable_time(double seconds) {
    return seconds < 0.01 ? fmt::format("{:.1f} us", 1e6 * seconds) : fmt::format("{:.4f} s", seconds);
}

Outcome run_operator_case(const Case& chosen, const Stage& stage, const Operator& op) {
    const OperatorTiming timing = time_operator(chosen, stage.lattice, op);
    return {{{"seconds", timing.seconds}, {"error", timing.error}, {"precision", name_of(chosen.precision)}},
            fmt::format("{:>11}  per column in {} precision, error {:.1e}", readable_time(timing.seconds),
                        name_of(chosen.precision), timing.error),
            timing.profile};
}

Outcome run_setup_case(const Case& chosen, const Stage& stage, const Gauge& gauge, const Operator& op) {
    const SetupTiming timing = time_setup(chosen, stage.lattice, gauge, op);
    return {{{"seconds", timing.seconds},
             {"load_seconds", timing.load_seconds},
             {"error", timing.error},
             {"precision", name_of(chosen.precision)}},
            fmt::format("{:>11}  of which {} to load the links, error {:.1e}", readable_time(timing.seconds),
                        readable_time(timing.load_seconds), timing.error),
            timing.profile};
}

bool uses_multigrid(const Case& chosen, const Options& options) {
    const qslash_method method = options.solver.method.value_or(QSLASH_METHOD_AUTO);
    return method == QSLASH_MULTIGRID || (chosen.task == Task::multigrid && method == QSLASH_METHOD_AUTO);
}

Outcome run_solver_case(const Case& chosen, const Options& options, Stage& stage, const Operator& op) {
    std::optional<MultigridSetup> setup;
    if (uses_multigrid(chosen, options)) setup.emplace(op, *multigrid_options(options.solver, true));
    const SolverTiming timing =
        time_solver(chosen, options.solver, stage.lattice, op, setup ? qslash_multigrid(setup->multigrid) : nullptr);
    Json figures = {{"seconds", timing.seconds}, {"first_seconds", timing.first_seconds}};
    figures.update(describe(timing.results));
    figures["residual"] = timing.residual;
    int iterations = figures["iterations"];
    std::string line = fmt::format(
        "{:>11}  first {}, {} in {} precision{}, residual {:.2e}, {} iterations", readable_time(timing.seconds),
        readable_time(timing.first_seconds), name_of(timing.results[0].method), name_of(timing.results[0].precision),
        figures["fallback"].is_null() ? "" : " with a fallback", timing.residual, iterations);
    if (setup) {
        // The first solve builds the coarse operators, which is a part of setting up.
        setup->seconds += std::max(0.0, timing.first_seconds - timing.seconds);
        figures.update(setup->describe());
        line += fmt::format(", set-up {}", readable_time(setup->seconds));
    }
    if (!chosen.point_sources() && !options.bench.no_reference) {
        int& reference = stage.reference_iterations[to_string(chosen.action)];
        if (reference == 0) reference = reference_iterations(chosen, options.solver, op);
        figures["reference_iterations"] = iterations = reference;
        line += fmt::format(" (reference {})", reference);
    }
    if (chosen.cpu_case) {
        Case hop = chosen;
        hop.task = Task::hop;
        hop.precision = timing.results[0].precision;
        const double hop_seconds = time_operator(hop, stage.lattice, op).seconds;
        // Dividing by the reference count charges mixed precision for its extra iterations.
        const double iteration_seconds = timing.seconds / std::max(iterations, 1);
        figures.update({{"iteration_seconds", iteration_seconds}, {"hop_seconds", hop_seconds}});
        line += fmt::format(", iteration {}, hop {}", readable_time(iteration_seconds), readable_time(hop_seconds));
    }
    return {figures, line, timing.profile};
}

// One case's failure does not cost the others their results.
Outcome run_case(const Case& chosen, const Options& options, Stage& stage, const Gauge& gauge) {
    try {
        const qslash_action action = make_action(chosen.action);
        const Operator op(gauge, &action);
        if (chosen.task == Task::setup) return run_setup_case(chosen, stage, gauge, op);
        return chosen.solves() ? run_solver_case(chosen, options, stage, op) : run_operator_case(chosen, stage, op);
    } catch (const Failure& error) {
        return {{{"failure", error.what()}}, fmt::format("{:>11}  {}", "FAILED", error.what()), {}};
    }
}

// The library tells which back end it takes for a lattice that any GPU gains from.
std::string default_group(const CommonOptions& options) {
    qslash_backend backend = options.backend;
    if (backend == QSLASH_BACKEND_AUTO)
        backend = Lattice(options, options.lattice.value_or(Extents{32, 32, 32, 64})).info.backend;
    return fmt::format("default-{}", name_of(backend));
}

} // namespace

ExitStatus bench(const Options& options) {
    if (options.bench.list) {
        list_cases(options);
        return success;
    }
    const auto& words = options.bench.cases;
    const auto cases = select_cases(words.empty() ? std::vector{default_group(options.common)} : words, options);
    multigrid_options(options.solver, std::any_of(cases.begin(), cases.end(),
                                                  [&](const Case& chosen) { return uses_multigrid(chosen, options); }));
    Stages stages(options);
    for (const Case& chosen : cases) stages.of(chosen); // a lattice that does not fit the ranks is refused at once

    std::FILE* const lines = options.common.json ? stderr : stdout;
    Json report = {{"device", std::string(stages.of(cases.front()).lattice.info.device)}, {"cases", Json::object()}};
    std::string device;
    std::vector<std::string> failed;
    for (const Case& chosen : cases) {
        Stage& stage = stages.of(chosen);
        const Lattice& lattice = stage.lattice;
        if (std::exchange(device, lattice.info.device) != lattice.info.device) print_line(lines, device);
        Outcome outcome = run_case(chosen, options, stage, stages.gauge_for(chosen));
        print_line(lines, fmt::format("{:<32} {:<12} {}", chosen.name,
                                      fmt::format("{}", fmt::join(lattice.extents, "x")), outcome.line));
        print_profile(lines, outcome.profile);
        if (outcome.figures.contains("failure")) failed.push_back(chosen.name);
        outcome.figures.update({{"action", to_string(chosen.action)}, {"columns", chosen.columns}});
        outcome.figures.update(describe(lattice));
        if (options.common.profile) outcome.figures["profile"] = describe(outcome.profile);
        report["cases"][chosen.name] = outcome.figures;
        check(qslash_context_release_workspace(lattice.context));
    }
    if (options.common.json) print_json(report);
    if (!failed.empty()) fail("failed cases: {}", fmt::join(failed, ", "));
    return success;
}

} // namespace command
