#include "dirac/action.hpp"

#include "base/error.hpp"
#include "comm/process_grid.hpp"

#include <algorithm>
#include <cmath>

namespace qslash {
namespace {

constexpr std::array kind_names = {"Wilson",      "clover", "twisted-mass", "twisted-clover", "doublet",
                                   "domain-wall", "Mobius", "staggered",    "asqtad",         "HISQ"};

} // namespace

Action default_action(qslash_action_kind kind) {
    Action a{};
    a.size = sizeof a;
    a.kind = kind;
    for (int mu = 0; mu < 4; ++mu) a.boundary[mu][0] = mu < 3 ? 1 : -1;
    a.xi = a.cf = a.u0 = 1;
    a.m5 = 1.8;
    for (int s = 0; s < QSLASH_MAX_LS; ++s) a.b5[s][0] = 1.5, a.c5[s][0] = 0.5;
    return a;
}

std::string_view name(const Action& action) { return kind_names[action.kind]; }

void validate(const Action& a) {
    require(a.size == sizeof a, "the action was not set up by this version's qslash_action_init");
    require(unsigned(a.kind) < kind_names.size(), "the action's kind, {}, is unknown", int(a.kind));
    const Action usual = default_action(a.kind);
    const auto check = [&](std::string_view parameter, double value, double usual_value, bool belongs) {
        require(std::isfinite(value), "{} is {}; it must be finite", parameter, value);
        require(belongs || value == usual_value, "{} does not belong to the {} action", parameter, name(a));
    };
    const bool doublet = a.kind == QSLASH_DOUBLET, four_dimensional_wilson = !is_staggered(a) && !is_domain_wall(a);
    check("mass", a.mass, usual.mass, true);
    check("kappa", a.kappa, 0, four_dimensional_wilson);
    check("xi", a.xi, usual.xi, !is_staggered(a));
    check("csw_spatial", a.csw_spatial, 0, may_have_clover(a));
    check("csw_temporal", a.csw_temporal, 0, may_have_clover(a));
    check("mu", a.mu, 0, a.kind == QSLASH_TWISTED_MASS || a.kind == QSLASH_TWISTED_CLOVER || doublet);
    check("epsilon", a.epsilon, 0, doublet);
    check("open_boundaries", a.open_boundaries, 0, four_dimensional_wilson);
    check("cf", a.cf, usual.cf, four_dimensional_wilson);
    check("m5", a.m5, usual.m5, is_domain_wall(a));
    check("ls", a.ls, 0, is_domain_wall(a));
    for (int s = 0; s < QSLASH_MAX_LS; ++s)
        for (int part = 0; part < 2; ++part) {
            check("b5", a.b5[s][part], usual.b5[s][part], a.kind == QSLASH_MOBIUS);
            check("c5", a.c5[s][part], usual.c5[s][part], a.kind == QSLASH_MOBIUS);
        }
    check("u0", a.u0, usual.u0, a.kind == QSLASH_ASQTAD);
    check("naik_epsilon", a.naik_epsilon, 0, a.kind == QSLASH_HISQ);

    require(a.kappa == 0 || a.mass == 0, "kappa replaces the mass; give only one of them");
    require(a.xi > 0, "xi is {}; it must be positive", a.xi);
    require(a.u0 > 0, "u0 is {}; it must be positive", a.u0);
    require(a.m5 > 0, "m5 is {}; it is the height of the domain wall, and must be positive", a.m5);
    require(a.cf == 1 || a.open_boundaries != 0, "cf needs open_boundaries");
    require(!is_domain_wall(a) || (a.ls >= 2 && a.ls <= QSLASH_MAX_LS), "ls is {}; it must be from 2 to {}", a.ls,
            QSLASH_MAX_LS);
    for (int mu = 0; mu < 4; ++mu) {
        const auto [re, im] = a.boundary[mu];
        require(std::abs(std::hypot(re, im) - 1) < 1e-6,
                "the boundary factor in {} is {}{:+}i; it must be a phase, of modulus 1", direction_name[mu], re, im);
    }
}

} // namespace qslash
