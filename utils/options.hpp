// What the user asked for, and the subcommands that do it. Each subcommand is collective and returns the exit status.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <qslash.h>
#include <string>
#include <vector>

namespace command {

using Extents = std::array<int, 4>;

enum ExitStatus { success = 0, failure = 1, not_converged = 2 };

constexpr int default_sweeps = 200;
constexpr uint64_t default_seed = 1;

struct CommonOptions {
    std::optional<Extents> lattice;
    Extents grid{};
    qslash_backend backend = QSLASH_BACKEND_AUTO;
    qslash_simd simd = QSLASH_SIMD_AUTO;
    std::array<bool, 4> self_exchange{};
    qslash_transport transport = QSLASH_TRANSPORT_AUTO;
    bool json = false, verbose = false, debug = false, profile = false, no_tune = false;
};

struct GaugeOptions {
    std::string source; // PATH, unit, formula:SEED or heatbath:BETA
    std::optional<int> sweeps;
    std::optional<uint64_t> seed;
};

struct ActionOptions {
    std::string name = "wilson";
    std::map<std::string, std::string> parameters; // each flag that was given, without its dashes, and its text
};

struct SolverOptions {
    std::optional<qslash_method> method;
    std::optional<qslash_precision> precision;
    std::optional<double> tolerance;
    std::optional<int> max_iterations;
    bool no_polynomial = false;
    std::map<std::string, std::string> multigrid; // each --mg- flag that was given, and its text
};

struct BenchOptions {
    std::vector<std::string> cases;
    std::optional<int> ls, columns;
    std::string gauge_cache, kappas;
    bool list = false, no_reference = false;
};

struct Options {
    CommonOptions common;
    GaugeOptions gauge;
    ActionOptions action;
    SolverOptions solver;
    BenchOptions bench;
    std::optional<Extents> source;
    std::string output;
    std::optional<qslash_file_format> format;
};

ExitStatus solve(const Options& options);
ExitStatus info(const Options& options);
ExitStatus generate(const Options& options);
ExitStatus bench(const Options& options);

// Parses the arguments, less the program's name, and runs the subcommand.
ExitStatus run_command_line(const std::vector<std::string>& arguments);

} // namespace command
