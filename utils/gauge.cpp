#include "gauge.hpp"

#include "parse.hpp"
#include "report.hpp"

namespace command {
namespace {

using Recipe = Configuration::Recipe;

Recipe parse_recipe(const GaugeOptions& options) {
    const size_t colon = options.source.find(':');
    const std::string word = options.source.substr(0, colon);
    const std::string value = colon == std::string::npos ? "" : options.source.substr(colon + 1);
    Recipe recipe;
    if (options.source == "unit") {
        recipe.kind = Recipe::unit;
    } else if (word == "formula") {
        recipe.kind = Recipe::formula;
        recipe.seed = parse_seed("--gauge formula:SEED", value);
    } else if (word == "heatbath") {
        recipe.kind = Recipe::heatbath;
        recipe.beta = parse_real("--gauge heatbath:BETA", value);
        recipe.seed = options.seed.value_or(default_seed);
        recipe.sweeps = options.sweeps.value_or(default_sweeps);
    } else {
        recipe.path = options.source;
    }
    if (recipe.kind != Recipe::heatbath && (options.seed || options.sweeps))
        fail("{} applies only to --gauge heatbath:BETA", options.seed ? "--seed" : "--sweeps");
    return recipe;
}

Extents extents_of(const Recipe& recipe, const std::optional<Extents>& lattice) {
    if (recipe.kind == Recipe::file) return std::to_array(probe_file(recipe.path, lattice).lattice);
    if (!lattice) fail("a gauge field that is not a file needs --lattice, such as --lattice 8x8x8x16");
    return *lattice;
}

} // namespace

qslash_file_info probe_file(const std::string& path, const std::optional<Extents>& lattice) {
    qslash_file_info file{};
    check(qslash_file_probe(MPI_COMM_WORLD, path.c_str(), lattice ? lattice->data() : nullptr, &file));
    return file;
}

double plaquette(const Gauge& gauge) {
    double value = 0;
    check(qslash_gauge_plaquette(gauge, &value));
    return value;
}

void thermalise(const Gauge& gauge, double beta, uint64_t seed, int sweeps) {
    constexpr int sweeps_per_call = 5;
    Progress progress;
    for (int done = 0; done < sweeps;) {
        const int count = std::min(sweeps_per_call, sweeps - done);
        check(qslash_gauge_heatbath(gauge, beta, seed, done, count));
        done += count;
        progress.update(fmt::format("heatbath: sweep {} of {}", done, sweeps));
    }
}

Configuration::Configuration(const CommonOptions& common, const GaugeOptions& options)
    : recipe(parse_recipe(options)), lattice(common, extents_of(recipe, common.lattice)), gauge(lattice.context) {}

void Configuration::fill() const {
    if (recipe.kind == Recipe::file) check(qslash_gauge_read(gauge, recipe.path.c_str()));
    if (recipe.kind == Recipe::formula) check(qslash_gauge_formula(gauge, recipe.seed));
    if (recipe.kind == Recipe::heatbath) thermalise(gauge, recipe.beta, recipe.seed, recipe.sweeps);
}

} // namespace command
