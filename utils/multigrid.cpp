#include "multigrid.hpp"

#include "parse.hpp"
#include "ranks.hpp"

#include <nlohmann/json.hpp>

namespace command {
namespace {

std::vector<std::string_view> list_of_levels(std::string_view flag, std::string_view text) {
    auto entries = split(text);
    if (entries.size() >= QSLASH_MAX_LEVELS)
        fail("{}: '{}' has more than {} entries, one for each level but the coarsest", flag, text,
             QSLASH_MAX_LEVELS - 1);
    return entries;
}

void parse_counts(std::string_view flag, std::string_view text, int* counts) {
    for (const auto entry : list_of_levels(flag, text)) *counts++ = parse_count(flag, entry);
}

// One block may have commas, as a lattice may.
void parse_blocks(std::string_view flag, std::string_view text, int (*blocks)[4]) {
    const bool one = text.find_first_of("xX") == std::string_view::npos;
    for (const auto entry : one ? std::vector{text} : list_of_levels(flag, text))
        std::copy_n(parse_extents(flag, entry).begin(), 4, *blocks++);
}

int show_setup(void* progress, int level, int iteration, double residual) {
    static_cast<Progress*>(progress)->update(
        fmt::format("multigrid set-up: level {}, iteration {}, |S v| / |v| = {:.2e}", level, iteration, residual));
    return 0;
}

} // namespace

std::optional<qslash_multigrid_options> multigrid_options(const SolverOptions& chosen, bool used) {
    qslash_multigrid_options options;
    qslash_multigrid_options_init(&options);
    for (const auto& [flag, text] : chosen.multigrid) {
        if (!used) fail("{} applies only to --solver multigrid", flag);
        if (flag == "--mg-levels") options.levels = parse_count(flag, text);
        if (flag == "--mg-blocks") parse_blocks(flag, text, options.block);
        if (flag == "--mg-vectors") parse_counts(flag, text, options.vectors);
        if (flag == "--mg-setup-iterations") parse_counts(flag, text, options.setup_iterations);
        if (flag == "--mg-smoothing-steps") parse_counts(flag, text, options.smoothing_steps);
        if (flag == "--mg-coarse-iterations") parse_counts(flag, text, options.coarse_iterations);
        if (flag == "--mg-coarse-mu") options.coarse_mu = parse_real(flag, text);
    }
    return used ? std::optional(options) : std::nullopt;
}

MultigridSetup::MultigridSetup(const Operator& op, qslash_multigrid_options options) {
    options.progress = show_setup;
    options.user = &progress;
    seconds = seconds_for([&] { check(qslash_multigrid_create(op, &options, multigrid.out())); });
}

Json MultigridSetup::describe() const {
    qslash_multigrid_info info{};
    check(qslash_multigrid_get_info(multigrid, &info));
    Json lattices = Json::array(), vectors = Json::array();
    for (int level = 1; level < info.levels; ++level) {
        lattices.push_back(fmt::format("{}", fmt::join(info.lattice[level], "x")));
        vectors.push_back(info.components[level] / 2);
    }
    Json figures = {{"coarse_lattices", lattices}, {"vectors", vectors}};
    if (info.coarse_mu != 0) figures["coarse_mu"] = info.coarse_mu;
    figures["setup_seconds"] = seconds;
    return figures;
}

} // namespace command
