// Making and measuring gauge fields.
#include "support/dirac.hpp"

namespace test {
namespace {

double measured_plaquette(const Lattice& lattice) {
    double value = 0;
    REQUIRE_OK(qslash_gauge_plaquette(lattice.gauge(), &value));
    return value;
}

Array after_heatbath(const Lattice& lattice, std::uint64_t seed, int first_sweep, int sweeps) {
    REQUIRE_OK(qslash_gauge_heatbath(lattice.gauge(), 5.8, seed, first_sweep, sweeps));
    return lattice.links();
}

void expect_special_unitary(const Links& u) {
    EXPECT_LE(unitarity_violation(u), 1e-14);
    double worst = 0;
    for (std::size_t site = 0; site < volume(u.extents); ++site)
        for (int mu = 0; mu < 4; ++mu)
            worst = std::max(worst, std::abs(determinant(u.at(coordinates_of(u.extents, site), mu)) - 1.0));
    EXPECT_LE(worst, 1e-14);
}

class GaugeField : public BackendTest {};
ON_EVERY_BACKEND(GaugeField);

TEST_P(GaugeField, StartsWithUnitLinks) {
    const Lattice lattice(backend(), small_extents());
    EXPECT_EQ(distance(lattice.links(), unit_links(lattice.extents()).array), 0);
    EXPECT_DOUBLE_EQ(measured_plaquette(lattice), 1);
}

TEST_P(GaugeField, KeepsAnyLinksExactlyAsGiven) {
    const Lattice lattice(backend(), small_extents());
    const Links u{lattice.extents(), formula_field({lattice.extents(), link_entries}, 8)};
    lattice.load_links(u.array);
    EXPECT_EQ(distance(lattice.links(), u.array), 0);
    EXPECT_NEAR(measured_plaquette(lattice), plaquette(u), 1e-14);
}

TEST_P(GaugeField, FormulaLinksFollowTheFormula) {
    const Lattice lattice(backend(), {4, 6, 8, 10});
    for (const std::uint64_t seed : {std::uint64_t{0}, ~std::uint64_t{0}, std::uint64_t{1}}) {
        REQUIRE_OK(qslash_gauge_formula(lattice.gauge(), seed));
        EXPECT_LE(distance(lattice.links(), formula_links(lattice.extents(), seed).array), 1e-15);
    }
    EXPECT_NEAR(measured_plaquette(lattice), 0.403492214136713, 1e-14);
}

TEST_P(GaugeField, PlaquetteIsRightAndGaugeInvariantOnEveryGrid) {
    for (const Extents& extents : {Extents{2, 2, 2, 8}, Extents{8, 2, 4, 6}, Extents{4, 8, 10, 2}})
        for (const Extents& grid : possible_grids(extents, rank_count())) {
            qslash_context_options options = context_options(backend(), extents);
            std::ranges::copy(grid, options.grid);
            const Lattice lattice(options);
            const Links u = formula_links(extents, 1);
            lattice.load_links(GaugeTransformation(extents, 7)(u).array);
            EXPECT_NEAR(measured_plaquette(lattice), plaquette(u), 1e-14);
        }
}

TEST_P(GaugeField, HeatbathGivesTheSameFieldOnEveryGrid) {
    const Extents extents{4, 2, 4, 8};
    const Array expected = after_heatbath(Lattice(backend(), extents, MPI_COMM_SELF), 3, 0, 2);
    expect_special_unitary({extents, expected});
    for (const Extents& grid : possible_grids(extents, rank_count())) {
        qslash_context_options options = context_options(backend(), extents);
        std::ranges::copy(grid, options.grid);
        options.self_exchange[1] = options.self_exchange[3] = 1;
        EXPECT_EQ(distance(after_heatbath(Lattice(options), 3, 0, 2), expected), 0);
    }
}

TEST_P(GaugeField, HeatbathDependsOnTheSeedAndTheNumberOfTheSweep) {
    const auto fresh = [] { return Lattice(backend(), small_extents()); };
    const Lattice resumed = fresh();
    const Array first = after_heatbath(resumed, 3, 0, 1);
    EXPECT_EQ(distance(after_heatbath(resumed, 3, 1, 2), after_heatbath(fresh(), 3, 0, 3)), 0);
    EXPECT_GT(distance(after_heatbath(fresh(), 4, 0, 1), first), 0.1);
    EXPECT_GT(distance(after_heatbath(fresh(), 3, 1, 1), first), 0.1);
}

TEST_P(GaugeField, HeatbathEndsInSu3FromAnyLinks) {
    const Lattice lattice(backend(), small_extents());
    const Array noise = formula_field({lattice.extents(), link_entries}, 8);
    for (const double size : {0.0, 1e-200, 1.0, 1e100}) {
        SCOPED_TRACE(size);
        lattice.load_links(size * noise);
        const Array u = after_heatbath(lattice, 3, 0, 1);
        EXPECT_TRUE(std::isfinite(norm(u)));
        expect_special_unitary({lattice.extents(), u});
    }
    EXPECT_REFUSED(qslash_gauge_heatbath(lattice.gauge(), 6, 1, std::numeric_limits<int>::max(), 2), "sweep");
}

class Heatbath : public BackendTest {
protected:
    static double mean_plaquette(const Extents& extents, double beta, int warm_up, int measurements) {
        const Lattice lattice(backend(), extents);
        REQUIRE_OK(qslash_gauge_heatbath(lattice.gauge(), beta, 1, 0, warm_up));
        double sum = 0;
        for (int sweep = warm_up; sweep < warm_up + measurements; ++sweep) {
            REQUIRE_OK(qslash_gauge_heatbath(lattice.gauge(), beta, 1, sweep, 1));
            sum += measured_plaquette(lattice);
        }
        expect_special_unitary({extents, lattice.links()});
        return sum / measurements;
    }
};
ON_FAST_BACKENDS(Heatbath);

// One field scatters by 0.002 and stays correlated for about three sweeps, so the margin is four standard errors.
TEST_P(Heatbath, ReachesTheKnownPlaquetteAtBetaSix) {
    EXPECT_NEAR(mean_plaquette({8, 8, 8, 8}, 6.0, 20, 30), 0.594, 0.0025);
}

// Weak staples are the hard case for the accept step. Fields scatter by 0.0043 here, and are uncorrelated.
TEST_P(Heatbath, FollowsTheStrongCouplingSeries) {
    const double beta = 0.5;
    EXPECT_NEAR(mean_plaquette({4, 4, 4, 8}, beta, 10, 75), beta / 18 + beta * beta / 216, 0.002);
}

} // namespace
} // namespace test
