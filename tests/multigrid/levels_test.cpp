// The prolongators and coarse operators, judged by their definitions and by the reference operator.
#include "setup.hpp"

namespace test {
namespace {

// Each of the few steps of a product rounds to 16 bits.
constexpr double rounding = 2e-4;

Array coarse_gamma5(const Shape& shape, Array field) {
    for (std::size_t i = 0; i < field.size(); ++i)
        if (int(i % shape.components) >= shape.components / 2) field[i] = -field[i];
    return field;
}

// Five columns fill one group of a batch, and part of another.
void expect_galerkin(const Multigrid& multigrid, const Reference& reference, int columns = 5, double factor = 1) {
    for (int level = 1; level < multigrid.info().levels; ++level) {
        SCOPED_TRACE("level " + std::to_string(level));
        const Shape shape = multigrid.shape(level), finer = multigrid.shape(level - 1);
        const Array c = formula_field(shape, 3, columns), f = formula_field(finer, 20, columns);
        const Array pc = multigrid.prolong(level, c);
        EXPECT_LT(distance(multigrid.restrict(level, pc), c), rounding) << "P^dagger P";
        EXPECT_LT(std::abs(dot(f, pc) - dot(multigrid.restrict(level, f), c)), 0.1 * rounding * norm(f) * norm(c));
        EXPECT_LT(distance(multigrid.prolong(level, coarse_gamma5(shape, c)), coarse_gamma5(finer, pc)), rounding);
        const Array dpc = level == 1 ? factor * reference.apply(full, pc) : multigrid.coarse(level - 1, pc);
        EXPECT_LT(distance(multigrid.coarse(level, c), multigrid.restrict(level, dpc)), rounding) << "P^dagger D P";
    }
}

class MultigridLevels : public BackendTest {};
ON_EVERY_BACKEND(MultigridLevels);

// No extent of the blocks divides 10, and the vectors of level 0 fill one and a half strips.
TEST_P(MultigridLevels, AreGalerkinOnUnevenBlocks) {
    qslash_action action = sample_action("twisted_clover");
    action.xi = 1.3;
    set_boundary(action, 0, {0.6, 0.8});
    const Problem problem(backend(), action, formula_links({4, 6, 10, 8}, 1));
    qslash_multigrid_options options = cheap_multigrid(3);
    std::fill_n(options.block[0], 4, 3);
    options.vectors[0] = 24;
    options.vectors[1] = 16;
    options.setup_iterations[0] = 2;
    const Multigrid multigrid(problem.dirac, options);
    EXPECT_EQ(multigrid.shape(1).components, 48);
    EXPECT_EQ(multigrid.shape(2).components, 32);
    expect_galerkin(multigrid, problem.reference, 1);
}

class MultigridGrids : public BackendTest {};
ON_FAST_BACKENDS(MultigridGrids);

// Several ranks have coarse extents of 3 and of 1. One rank exchanges with itself.
TEST_P(MultigridGrids, AreGalerkinWithHalosInEveryDirection) {
    for (int mu = 0; mu < 4; ++mu) {
        SCOPED_TRACE("direction " + std::to_string(mu));
        Extents extents{4, 4, 4, 4};
        extents[mu] = 12;
        qslash_context_options context = context_options(backend(), extents);
        std::fill_n(context.grid, 4, 1);
        context.grid[mu] = rank_count() % 2 == 0 ? 2 : 1;
        context.grid[(mu + 1) % 4] = rank_count() / context.grid[mu];
        context.self_exchange[mu] = 1;
        const Lattice lattice(context);
        const Links links = load_formula_links(lattice);
        const qslash_action action = sample_action("wilson");
        const Dirac dirac(lattice, action);
        qslash_multigrid_options options = cheap_multigrid(3);
        std::fill_n(options.block[0], 4, 2);
        options.block[1][mu] = 3;
        const Multigrid multigrid(dirac, options);
        EXPECT_EQ(multigrid.shape(1).extents[mu], 6);
        EXPECT_EQ(multigrid.shape(2).extents[mu], 2);
        expect_galerkin(multigrid, Reference(links, action));
    }
}

TEST_P(MultigridGrids, FollowTheMassAndRaiseOnlyTheCoarsestMu) {
    qslash_action action = sample_action("twisted_clover");
    const Links links = formula_links(small_extents(), 1);
    const Problem problem(backend(), action, links);
    qslash_multigrid_options options = cheap_multigrid();
    options.coarse_mu = 0.15;
    const Multigrid multigrid(problem.dirac, options);
    const double kappa = 0.12;
    action.mass = 0.5 / kappa - 4;
    for (const auto& [mu, coarse_mu] : {std::pair{-0.3, -0.3}, std::pair{-0.01, -0.15}}) {
        qslash_action changed = action;
        changed.mass = 0;
        changed.kappa = kappa;
        changed.mu = mu;
        REQUIRE_OK(qslash_operator_update(problem.dirac, &changed));
        EXPECT_EQ(multigrid.info().coarse_mu, coarse_mu);
        action.mu = coarse_mu;
        expect_galerkin(multigrid, Reference(links, action), 5, 2 * kappa);
    }
    EXPECT_EQ(multigrid.info().setups, 1);
}

TEST_P(MultigridGrids, AreChosenForAnyEvenExtents) {
    if (rank_count() > 1) GTEST_SKIP() << "the choice depends on the process grid";
    const Lattice lattice(backend(), {2, 6, 12, 14});
    const Dirac dirac(lattice, sample_action("wilson"));
    qslash_multigrid_options options;
    qslash_multigrid_options_init(&options);
    options.setup_iterations[0] = 1;
    const Multigrid multigrid(dirac, options);
    EXPECT_EQ(multigrid.info().levels, 2);
    EXPECT_EQ(multigrid.shape(1).extents, (Extents{2, 2, 4, 4}));
}

} // namespace
} // namespace test
