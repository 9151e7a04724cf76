#include "action.hpp"

#include "names.hpp"
#include "parse.hpp"

namespace command {

const std::vector<ActionFlag> action_flags = {
    {"mass", "M", "Bare quark mass"},
    {"kappa", "K", "Hopping parameter 1 / (2 (m + 1 + 3/xi)), in place of --mass"},
    {"boundary", "X,Y,Z,T", "Boundary phases, such as 1,1,0.6+0.8i,-1 [1,1,1,-1]"},
    {"xi", "XI", "Anisotropy [1]"},
    {"csw", "C[,C]", "Clover coefficient: one value, or spatial,temporal"},
    {"mu", "MU", "Twisted mass"},
    {"epsilon", "EPS", "Mass splitting of the doublet"},
    {"open-boundaries", "", "Open boundaries in t"},
    {"cf", "CF", "Boundary coefficient c_F of open boundaries [1]"},
    {"m5", "M5", "Domain-wall height [1.8]"},
    {"ls", "LS", "Extent of the fifth dimension"},
    {"b5", "B[,B...]", "Mobius b: one value or Ls of them, real or complex [1.5]"},
    {"c5", "C[,C...]", "Mobius c: one value or Ls of them, real or complex [0.5]"},
    {"u0", "U0", "Tadpole factor of asqtad [1]"},
    {"naik-epsilon", "EPS", "Correction to the Naik term of HISQ [0]"},
};

namespace {

using Flags = std::vector<std::string>;
using Parameters = std::map<std::string, std::string>;

struct FlagsOfAction {
    Flags required, optional; // besides the mass and the boundary phases
};

FlagsOfAction flags_of(qslash_action_kind kind) {
    const Flags wilson = {"kappa", "xi", "open-boundaries", "cf"};
    switch (kind) {
    case QSLASH_WILSON:
        return {{}, wilson};
    case QSLASH_CLOVER:
        return {{"csw"}, wilson};
    case QSLASH_TWISTED_MASS:
        return {{"mu"}, wilson};
    case QSLASH_TWISTED_CLOVER:
        return {{"csw", "mu"}, wilson};
    case QSLASH_DOUBLET:
        return {{"mu", "epsilon"}, {"csw", "kappa", "xi", "open-boundaries", "cf"}};
    case QSLASH_DOMAIN_WALL:
        return {{"ls"}, {"m5", "xi"}};
    case QSLASH_MOBIUS:
        return {{"ls"}, {"m5", "xi", "b5", "c5"}};
    case QSLASH_ASQTAD:
        return {{}, {"u0"}};
    case QSLASH_HISQ:
        return {{}, {"naik-epsilon"}};
    case QSLASH_STAGGERED:
        break;
    }
    return {};
}

void check_flags(qslash_action_kind kind, const Parameters& given) {
    const auto [required, optional] = flags_of(kind);
    Flags allowed = {"mass", "boundary"};
    allowed.append_range(required);
    allowed.append_range(optional);
    const auto takes = [&](const std::string& flag) { return std::ranges::contains(allowed, flag); };
    for (const auto& [flag, text] : given)
        if (!takes(flag))
            fail("--{} does not belong to the {} action, which takes --{}", flag, name_of(kind),
                 fmt::join(allowed, ", --"));
    for (const auto& flag : required)
        if (!given.contains(flag)) fail("the {} action needs --{}", name_of(kind), flag);
    if (given.contains("mass") && given.contains("kappa")) fail("give --mass or --kappa, not both");
    if (!given.contains("mass") && !given.contains("kappa"))
        fail("the {} action needs --mass{}", name_of(kind), takes("kappa") ? " or --kappa" : "");
    if (given.contains("cf") && !given.contains("open-boundaries")) fail("--cf needs --open-boundaries");
}

// Fills `count` entries from as many values, or from one value if `one_for_all`.
void set_complex(double (*entries)[2], size_t count, bool one_for_all, const std::string& flag,
                 const std::string& text) {
    const auto values = split(text);
    if (values.size() != count && !(one_for_all && values.size() == 1))
        fail("{} needs {}{} values joined by commas, but '{}' has {}", flag, one_for_all ? "1 or " : "", count, text,
             values.size());
    for (size_t k = 0; k < count; ++k) {
        const auto value = parse_complex(flag, values[k % values.size()]);
        entries[k][0] = value.real();
        entries[k][1] = value.imag();
    }
}

void set_clover_coefficients(qslash_action& action, const std::string& text) {
    const auto values = split(text);
    if (values.size() > 2) fail("--csw takes one value or spatial,temporal, but '{}' has {}", text, values.size());
    action.csw_spatial = parse_real("--csw", values.front());
    action.csw_temporal = parse_real("--csw", values.back());
}

double mass_from_kappa(const std::string& text, double xi) {
    const double kappa = parse_real("--kappa", text);
    if (kappa <= 0) fail("--kappa is {}; it must be positive", kappa);
    return 1 / (2 * kappa) - 1 - 3 / xi;
}

} // namespace

bool is_domain_wall(qslash_action_kind kind) { return kind == QSLASH_DOMAIN_WALL || kind == QSLASH_MOBIUS; }

bool is_staggered(qslash_action_kind kind) {
    return kind == QSLASH_STAGGERED || kind == QSLASH_ASQTAD || kind == QSLASH_HISQ;
}

qslash_action make_action(const ActionOptions& options) {
    const Parameters& given = options.parameters;
    qslash_action action;
    qslash_action_init(&action, parse_name<qslash_action_kind>("--action", options.name));
    check_flags(action.kind, given);

    const std::map<std::string, double*> reals = {
        {"mass", &action.mass}, {"xi", &action.xi}, {"mu", &action.mu}, {"epsilon", &action.epsilon},
        {"cf", &action.cf},     {"m5", &action.m5}, {"u0", &action.u0}, {"naik-epsilon", &action.naik_epsilon}};
    for (const auto& [flag, member] : reals)
        if (given.contains(flag)) *member = parse_real("--" + flag, given.at(flag));
    if (action.xi <= 0) fail("--xi is {}; it must be positive", action.xi);
    if (given.contains("kappa")) action.mass = mass_from_kappa(given.at("kappa"), action.xi);
    if (given.contains("csw")) set_clover_coefficients(action, given.at("csw"));
    if (given.contains("boundary")) set_complex(action.boundary, 4, false, "--boundary", given.at("boundary"));
    action.open_boundaries = given.contains("open-boundaries");
    if (given.contains("ls")) {
        action.ls = parse_count("--ls", given.at("ls"));
        if (action.ls < 2 || action.ls > QSLASH_MAX_LS)
            fail("--ls is {}; it must be from 2 to {}", action.ls, QSLASH_MAX_LS);
    }
    if (given.contains("b5")) set_complex(action.b5, action.ls, true, "--b5", given.at("b5"));
    if (given.contains("c5")) set_complex(action.c5, action.ls, true, "--c5", given.at("c5"));
    return action;
}

std::string to_string(const ActionOptions& options) {
    std::string line = options.name;
    for (const auto& [flag, text] : options.parameters)
        line += fmt::format(" --{}{}{}", flag, text.empty() ? "" : " ", text);
    return line;
}

} // namespace command
