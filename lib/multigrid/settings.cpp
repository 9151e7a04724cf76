#include "multigrid/settings.hpp"

#include <cmath>

namespace qslash {
namespace {

// A level with more sites than this has too many low modes to be the coarsest.
constexpr std::int64_t most_coarsest_sites = 1024;

void validate(const qslash_multigrid_options& o) {
    require(o.size == sizeof o, "the multigrid options were not set up by qslash_multigrid_options_init");
    require(o.levels == 0 || (o.levels >= 2 && o.levels <= QSLASH_MAX_LEVELS),
            "multigrid has from 2 to {} levels, not {}", QSLASH_MAX_LEVELS, o.levels);
    require(std::isfinite(o.coarse_mu) && o.coarse_mu >= 0, "the coarse mu is {}; it must be finite and not negative",
            o.coarse_mu);
    for (int k = 0; k + 1 < QSLASH_MAX_LEVELS; ++k) {
        const auto in_range = [&](std::string_view name, int value, int most) {
            require(value >= 0 && value <= most, "{} of level {}: {} is not from 1 to {}", name, k, value, most);
        };
        for (const int extent : o.block[k]) in_range("the block", extent, 16);
        in_range("the vectors", o.vectors[k], 64);
        in_range("the set-up iterations", o.setup_iterations[k], 100000);
        in_range("the smoothing steps", o.smoothing_steps[k], 32);
        in_range("the coarse iterations", o.coarse_iterations[k], 400);
        require(o.vectors[k] % 8 == 0, "the vectors of level {}: {} is not a multiple of 8", k, o.vectors[k]);
    }
}

// The count nearest to extent / block that leaves the global lattice even.
int count_blocks(int extent, int ranks, int block, bool tie_to_more) {
    const int step = ranks % 2 == 0 ? 1 : 2;
    const int steps = (2 * extent + block * step - (tie_to_more ? 0 : 1)) / (2 * block * step);
    return std::max(steps, 1) * step;
}

} // namespace

qslash_multigrid_options default_multigrid_options() {
    qslash_multigrid_options options{};
    options.size = sizeof options;
    return options;
}

void require_multigrid(const Action& action, const qslash_matrix& matrix) {
    require(action.kind <= QSLASH_TWISTED_CLOVER,
            "multigrid is for the Wilson, clover, twisted-mass and twisted-clover actions, not for {}", name(action));
    require(matrix.variant != QSLASH_NORMAL,
            "multigrid does not solve a normal matrix; solve with the adjoint, and then with the matrix");
}

std::vector<Coarsening> choose_levels(const Lattice& lattice, const Action& action, const qslash_multigrid_options& o) {
    validate(o);
    require_multigrid(action);
    const auto given_or = [](int given, int usual) { return given != 0 ? given : usual; };
    const bool twisted = action.mu != 0; // and so probably at the critical mass, where low modes are densest
    std::vector<Coarsening> steps;
    Extents finer = lattice.grid.local;
    for (int k = 0; k + 1 < given_or(o.levels, QSLASH_MAX_LEVELS); ++k) {
        const bool first = k == 0;
        Extents coarser{};
        for (int mu = 0; mu < 4; ++mu)
            coarser[mu] =
                count_blocks(finer[mu], lattice.grid.ranks[mu], given_or(o.block[k][mu], first ? 4 : 2), first);
        const bool asked = first || o.levels != 0 || o.vectors[k] != 0 || std::ranges::max(o.block[k]) != 0;
        const bool pays =
            volume(finer) * lattice.comm.size() > most_coarsest_sites && volume(finer) >= 4 * volume(coarser);
        if (!asked && !pays) break;
        require(first || coarser != finer,
                "level {} of multigrid has local extents {}, which its blocks do not coarsen", k, to_string(finer));
        steps.push_back({coarser, given_or(o.vectors[k], twisted ? 32 : 24),
                         given_or(o.setup_iterations[k], twisted || !first ? 140 : 110),
                         given_or(o.smoothing_steps[k], first ? 8 : 4), o.coarse_iterations[k]});
        finer = coarser;
    }
    return steps;
}

// A larger mu shortens the coarsest solve. What that gets wrong is left to the level above, so it may be larger if that
// is not the finest.
double coarsest_mu(const Action& action, const qslash_multigrid_options& options, int levels) {
    const double size = std::abs(action.mu);
    const double least = options.coarse_mu != 0 ? options.coarse_mu : std::min((levels > 2 ? 4 : 2) * size, 0.004);
    return size == 0 ? 0 : std::copysign(std::max(size, least), action.mu);
}

} // namespace qslash
