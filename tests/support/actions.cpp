#include "actions.hpp"

#include <map>

namespace test {
namespace {

qslash_action with_clover(qslash_action action) {
    action.csw_spatial = 1.3;
    action.csw_temporal = 1.1;
    return action;
}

qslash_action with_twist(qslash_action action) {
    action.mu = 0.2;
    if (action.kind == QSLASH_DOUBLET) action.epsilon = 0.15;
    return action;
}

qslash_action with_open_boundaries(qslash_action action) {
    action.open_boundaries = 1;
    action.cf = 1.2;
    return action;
}

qslash_action with_slices(qslash_action action, int ls) {
    action.ls = ls;
    return action;
}

// b - c varies too, so that no slice can be mistaken for another.
qslash_action with_complex_coefficients(qslash_action action) {
    for (int s = 0; s < QSLASH_MAX_LS; ++s) {
        action.b5[s][0] = 1.5 + 0.3 * std::sin(s + 1);
        action.b5[s][1] = 0.2 * std::cos(2 * s);
        action.c5[s][0] = 0.5 + 0.2 * std::cos(s);
        action.c5[s][1] = 0.1 * std::sin(3 * s + 1);
    }
    return action;
}

std::map<std::string, qslash_action> samples() {
    const double mass = 0.1;
    const qslash_action doublet = with_twist(action_of(QSLASH_DOUBLET, mass));
    qslash_action asqtad = action_of(QSLASH_ASQTAD, mass), hisq = action_of(QSLASH_HISQ, mass);
    asqtad.u0 = 0.87;
    hisq.naik_epsilon = -0.2;
    return {{"wilson", action_of(QSLASH_WILSON, mass)},
            {"clover", with_clover(action_of(QSLASH_CLOVER, mass))},
            {"twisted_mass", with_twist(action_of(QSLASH_TWISTED_MASS, mass))},
            {"twisted_clover", with_clover(with_twist(action_of(QSLASH_TWISTED_CLOVER, mass)))},
            {"doublet", doublet},
            {"clover_doublet", with_clover(doublet)},
            {"open_wilson", with_open_boundaries(action_of(QSLASH_WILSON, mass))},
            {"open_clover_doublet", with_open_boundaries(with_clover(doublet))},
            {"domain_wall", with_slices(action_of(QSLASH_DOMAIN_WALL, mass), 4)},
            {"mobius", with_slices(action_of(QSLASH_MOBIUS, mass), 4)},
            {"zmobius", with_complex_coefficients(with_slices(action_of(QSLASH_MOBIUS, mass), 4))},
            {"staggered", action_of(QSLASH_STAGGERED, mass)},
            {"asqtad", asqtad},
            {"hisq", hisq}};
}

} // namespace

qslash_action sample_action(const std::string& name) { return samples().at(name); }

qslash_action action_of(qslash_action_kind kind, double mass) {
    qslash_action action;
    qslash_action_init(&action, kind);
    action.mass = mass;
    return action;
}

void set_boundary(qslash_action& action, int mu, Complex phase) {
    action.boundary[mu][0] = phase.real();
    action.boundary[mu][1] = phase.imag();
}

Names every_action() {
    Names names;
    for (const Names& family : {wilson_like_actions, domain_wall_actions, staggered_actions})
        names.append_range(family);
    return names;
}

std::vector<ActionCase> action_cases(const std::vector<Backend>& backends, const Names& actions) {
    std::vector<ActionCase> cases;
    for (const Backend& backend : backends)
        for (const std::string& action : actions) cases.push_back({backend, action});
    return cases;
}

} // namespace test
