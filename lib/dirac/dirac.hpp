// An action on a gauge field. It follows every change of either, so nothing that it hands out is stale. Collective.
#pragma once

#include "dirac/blocks.hpp"
#include "gauge/gauge.hpp"

namespace qslash {

class Dirac {
public:
    Dirac(Gauge& gauge, const Action& action);

    Lattice& lattice() const { return gauge_.lattice(); }
    const Gauge& gauge() const { return gauge_; }
    const Action& action() const { return state_.action; }
    Layout layout() const { return {.components = is_staggered(action()) ? 3 : 12, .slices = slices(action())}; }
    // Rebuilds them if the links have changed.
    const Blocks& blocks();
    // Counts the times that they have been built.
    std::uint64_t version() const { return version_; }

    // A call that fails changes nothing.
    void update(const Action& action);
    // The host's own terms, or null to go back to the library's.
    void set_clover(const void* packed);
    void set_fat_links(const void* fat, const void* naik);

private:
    // What is slow to build, and the blocks made from it. A part that is stale is null.
    struct State {
        Action action;
        std::uint64_t gauge_version;
        std::shared_ptr<Clover> clover = {};
        std::optional<Hop> improved = {};
        bool from_host = false; // the clover term, or the improved links
        std::optional<Blocks> blocks = {};
    };
    void forget_old_links();
    void complete(State next);

    Gauge& gauge_;
    State state_;
    std::uint64_t version_ = 0;
};

} // namespace qslash
