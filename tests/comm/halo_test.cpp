// Lattices of any extents, cut up in any way.
#include <random>

#include "comm/decomposition.hpp"

namespace test {
namespace {

void expect_right_on(const Backend& backend, const Decomposition& decomposition, const qslash_action& action,
                     const std::vector<qslash_matrix>& matrices = main_matrices, int columns = 1) {
    SCOPED_TRACE(decomposition.describe());
    const Lattice lattice = decomposition.lattice(backend);
    const Links u = load_formula_links(lattice);
    expect_agreement(Dirac(lattice, action), Reference(u, action), matrices, columns);
}

class Halos : public ActionTest {};
FOR_ACTIONS(Halos, every_backend(), main_actions);

TEST_P(Halos, WorkInEveryCombinationOfDirections) {
    const Extents extents = small_extents();
    const qslash_action sample = with_phases(action());
    const Links u = formula_links(extents, 1);
    const Reference reference(u, sample);
    for (int mask = 0; mask < 16; ++mask) {
        const Decomposition decomposition{extents, thickest_grid(extents, rank_count()), mask};
        SCOPED_TRACE(decomposition.describe());
        const Lattice lattice = decomposition.lattice(backend());
        lattice.load_links(u.array);
        expect_agreement(Dirac(lattice, sample), reference, {matrix_of(QSLASH_SCHUR_SYMMETRIC)});
    }
}

TEST_P(Halos, WorkOnEveryGrid) {
    for (const Extents& grid : every_grid())
        expect_right_on(backend(), {times({4, 4, 4, 4}, grid), grid}, with_phases(action()), {full});
}

// With two sites in every direction a rank has no interior, and its two neighbours can be one site.
TEST_P(Halos, WorkOrAreRefusedByNameOnTwoSites) {
    const qslash_action sample = with_phases(action());
    for (const Extents& grid : every_grid())
        for (const int mask : {0, 15}) {
            const Decomposition decomposition{times({2, 2, 2, 2}, grid), grid, mask};
            if (has_long_links(sample) && decomposition.too_thin_for_long_links()) {
                OperatorHandle op;
                EXPECT_REFUSED(qslash_operator_create(decomposition.lattice(backend()).gauge(), &sample, op.out()),
                               "extent");
            } else {
                expect_right_on(backend(), decomposition, sample, main_matrices, 2);
            }
        }
}

class LongHalos : public BackendTest {};
ON_FAST_BACKENDS(LongHalos);

// Sixteen sites leave an interior between two halos that are three deep.
TEST_P(LongHalos, WorkInEveryCombinationOfDirections) {
    if (rank_count() > 2) GTEST_SKIP() << "to save time";
    const qslash_action action = with_phases(sample_action("asqtad"));
    for (int longest = 0; longest < 4; ++longest) {
        Extents local{4, 4, 4, 4}, grid{1, 1, 1, 1};
        local[longest] = 16;
        grid[longest] = rank_count();
        const Links u = formula_links(times(local, grid), 1);
        const Reference reference(u, action);
        for (int mask = 4 * longest; mask < 4 * longest + 4; ++mask) {
            const Decomposition decomposition{u.extents, grid, mask};
            SCOPED_TRACE(decomposition.describe());
            const Lattice lattice = decomposition.lattice(backend());
            lattice.load_links(u.array);
            expect_agreement(Dirac(lattice, action), reference, {full});
        }
    }
}

// The generator's sequence is fixed by the standard, but those of the standard distributions are not.
class Dice {
public:
    explicit Dice(std::uint64_t seed) : generator_(seed) {}

    int below(std::size_t n) { return static_cast<int>(generator_() % n); }
    double between(double low, double high) { return low + (high - low) * below(1000) / 1000; }
    template <class List>
    typename List::value_type one_of(const List& list) {
        return list[below(list.size())];
    }

private:
    std::mt19937_64 generator_;
};

Decomposition draw_decomposition(Dice& dice, const qslash_action& action) {
    while (true) {
        Decomposition drawn{{}, dice.one_of(every_grid()), dice.below(2) == 0 ? 0 : dice.below(16)};
        for (int mu = 0; mu < 4; ++mu) drawn.extents[mu] = drawn.grid[mu] * dice.one_of(std::array{2, 4, 6, 10, 16});
        if (volume(drawn.extents) > 1200) continue;
        if (action.open_boundaries != 0 && drawn.extents[3] < 4) continue;
        if (has_long_links(action) && drawn.too_thin_for_long_links()) continue;
        return drawn;
    }
}

qslash_action draw_parameters(Dice& dice, qslash_action action) {
    action.mass = dice.between(0.01, 0.9);
    for (int mu = 0; mu < 4; ++mu)
        if (dice.below(3) != 0) set_boundary(action, mu, std::polar(1.0, dice.between(-3.2, 3.2)));
    if (!is_staggered(action) && dice.below(2) == 0) action.xi = dice.between(0.8, 2.5);
    action.csw_spatial *= dice.between(0.3, 1.2);
    action.csw_temporal *= dice.between(0.3, 1.2);
    action.mu *= dice.between(-3, 3);
    if (is_domain_wall(action)) {
        action.ls = 2 + dice.below(5);
        action.m5 = dice.between(1, 1.9);
    }
    return action;
}

class RandomProblems : public ActionTest {};
FOR_ACTIONS(RandomProblems, every_backend(), every_action());

TEST_P(RandomProblems, MatchTheReference) {
    const Names names = every_action();
    Dice dice(std::ranges::find(names, GetParam().action) - names.begin());
    for (int draw = 0; draw < 6; ++draw) {
        SCOPED_TRACE("draw " + std::to_string(draw));
        const qslash_action drawn = draw_parameters(dice, action());
        const Decomposition decomposition = draw_decomposition(dice, drawn);
        const qslash_matrix matrix = dice.one_of(every_matrix(drawn));
        expect_right_on(backend(), decomposition, drawn, {full, matrix}, 1 + dice.below(3));
    }
}

class OneRankAgainstMany : public ActionTest {};
FOR_ACTIONS(OneRankAgainstMany, fast_backends(), every_action());

// Self-exchange keeps the two sides different when there is only one rank.
TEST_P(OneRankAgainstMany, GivesTheSameField) {
    const Extents extents = small_extents();
    const Lattice whole(backend(), extents, MPI_COMM_SELF);
    const Lattice cut = Decomposition{extents, thickest_grid(extents, rank_count()), 0b1001}.lattice(backend());
    REQUIRE_OK(qslash_gauge_formula(whole.gauge(), 1));
    REQUIRE_OK(qslash_gauge_formula(cut.gauge(), 1));
    const Dirac on_one(whole, with_phases(action())), on_many(cut, with_phases(action()));
    const Array psi = formula_field(on_one.shape(), 2);
    for (const qslash_matrix& matrix : main_matrices)
        EXPECT_LE(distance(on_many.apply(matrix, psi), on_one.apply(matrix, psi)), 1e-14) << describe(matrix);
}

TEST(ProcessGrid, PlacesRanksWithXFastest) {
    for (const Extents& grid : every_grid()) {
        const Extents local{2, 4, 6, 2};
        const qslash_context_info info = Decomposition{times(local, grid), grid}.lattice(best_cpu).info();
        EXPECT_EQ(std::to_array(info.lattice), times(local, grid));
        EXPECT_EQ(std::to_array(info.grid), grid);
        EXPECT_EQ(std::to_array(info.local), local);
        EXPECT_EQ(std::to_array(info.origin), times(local, coordinates_of(grid, rank())));
        EXPECT_EQ(info.local_volume, volume(local));
    }
}

TEST(ProcessGrid, IsChosenToLeaveEvenExtents) {
    for (const Extents& extents : {Extents{8, 6, 6, 10}, Extents{6, 4, 4, 2}, Extents{2, 2, 2, 16}}) {
        const Extents chosen = std::to_array(Lattice(context_options(best_cpu, extents)).info().grid);
        EXPECT_EQ(std::ranges::count(possible_grids(extents, rank_count()), chosen), 1);
    }
}

TEST(ProcessGrid, KeepsTheEntriesThatAreGiven) {
    qslash_context_options options = context_options(best_cpu, {8, 8, 8, 32});
    options.grid[1] = options.grid[2] = options.grid[3] = 1;
    EXPECT_EQ(std::to_array(Lattice(options).info().grid), (Extents{rank_count(), 1, 1, 1}));
}

} // namespace
} // namespace test
