// A = C + T, with C Hermitian and the twist T = i mu gamma5 tau3 - epsilon tau1. The two commute, so
// A^-1 = (C - T) / (C^2 + mu^2 - epsilon^2).
#include "dirac/blocks.hpp"

#include <cmath>

namespace qslash {

Blocks wilson_blocks(Lattice& lattice, const Action& action, const Hop& hop, const std::shared_ptr<Clover>& clover) {
    const bool doublet = action.kind == QSLASH_DOUBLET, twisted = action.mu != 0 || action.epsilon != 0;
    const double n = normalisation(action), mu = n * action.mu, epsilon = n * action.epsilon;
    const double shift = mu * mu - epsilon * epsilon;
    // number + weight T
    const auto twist = [&](double number, double weight) -> SiteMatrix {
        if (!doublet || !twisted) return SiteMatrix::twist({number, weight * mu});
        return {.slices = std::make_shared<SliceMatrix>(lattice.backend, 2, [&](int chirality, int flavour) {
                    return Bidiagonal{{number, chirality == flavour ? weight * mu : -weight * mu},
                                      {-weight * epsilon, 0}};
                })};
    };
    const auto log_det = [&](double c) { return 6 * slices(action) * std::log(std::abs(c * c + shift)); };
    const double sites = double(volume(lattice.grid.global)) / 2;

    if (!clover) {
        const double c = site_diagonal(action), square = c * c + shift;
        require(std::abs(square) > 1e-14 * (c * c + mu * mu) + 1e-26,
                "the site term is singular with mass {}, mu {} and epsilon {}", action.mass, action.mu, action.epsilon);
        Blocks blocks{hop, -0.5 * n, twist(c, 1), twist(c / square, -1 / square)};
        blocks.trace_log.fill(sites * log_det(c));
        return blocks;
    }

    const CloverInverse inverted = invert_clover(*clover, twisted ? std::optional(shift) : std::nullopt);
    SiteMatrix a = twisted ? twist(0, 1) : SiteMatrix{}, a_inverse = twisted ? twist(0, -1) : SiteMatrix{};
    a.clover = clover;
    a_inverse.clover = twisted ? clover : inverted.inverse;
    if (twisted) a_inverse.factor = inverted.inverse;
    Blocks blocks{hop, -0.5 * n, a, a_inverse};
    // The end slices of open boundaries, where C is 1, are no part of the operator.
    const double ends = action.open_boundaries != 0 ? 2 * sites / lattice.grid.global[3] * log_det(1) : 0;
    for (int parity = 0; parity < 2; ++parity)
        blocks.trace_log[parity] = inverted.log_det[parity] * slices(action) / (twisted ? 2 : 1) - ends;
    return blocks;
}

} // namespace qslash
