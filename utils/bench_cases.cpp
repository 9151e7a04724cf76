#include "bench_cases.hpp"

#include "action.hpp"
#include "names.hpp"
#include "parse.hpp"
#include "report.hpp"

#include <nlohmann/json.hpp>

namespace command {
namespace {

// Light quarks on a quenched field at beta = 6.0.
const std::map<std::string, ActionOptions> actions = {
    {"wilson", {"wilson", {{"kappa", "0.155"}}}},
    {"clover", {"clover", {{"kappa", "0.134"}, {"csw", "1.769"}}}},
    {"twisted", {"twisted-mass", {{"kappa", "0.157"}, {"mu", "0.01"}}}},
    {"twisted-clover", {"twisted-clover", {{"kappa", "0.134"}, {"csw", "1.769"}, {"mu", "0.01"}}}},
    {"doublet", {"doublet", {{"kappa", "0.157"}, {"mu", "0.03"}, {"epsilon", "0.02"}}}},
    {"domain-wall", {"domain-wall", {{"mass", "0.01"}, {"m5", "1.8"}, {"ls", "12"}}}},
    {"mobius", {"mobius", {{"mass", "0.01"}, {"m5", "1.8"}, {"ls", "12"}, {"b5", "1.5"}, {"c5", "0.5"}}}},
    {"staggered", {"staggered", {{"mass", "0.01"}}}},
    {"asqtad", {"asqtad", {{"mass", "0.01"}, {"u0", "0.8777"}}}},
    {"hisq", {"hisq", {{"mass", "0.01"}}}},
};

// Multigrid is for quarks that are lighter still.
const std::map<std::string, ActionOptions> multigrid_actions = {
    {"wilson", {"wilson", {{"kappa", "0.1562"}}}},
    {"clover", {"clover", {{"kappa", "0.1345"}, {"csw", "1.769"}}}},
    {"twisted", {"twisted-clover", {{"kappa", "0.1352"}, {"csw", "1.769"}, {"mu", "0.002"}}}},
};

const std::map<std::string, Extents> sizes = {
    {"8", {8, 8, 8, 8}}, {"16", {16, 16, 16, 16}}, {"24", {24, 24, 24, 24}}, {"32", {32, 32, 32, 64}}};

constexpr int batch_columns = 12;

const std::vector<Case> cpu_cases = {
    {"wilson-cpu-mixed", Task::cg, actions.at("wilson"), {16, 16, 16, 32}, QSLASH_PRECISION_AUTO, 1, true},
    {"wilson-cpu-double", Task::cg, actions.at("wilson"), {16, 16, 16, 32}, QSLASH_DOUBLE, 1, true},
    {"wilson-cpu-small", Task::cg, actions.at("wilson"), {8, 8, 8, 8}, QSLASH_PRECISION_AUTO, 1, true},
    {"mobius-cpu-mixed", Task::cg, actions.at("mobius"), {16, 16, 16, 16}, QSLASH_PRECISION_AUTO, 1, true},
    {"mobius-cpu-double", Task::cg, actions.at("mobius"), {16, 16, 16, 16}, QSLASH_DOUBLE, 1, true},
};

// A word with * stands for that case of every action.
const std::map<std::string, std::string_view> groups = {
    {"hops", "wilson-hop-half-32 wilson-hop-single-32 wilson-hop-double-32 wilson-hop-half-batch-32 "
             "hisq-hop-half-32 hisq-hop-half-batch-32 mobius-hop-half-24"},
    {"solvers", "wilson-cg-32 clover-cg-32 twisted-cg-32 hisq-cg-32 hisq-multishift-32 hisq-batch-32 "
                "clover-propagator-32 mobius-cg-24 wilson-cg-16 clover-cg-16 hisq-cg-16 clover-propagator-16 "
                "mobius-cg-16"},
    {"multigrid", "clover-multigrid-32 twisted-multigrid-32 clover-multigrid-batch-32 twisted-multigrid-batch-32"},
    {"cpu", "wilson-cpu-mixed wilson-cpu-double wilson-cpu-small mobius-cpu-mixed mobius-cpu-double"},
    {"actions", "*-apply-single-16 *-cg-16"},
    {"default-cpu", "wilson-hop-single-16 wilson-hop-double-16 hisq-hop-single-16 mobius-hop-single-8 "
                    "wilson-cg-8 clover-cg-8 hisq-cg-8"},
    {"default-gpu", "wilson-hop-half-32 wilson-hop-single-32 wilson-hop-double-32 wilson-cg-16 clover-cg-16 "
                    "hisq-cg-16 clover-propagator-16 mobius-cg-16"},
};

std::map<std::string, Case> compose_cases() {
    std::map<std::string, Case> cases;
    const auto add = [&](const std::string& middle, Task task, qslash_precision precision, int columns) {
        for (const auto& [prefix, action] : task == Task::multigrid ? multigrid_actions : actions)
            for (const auto& [suffix, lattice] : sizes) {
                const auto name = fmt::format("{}-{}-{}", prefix, middle, suffix);
                cases[name] = {name, task, action, lattice, precision, columns};
            }
    };
    for (const auto precision : {QSLASH_HALF, QSLASH_SINGLE, QSLASH_DOUBLE})
        for (const auto& [word, task] : {std::pair{"hop", Task::hop}, std::pair{"apply", Task::apply}}) {
            add(fmt::format("{}-{}", word, name_of(precision)), task, precision, 1);
            add(fmt::format("{}-{}-batch", word, name_of(precision)), task, precision, batch_columns);
        }
    add("setup", Task::setup, QSLASH_HALF, 1);
    add("cg", Task::cg, QSLASH_PRECISION_AUTO, 1);
    add("batch", Task::cg, QSLASH_PRECISION_AUTO, batch_columns);
    add("multishift", Task::multishift, QSLASH_PRECISION_AUTO, 1);
    add("propagator", Task::propagator, QSLASH_PRECISION_AUTO, 1);
    add("multigrid", Task::multigrid, QSLASH_PRECISION_AUTO, 1);
    add("multigrid-batch", Task::multigrid, QSLASH_PRECISION_AUTO, batch_columns);
    for (const Case& cpu_case : cpu_cases) cases[cpu_case.name] = cpu_case;
    return cases;
}

// Appends the names that a word stands for, leaving out those that are there already.
void expand(const std::string& word, std::vector<std::string>& found) {
    if (groups.contains(word))
        for (const auto member : split(groups.at(word), " ")) expand(std::string(member), found);
    else if (word.starts_with('*'))
        for (const auto& [prefix, action] : actions) expand(prefix + word.substr(1), found);
    else if (!std::ranges::contains(found, word))
        found.push_back(word);
}

Case with_overrides(Case chosen, const Options& options) {
    chosen.lattice = options.common.lattice.value_or(chosen.lattice);
    const auto precision = options.solver.precision.value_or(QSLASH_PRECISION_AUTO);
    if (precision != QSLASH_PRECISION_AUTO) chosen.precision = precision;
    if (options.bench.ls && chosen.action.parameters.contains("ls"))
        chosen.action.parameters["ls"] = std::to_string(*options.bench.ls);
    const qslash_action action = make_action(chosen.action);
    if (chosen.task == Task::propagator)
        chosen.columns = is_staggered(action.kind) ? 3 : 12;
    else if (chosen.task != Task::multishift)
        chosen.columns = options.bench.columns.value_or(chosen.columns);
    if (chosen.task == Task::multigrid && chosen.columns > batch_columns)
        fail("--columns is {}, but {} has only {} point sources", chosen.columns, chosen.name, batch_columns);
    return chosen;
}

template <class Map>
std::string keys_of(const Map& map) {
    std::vector<std::string> keys;
    keys.reserve(map.size());
    for (const auto& entry : map) keys.push_back(entry.first);
    return fmt::format("{}", fmt::join(keys, ", "));
}

} // namespace

std::vector<Case> select_cases(const std::vector<std::string>& words, const Options& options) {
    static const auto known = compose_cases();
    std::vector<std::string> wanted;
    for (const auto& word : words) expand(word, wanted);
    std::vector<Case> cases;
    for (const auto& name : wanted) {
        if (!known.contains(name)) fail("there is no case or group '{}'; qslash bench --list shows them", name);
        Case chosen = with_overrides(known.at(name), options);
        if (options.bench.kappas.empty() || !chosen.action.parameters.contains("kappa")) {
            cases.push_back(chosen);
            continue;
        }
        for (const auto kappa : split(options.bench.kappas)) {
            chosen.name = fmt::format("{}@{}", name, kappa);
            chosen.action.parameters["kappa"] = kappa;
            make_action(chosen.action); // refuses what is not a kappa
            cases.push_back(chosen);
        }
    }
    return cases;
}

void list_cases(const Options& options) {
    Json listing;
    std::string table;
    for (const auto& [group, members] : groups) {
        table += group + "\n";
        for (const Case& member : select_cases({group}, options)) {
            listing[group].push_back(member.name);
            table += fmt::format("  {:<32} {:<12} {}\n", member.name, fmt::format("{}", fmt::join(member.lattice, "x")),
                                 to_string(member.action));
        }
    }
    if (options.common.json) return print_json(listing);
    print_line(stdout, fmt::format("{}\nAny ACTION-TASK-SIZE is a case:\n"
                                   "  ACTION  {}\n"
                                   "  TASK    cg, batch, multishift, propagator, setup, "
                                   "(hop|apply)-(half|single|double)[-batch],\n"
                                   "          multigrid[-batch], for the actions {}\n"
                                   "  SIZE    {}",
                                   table, keys_of(actions), keys_of(multigrid_actions), keys_of(sizes)));
}

} // namespace command
