#include "dirac/dirac.hpp"

#include "gauge/smear.hpp"

#include <utility>

namespace qslash {
namespace {

CloverParameters clover_parameters(const Action& a) {
    const double n = normalisation(a);
    return {site_diagonal(a), n * a.csw_spatial, n * a.csw_temporal, a.open_boundaries != 0, n * a.cf + (1 - n)};
}

LinkPhases all_phases(const Action& a, int reach = 1) {
    LinkPhases phases{.staggered = is_staggered(a), .open = a.open_boundaries != 0, .reach = reach};
    for (int mu = 0; mu < 4; ++mu) phases.boundary[mu] = {a.boundary[mu][0], a.boundary[mu][1]};
    return phases;
}

Hop plain_hop(Gauge& gauge, const Action& a) {
    LinkPhases phases = all_phases(a);
    Hop hop{nullptr, nullptr, {1 / a.xi, 1 / a.xi, 1 / a.xi, 1}};
    for (int mu = 0; mu < 4; ++mu)
        if (phases.boundary[mu].im == 0 && !phases.staggered)
            hop.boundary_sign[mu] = std::exchange(phases.boundary[mu].re, 1);
    hop.near = gauge.links(phases);
    return hop;
}

Hop improved_hop(const ImprovedLinks& links, const LinkPhases& fat, const LinkPhases& naik) {
    Hop hop{std::make_shared<Links>(links.fat, fat, LinkForm::full),
            std::make_shared<Links>(links.naik, naik, LinkForm::u3)};
    hop.far->accompany(hop.near->scale());
    return hop;
}

} // namespace

Dirac::Dirac(Gauge& gauge, const Action& action) : gauge_(gauge), state_{action, gauge.version()} {
    validate(action);
    const Geometry& g = lattice().geometry;
    for (int mu = 0; mu < 4; ++mu)
        require(
            !is_improved_staggered(action) || !g.partitioned[mu] || g.extent[mu] >= 4,
            "the local extent in {} is {}, too thin for the halo of depth 3 that {} needs; use another process grid",
            direction_name[mu], g.extent[mu], name(action));
    // Fat links wait until they are used, since the host may bring its own.
    if (!is_improved_staggered(action)) update(action);
}

void Dirac::forget_old_links() {
    if (state_.gauge_version != gauge_.version()) state_ = {state_.action, gauge_.version(), {}, {}, state_.from_host};
}

// Builds whatever is missing, unless only the host can.
void Dirac::complete(State next) {
    const Action& a = next.action;
    next.blocks.reset();
    if (next.from_host && !next.clover && !next.improved) {
        // It stays without blocks.
    } else if (is_improved_staggered(a)) {
        if (!next.improved)
            next.improved = improved_hop(a.kind == QSLASH_HISQ ? hisq_links(gauge_.field(), a.naik_epsilon)
                                                               : asqtad_links(gauge_.field(), a.u0),
                                         all_phases(a), all_phases(a, 3));
        next.blocks = staggered_blocks(a, *next.improved);
    } else if (is_staggered(a)) {
        next.blocks = staggered_blocks(a, plain_hop(gauge_, a));
    } else if (is_domain_wall(a)) {
        next.blocks = domain_wall_blocks(lattice(), a, plain_hop(gauge_, a));
    } else {
        if (!next.clover && (a.csw_spatial != 0 || a.csw_temporal != 0 || a.open_boundaries != 0))
            next.clover = build_clover(gauge_.field(), clover_parameters(a));
        next.blocks = wilson_blocks(lattice(), a, plain_hop(gauge_, a), next.clover);
    }
    state_ = std::move(next);
    ++version_;
}

const Blocks& Dirac::blocks() {
    forget_old_links();
    if (!state_.blocks) complete(state_);
    require(state_.blocks.has_value(), "the host's {} stale: the links or the parameters have changed since",
            is_staggered(action()) ? "fat and long links are" : "clover term is");
    return *state_.blocks;
}

void Dirac::update(const Action& a) {
    validate(a);
    const Action& old = action();
    require(a.kind == old.kind && a.ls == old.ls, "an update cannot change the action's kind or ls");
    require(a.open_boundaries == 0 || lattice().grid.global[3] >= 4,
            "open_boundaries need a time extent of at least 4");
    forget_old_links();
    State next = state_;
    if (clover_parameters(a) != clover_parameters(old) || a.kappa != old.kappa || a.xi != old.xi) next.clover.reset();
    if (a.u0 != old.u0 || a.naik_epsilon != old.naik_epsilon || all_phases(a) != all_phases(old)) next.improved.reset();
    next.action = a;
    complete(std::move(next));
}

void Dirac::set_clover(const void* packed) {
    require(may_have_clover(action()), "the {} action has no clover term", name(action()));
    State next{action(), gauge_.version(), {}, {}, packed != nullptr};
    if (next.from_host) {
        next.clover = std::make_shared<Clover>(lattice());
        next.clover->field().load(packed);
    }
    complete(std::move(next));
}

void Dirac::set_fat_links(const void* fat, const void* naik) {
    require(is_improved_staggered(action()), "the {} action has no fat links", name(action()));
    require((fat == nullptr) == (naik == nullptr), "fat and long links must both be given, or both be NULL");
    State next{action(), gauge_.version(), {}, {}, fat != nullptr};
    if (next.from_host) {
        const ImprovedLinks links{MatrixField(lattice()), MatrixField(lattice(), 3)};
        links.fat.load(fat, lattice().host);
        links.naik.load(naik, lattice().host);
        next.improved = improved_hop(links, {}, {.reach = 3});
    }
    complete(std::move(next));
}

} // namespace qslash
