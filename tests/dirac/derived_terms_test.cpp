// What an operator derives from its links and parameters (site terms, fat links), and that none of it goes stale.
#include <functional>

#include "support/dirac.hpp"

namespace test {
namespace {

using Change = std::function<void(qslash_action&)>;

struct Parameter {
    const char* name;
    std::vector<qslash_action_kind> kinds; // those that have it
    Change change;

    bool belongs_to(qslash_action_kind kind) const { return std::ranges::contains(kinds, kind); }
};

// Every parameter that only some kinds have.
std::vector<Parameter> parameters() {
    const std::vector clover{QSLASH_CLOVER, QSLASH_TWISTED_CLOVER, QSLASH_DOUBLET};
    const std::vector twisted{QSLASH_TWISTED_MASS, QSLASH_TWISTED_CLOVER, QSLASH_DOUBLET};
    const std::vector wilson_like{QSLASH_WILSON, QSLASH_CLOVER, QSLASH_TWISTED_MASS, QSLASH_TWISTED_CLOVER,
                                  QSLASH_DOUBLET};
    const std::vector domain_walls{QSLASH_DOMAIN_WALL, QSLASH_MOBIUS};
    std::vector with_spin = wilson_like;
    with_spin.append_range(domain_walls);
    return {{"xi", with_spin, [](qslash_action& a) { a.xi = 1.2; }},
            {"csw", clover, [](qslash_action& a) { a.csw_spatial += 0.4; }},
            {"csw", clover, [](qslash_action& a) { a.csw_temporal += 0.7; }},
            {"mu", twisted, [](qslash_action& a) { a.mu -= 0.4; }},
            {"epsilon", {QSLASH_DOUBLET}, [](qslash_action& a) { a.epsilon += 0.1; }},
            {"open", wilson_like, [](qslash_action& a) { a.open_boundaries = 1; }},
            {"m5", domain_walls, [](qslash_action& a) { a.m5 = 1.5; }},
            {"b5", {QSLASH_MOBIUS}, [](qslash_action& a) { a.b5[1][0] = 2; }},
            {"c5", {QSLASH_MOBIUS}, [](qslash_action& a) { a.c5[2][1] = 0.3; }},
            {"u0", {QSLASH_ASQTAD}, [](qslash_action& a) { a.u0 = 0.95; }},
            {"naik", {QSLASH_HISQ}, [](qslash_action& a) { a.naik_epsilon += 0.2; }}};
}

qslash_action changed(qslash_action action, const Change& change) {
    change(action);
    return action;
}

void update(const Dirac& dirac, const qslash_action& action) { REQUIRE_OK(qslash_operator_update(dirac, &action)); }

qslash_status try_to_create(const Lattice& lattice, const qslash_action& action) {
    OperatorHandle op;
    return qslash_operator_create(lattice.gauge(), &action, op.out());
}

// A library may build a site term only on first use.
qslash_status try_schur_form(const Lattice& lattice, const qslash_action& action) {
    OperatorHandle op;
    const qslash_status status = qslash_operator_create(lattice.gauge(), &action, op.out());
    if (status != QSLASH_SUCCESS) return status;
    const Array in(lattice.info().local_volume * 12 * QSLASH_MAX_LS, 1.0);
    Array out(in.size());
    return qslash_apply(op, matrix_of(QSLASH_SCHUR_SYMMETRIC), reals(out), reals(in), 1);
}

class Refresh : public ActionTest {};
FOR_ACTIONS(Refresh, fast_backends(), every_action());

// Each comparison uses every precision, so each change finds all their copies built.
TEST_P(Refresh, FollowsEveryChangeOfTheLinks) {
    const Lattice lattice(backend(), small_extents());
    const Dirac dirac(lattice, action());
    const auto expect_current = [&](const char* step) {
        SCOPED_TRACE(step);
        expect_agreement(dirac, Reference({lattice.extents(), lattice.links()}, action()));
    };
    expect_current("unit links");
    load_formula_links(lattice);
    expect_current("load");
    REQUIRE_OK(qslash_gauge_formula(lattice.gauge(), 4));
    expect_current("formula");
    REQUIRE_OK(qslash_gauge_heatbath(lattice.gauge(), 6.0, 1, 0, 1));
    expect_current("heatbath");
}

TEST_P(Refresh, FollowsEveryChangeOfAParameter) {
    const Lattice lattice(backend(), small_extents());
    const Links u = load_formula_links(lattice);
    qslash_action current = action();
    const Dirac dirac(lattice, current);
    const auto expect_followed = [&](const char* name, const Change& change) {
        SCOPED_TRACE(name);
        change(current);
        update(dirac, current);
        expect_agreement(dirac, Reference(u, current));
    };
    expect_followed("nothing", [](qslash_action&) {});
    expect_followed("mass", [](qslash_action& a) { a.mass = 0.25; });
    expect_followed("boundary", [](qslash_action& a) { set_boundary(a, 1, std::polar(1.0, 0.7)); });
    for (const Parameter& parameter : parameters())
        if (parameter.belongs_to(current.kind)) expect_followed(parameter.name, parameter.change);
    if (current.open_boundaries != 0) expect_followed("cf", [](qslash_action& a) { a.cf = 0.9; });
    expect_followed("back to the start", [](qslash_action& a) { a = action(); });
}

TEST_P(Refresh, RefusesForeignParametersByNameAndStaysAsItWas) {
    const Lattice lattice(backend(), small_extents());
    const Links u = load_formula_links(lattice);
    const Dirac dirac(lattice, action());
    const auto expect_refused = [&](const char* name, const Change& change) {
        qslash_action foreign = changed(action(), change);
        foreign.mass = 0.7;
        EXPECT_REFUSED(try_to_create(lattice, foreign), name);
        EXPECT_REFUSED(qslash_operator_update(dirac, &foreign), name);
    };
    for (const Parameter& parameter : parameters())
        if (!parameter.belongs_to(action().kind)) expect_refused(parameter.name, parameter.change);
    if (!is_wilson_like(action())) expect_refused("cf", [](qslash_action& a) { a.cf = 1.1; });
    if (!is_domain_wall(action())) expect_refused("ls", [](qslash_action& a) { a.ls = 8; });
    expect_agreement(dirac, Reference(u, action()));
}

class Parameters : public BackendTest {};
ON_FAST_BACKENDS(Parameters);

TEST_P(Parameters, OutOfRangeAreRefusedByName) {
    const Lattice lattice(backend(), small_extents());
    const auto create = [&](const char* sample, const Change& change) {
        return try_to_create(lattice, changed(sample_action(sample), change));
    };
    EXPECT_REFUSED(create("wilson", [](qslash_action& a) { a.mass = NAN; }), "mass");
    EXPECT_REFUSED(create("wilson", [](qslash_action& a) { a.xi = 0; }), "xi");
    EXPECT_REFUSED(create("wilson", [](qslash_action& a) { a.boundary[2][1] = NAN; }), "boundary");
    EXPECT_REFUSED(create("clover", [](qslash_action& a) { a.csw_temporal = INFINITY; }), "csw");
    EXPECT_REFUSED(create("domain_wall", [](qslash_action& a) { a.m5 = -1.8; }), "m5");
    EXPECT_REFUSED(create("mobius", [](qslash_action& a) { a.ls = 1; }), "ls");
    EXPECT_REFUSED(create("mobius", [](qslash_action& a) { a.ls = QSLASH_MAX_LS + 1; }), "ls");
    EXPECT_REFUSED(try_to_create(lattice, action_of(QSLASH_MOBIUS, 0.1)), "ls");
    EXPECT_REFUSED(create("asqtad", [](qslash_action& a) { a.u0 = 0; }), "u0");
}

TEST_P(Parameters, KindAndLsCannotBeUpdated) {
    const Lattice lattice(backend(), small_extents());
    const Dirac dirac(lattice, sample_action("mobius"));
    const qslash_action other_kind = sample_action("domain_wall");
    const qslash_action longer = changed(sample_action("mobius"), [](qslash_action& a) { a.ls += 2; });
    EXPECT_REFUSED(qslash_operator_update(dirac, &other_kind), "kind");
    EXPECT_REFUSED(qslash_operator_update(dirac, &longer), "ls");
}

TEST_P(Parameters, SingularSiteTermsAreRefusedByName) {
    const Lattice lattice(backend(), small_extents());
    const auto attempt = [&](const char* sample, const Change& change) {
        return try_schur_form(lattice, changed(sample_action(sample), change));
    };
    EXPECT_REFUSED(attempt("wilson", [](qslash_action& a) { a.mass = -4; }), "singular");
    EXPECT_REFUSED(attempt("clover", [](qslash_action& a) { a.mass = -4; }), "singular"); // F = 0 on unit links
    for (const char* doublet : {"doublet", "clover_doublet"})
        EXPECT_REFUSED(attempt(doublet,
                               [](qslash_action& a) {
                                   a.mass = -1; // (m + 4)^2 + mu^2 = epsilon^2
                                   a.mu = 4;
                                   a.epsilon = 5;
                               }),
                       "singular");
    EXPECT_REFUSED(attempt("domain_wall",
                           [](qslash_action& a) {
                               a.mass = 0; // leaves only L, which is nilpotent
                               a.m5 = 5;
                           }),
                   "singular");
}

// ---- The clover term ----

class SiteTerm : public BackendTest {};
ON_EVERY_BACKEND(SiteTerm);

void expect_trace_log(const Dirac& dirac, const Reference& reference) {
    std::array<double, 2> trace_log{};
    REQUIRE_OK(qslash_operator_trace_log(dirac, trace_log.data()));
    for (const qslash_sites parity : {QSLASH_EVEN, QSLASH_ODD})
        EXPECT_NEAR(trace_log[parity], reference.trace_log(parity), 1e-13 * std::abs(reference.trace_log(parity)));
}

TEST_P(SiteTerm, TraceLogMatchesTheReference) {
    const Lattice lattice(backend(), small_extents());
    const Links u = load_formula_links(lattice);
    for (const char* name : {"wilson", "clover", "twisted_mass", "twisted_clover", "doublet", "clover_doublet"}) {
        SCOPED_TRACE(name);
        expect_trace_log(Dirac(lattice, sample_action(name)), Reference(u, sample_action(name)));
    }
    std::array<double, 2> unused{};
    for (const char* name : {"mobius", "staggered"})
        EXPECT_REFUSED(qslash_operator_trace_log(Dirac(lattice, sample_action(name)), unused.data()), "");
}

// Here A has eigenvalues of both signs, so an inverse or a logarithm that assumes it positive goes wrong.
TEST_P(SiteTerm, NeedNotBePositive) {
    const Lattice lattice(backend(), small_extents());
    const Links u = load_formula_links(lattice);
    const qslash_action action = changed(sample_action("clover"), [](qslash_action& a) { a.mass = -3.5; });
    const Dirac dirac(lattice, action);
    const Reference reference(u, action);
    std::array<double, 2> trace_log{};
    REQUIRE_OK(qslash_operator_trace_log(dirac, trace_log.data()));
    // Some site has an eigenvalue near 1e-4, whose inverse magnifies rounding.
    EXPECT_NEAR(trace_log[QSLASH_ODD], reference.trace_log(QSLASH_ODD), 1e-8);
    const qslash_matrix schur = matrix_of(QSLASH_SCHUR_ASYMMETRIC);
    const Array psi = formula_field(dirac.shape(), 2);
    EXPECT_LE(distance(dirac.apply(schur, psi), reference.apply(schur, psi)), 1e-9);
}

void set_clover(const Dirac& dirac, const Links& u, const qslash_action& action) {
    REQUIRE_OK(qslash_operator_set_clover(dirac, reals(dirac.lattice().scatter(packed_clover(u, action), 36))));
}

// Other values of what the host's term includes, so that tests can tell whose term is in use.
qslash_action host_action(qslash_action action) {
    action.mass = 0.4;
    action.csw_spatial = 0.6;
    action.csw_temporal = 1.9;
    return action;
}

class HostClover : public ActionTest {};
FOR_ACTIONS(HostClover, fast_backends(), (Names{"clover", "twisted_clover", "clover_doublet"}));

TEST_P(HostClover, ReplacesTheHermitianPartUntilWithdrawn) {
    const Lattice lattice(backend(), small_extents());
    const Links u = load_formula_links(lattice);
    const Dirac dirac(lattice, action());
    const Reference own(u, action()), hosts(u, host_action(action()));
    expect_agreement(dirac, own);
    set_clover(dirac, u, host_action(action()));
    expect_agreement(dirac, hosts);
    expect_trace_log(dirac, hosts);
    REQUIRE_OK(qslash_operator_set_clover(dirac, nullptr));
    expect_agreement(dirac, own);
}

TEST_P(HostClover, OutlivesChangesThatDoNotEnterIt) {
    const Lattice lattice(backend(), small_extents());
    const Links u = load_formula_links(lattice);
    qslash_action current = action();
    const Dirac dirac(lattice, current);
    set_clover(dirac, u, host_action(current));
    set_boundary(current, 3, 1);
    current.mu *= -2;
    current.epsilon *= 2;
    update(dirac, current);
    expect_agreement(dirac, Reference(u, host_action(current)));
}

TEST_P(HostClover, IsRefusedOnceStale) {
    const Lattice lattice(backend(), small_extents());
    const Links old_links = load_formula_links(lattice);
    const Dirac dirac(lattice, action());
    for (const Change& change :
         std::vector<Change>{[](qslash_action& a) { a.mass = 0.2; }, [](qslash_action& a) { a.xi = 2; },
                             [](qslash_action& a) { a.csw_spatial = 1; }, [](qslash_action& a) { a.csw_temporal = 1; },
                             [](qslash_action& a) { a.open_boundaries = 1; }}) {
        update(dirac, action());
        set_clover(dirac, old_links, action());
        update(dirac, changed(action(), change));
        EXPECT_REFUSED(dirac.try_to_apply(), "clover");
    }
    update(dirac, action());
    set_clover(dirac, old_links, action());
    const Links new_links = load_formula_links(lattice, 4);
    EXPECT_REFUSED(dirac.try_to_apply(), "clover");
    set_clover(dirac, new_links, host_action(action()));
    expect_agreement(dirac, Reference(new_links, host_action(action())));
}

// ---- Fat links ----

void set_fat_links(const Dirac& dirac, const FatLinks& links) {
    REQUIRE_OK(qslash_operator_set_fat_links(dirac, reals(dirac.lattice().scatter(links.fat.array, link_entries)),
                                             reals(dirac.lattice().scatter(links.lng.array, link_entries))));
}

void expect_fat_links(const Dirac& dirac, const FatLinks& expected) {
    const FatLinks links = dirac.fat_links();
    EXPECT_LE(distance(links.fat.array, expected.fat.array), 1e-13);
    EXPECT_LE(distance(links.lng.array, expected.lng.array), 1e-13);
}

class Fattening : public ActionTest {};
FOR_ACTIONS(Fattening, fast_backends(), (Names{"asqtad", "hisq"}));

TEST_P(Fattening, MatchesThePathSumsWithPhasesIncluded) {
    const Lattice lattice(backend(), small_extents());
    const Links u = load_formula_links(lattice);
    qslash_action twisted = action();
    for (int mu = 0; mu < 4; ++mu) set_boundary(twisted, mu, std::polar(1.0, 0.4 + mu));
    expect_fat_links(Dirac(lattice, twisted), fat_links(u, twisted));
}

TEST_P(Fattening, HostLinksReplaceItUntilWithdrawnAndOutliveTheMass) {
    const Lattice lattice(backend(), small_extents());
    const Links own = load_formula_links(lattice), hosts = formula_links(lattice.extents(), 4);
    const Dirac dirac(lattice, action());
    qslash_action hosts_action = action();
    set_boundary(hosts_action, 0, std::polar(1.0, 0.5));
    const FatLinks hosts_links = fat_links(hosts, hosts_action);
    set_fat_links(dirac, hosts_links);
    expect_fat_links(dirac, hosts_links);

    qslash_action heavier = action();
    heavier.mass = hosts_action.mass = 0.3;
    update(dirac, heavier);
    expect_agreement(dirac, Reference(hosts, hosts_action));
    REQUIRE_OK(qslash_operator_set_fat_links(dirac, nullptr, nullptr));
    expect_agreement(dirac, Reference(own, heavier));
}

TEST_P(Fattening, HostLinksAreRefusedOnceStale) {
    const Lattice lattice(backend(), small_extents());
    const Dirac dirac(lattice, action());
    const FatLinks links = dirac.fat_links();
    std::vector<Change> changes{[](qslash_action& a) { set_boundary(a, 3, 1); }};
    for (const Parameter& parameter : parameters())
        if (parameter.belongs_to(action().kind)) changes.push_back(parameter.change);
    for (const Change& change : changes) {
        set_fat_links(dirac, links);
        update(dirac, changed(action(), change));
        EXPECT_REFUSED(dirac.try_to_apply(), "fat");
    }
    set_fat_links(dirac, links);
    load_formula_links(lattice);
    EXPECT_REFUSED(dirac.try_to_apply(), "fat");
    set_fat_links(dirac, links);
    REQUIRE_OK(dirac.try_to_apply());
}

class HisqProjection : public BackendTest {};
ON_EVERY_BACKEND(HisqProjection);

// A long link is -W W W / 24, which shows whether W is unitary.
TEST_P(HisqProjection, SurvivesNearlySingularLinks) {
    const Lattice lattice(backend(), small_extents());
    const Dirac dirac(lattice, action_of(QSLASH_HISQ, 0.1));
    const GaugeTransformation g(lattice.extents(), 7);
    for (const double smallest : {1e-2, 1e-5, 1e-9, 1e-14, 0.0}) {
        const auto squashed = [&](const Coordinates&, int) { return diagonal(1, 1, smallest); };
        lattice.load_links(g(make_links(lattice.extents(), squashed)).array);
        const FatLinks links = dirac.fat_links();
        EXPECT_TRUE(std::isfinite(norm(links.fat.array))) << smallest;
        EXPECT_LE(unitarity_violation({lattice.extents(), 24 * links.lng.array}), 1e-12) << smallest;
    }
}

} // namespace
} // namespace test
