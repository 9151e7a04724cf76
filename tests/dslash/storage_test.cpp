// The stencil on every form in which it stores links and fermions.
#include <numbers>

#include "support/solver.hpp"

namespace test {
namespace {

using LinkReals = std::array<int, 3>; // in half, single and double precision

class Storage : public BackendTest {
protected:
    // Checks the answers of an action of each family, and returns what the Wilson operator chose.
    static qslash_operator_info expect_right_answers(const Links& u) {
        const Lattice lattice(backend(), u.extents);
        lattice.load_links(u.array);
        for (const char* name : {"wilson", "twisted_clover", "mobius", "staggered", "asqtad"}) {
            SCOPED_TRACE(name);
            qslash_action action = sample_action(name);
            set_boundary(action, 0, std::polar(1.0, 0.3));
            expect_agreement(Dirac(lattice, action), Reference(u, action));
        }
        return Dirac(lattice, sample_action("wilson")).info();
    }

    // Formula links, after change(u, x, mu) of each.
    template <class Change>
    static Links altered_links(const Change& change) {
        const Links u = formula_links(small_extents(), 1);
        return make_links(u.extents, [&](const Coordinates& x, int mu) { return change(u.at(x, mu), x, mu); });
    }

    static Links temporal_gauge_links(int free_slice) {
        return altered_links([&](const Colour& u, const Coordinates& x, int mu) {
            return mu == 3 && x[3] != free_slice ? diagonal(1, 1, 1) : u;
        });
    }
};
ON_EVERY_BACKEND(Storage);

LinkReals link_reals(const qslash_operator_info& info) { return std::to_array(info.link_reals); }

TEST_P(Storage, SpecialUnitaryLinksTakeTwelveReals) {
    const qslash_operator_info info = expect_right_answers(formula_links(small_extents(), 1));
    EXPECT_EQ(link_reals(info), (LinkReals{12, 12, 12}));
    EXPECT_FALSE(info.temporal_gauge);
}

TEST_P(Storage, UnitaryLinksTakeFourteen) {
    const Links u = altered_links([](const Colour& link, const Coordinates& x, int mu) {
        return std::polar(1.0, 0.3 + 0.9 * x[0] - 0.4 * x[3] + mu) * link;
    });
    EXPECT_EQ(link_reals(expect_right_answers(u)), (LinkReals{14, 14, 14}));
}

TEST_P(Storage, LinksFromSinglePrecisionFilesStayWholeInDouble) {
    Links u = formula_links(small_extents(), 1);
    for (std::size_t k = 0; k < u.array.size(); ++k) u.array[k] += 2e-7 * formula_number(9, k);
    const LinkReals chosen = link_reals(expect_right_answers(u));
    EXPECT_EQ(chosen[0], 12);
    EXPECT_EQ(chosen[2], 18);
}

// Entries above 1 also overflow a fixed-point format that assumes unitarity.
TEST_P(Storage, GeneralMatricesTakeEighteen) {
    const Links u =
        altered_links([](const Colour& link, const Coordinates&, int) { return diagonal(1.4, 1, 0.6) * link; });
    EXPECT_EQ(link_reals(expect_right_answers(u)), (LinkReals{18, 18, 18}));
}

TEST_P(Storage, OneStrayLinkOnTheLastRankIsNoticed) {
    const Extents extents = small_extents();
    expect_right_answers(altered_links([&](const Colour& link, const Coordinates& x, int mu) {
        return site_at(extents, x) == volume(extents) - 1 && mu == 3 ? diagonal(1, 1, 0.5) * link : link;
    }));
}

TEST_P(Storage, SignsFoldedIntoAnInnerSliceAreKept) {
    expect_right_answers(altered_links(
        [](const Colour& link, const Coordinates& x, int mu) { return mu == 3 && x[3] == 2 ? -1 * link : link; }));
}

TEST_P(Storage, ZeroLinksOfOpenBoundariesAreKept) {
    const int last = small_extents()[3] - 1;
    expect_right_answers(altered_links(
        [&](const Colour& link, const Coordinates& x, int mu) { return mu == 3 && x[3] == last ? Colour{} : link; }));
}

TEST_P(Storage, UnitLinksWorkInEveryFormat) {
    for (const Colour& first_link : {diagonal(1, 1, 1), diagonal(1, 1, {0, 1}), diagonal(1, 1, 0.5)})
        expect_right_answers(make_links(small_extents(), [&](const Coordinates& x, int mu) {
            return x == Coordinates{} && mu == 0 ? first_link : diagonal(1, 1, 1);
        }));
}

// A CPU multiplies 16-bit codes as integers. Rounded rows may make more than 1 of the last entry of the first links,
// and the others give the largest products that there are.
TEST_P(Storage, ExtremeLinksAndSpinorsDoNotOverflow) {
    const auto in_su2 = [](const Colour& link, const Coordinates&, int) {
        const double size = std::hypot(std::abs(link(0, 0)), std::abs(link(0, 1)));
        const Complex a = link(0, 0) / size, b = link(0, 1) / size;
        return Colour{{a, b, 0, -std::conj(b), std::conj(a), 0, 0, 0, 1}};
    };
    const auto flat = [](const Colour&, const Coordinates&, int) {
        const Complex w = std::polar(1.0, 2 * std::numbers::pi / 3);
        return reunitarised(Complex(1, 1) * Colour{{1, 1, 1, 1, w, w * w, 0, 0, 0}});
    };
    const auto one_column = [](const Colour&, const Coordinates&, int) {
        return Complex(1, 1) * Colour{{1, 0, 0, 1, 0, 0, 1, 0, 0}};
    };
    for (const Links& u : {altered_links(in_su2), altered_links(flat), altered_links(one_column)}) {
        const Lattice lattice(backend(), u.extents);
        lattice.load_links(u.array);
        const qslash_action action = action_of(QSLASH_WILSON, 0.1);
        const Dirac dirac(lattice, action);
        for (const Complex& value : {Complex(1, 1), Complex(1, -1)}) {
            const Array psi(dirac.shape().size(), value);
            EXPECT_LT(distance(dirac.apply(full, psi, QSLASH_HALF), Reference(u, action).apply(full, psi)),
                      rounding_error(full, QSLASH_HALF));
        }
    }
}

TEST_P(Storage, TemporalGaugeIsNoticedWhicheverSliceIsFree) {
    for (const int free_slice : {small_extents()[3] - 1, 0, 3}) {
        SCOPED_TRACE("free slice " + std::to_string(free_slice));
        EXPECT_TRUE(expect_right_answers(temporal_gauge_links(free_slice)).temporal_gauge);
    }
}

TEST_P(Storage, TemporalGaugeEndsWithTheLinksThatHadIt) {
    const Lattice lattice(backend(), small_extents());
    Links u = temporal_gauge_links(small_extents()[3] - 1);
    lattice.load_links(u.array);
    const Dirac dirac(lattice, sample_action("wilson"));
    expect_agreement(dirac, Reference(u, sample_action("wilson")));

    u.array[(4 * site_at(u.extents, {1, 2, 3, 4}) + 3) * 9] += 1e-9;
    lattice.load_links(u.array);
    expect_agreement(dirac, Reference(u, sample_action("wilson")));

    u = load_formula_links(lattice);
    expect_agreement(dirac, Reference(u, sample_action("wilson")));
    EXPECT_FALSE(dirac.info().temporal_gauge);
}

// Half-precision iterations change the gauge themselves. A fault there would show only as a slow solve.
TEST_P(Storage, HalfPrecisionIterationsKeepUpOnEveryKindOfLink) {
    const auto changed = [](const Colour& factor) {
        return altered_links([&](const Colour& link, const Coordinates&, int) { return factor * link; });
    };
    for (const Links& u : {changed(diagonal(1, 1, 1)), changed(diagonal(1, 1, {0, 1})),
                           changed(diagonal(1 + 2e-7, 1, 1)), changed(diagonal(1, 1, 0.6)), temporal_gauge_links(3)})
        for (const double angle : {0.0, 0.3}) {
            qslash_action action = sample_action("twisted_clover");
            set_boundary(action, 3, std::polar(1.0, angle));
            const Problem problem(backend(), action, u);
            const auto solve = [&](qslash_precision precision) {
                return problem.solve(solver_options(full, QSLASH_CG, precision), problem.source()).results[0];
            };
            const qslash_result half = solve(QSLASH_HALF);
            EXPECT_EQ(half.final_precision, QSLASH_HALF);
            EXPECT_LT(half.iterations, 1.3 * solve(QSLASH_DOUBLE).iterations);
        }
}

// Long links lose bits in half precision only while they are small beside the fat ones.
TEST_P(Storage, LargeLongLinksKeepTheirPrecision) {
    const Lattice lattice(backend(), small_extents());
    const Links u = load_formula_links(lattice);
    qslash_action action = sample_action("hisq");
    action.naik_epsilon = 30;
    expect_agreement(Dirac(lattice, action), Reference(u, action));
}

// A GPU is not sent the pieces of an array that are all zero.
TEST_P(Storage, LoneEntriesAmongZerosArrive) {
    const Lattice lattice(backend(), {12, 12, 12, 24});
    const Dirac dirac(lattice, sample_action("wilson"));
    const FieldHandle field = dirac.field(QSLASH_ALL_SITES, 1);
    const std::size_t size = dirac.shape().size(), piece = std::size_t(1) << 17;
    for (const std::size_t place : {std::size_t(0), piece - 1, piece, piece + 5000, size - 1}) {
        Array lone(size);
        lone[place] = {0, 2};
        REQUIRE_OK(qslash_field_formula(field, 1));
        REQUIRE_OK(qslash_field_load(field, reals(dirac.scatter(lone, QSLASH_ALL_SITES))));
        EXPECT_TRUE(dirac.store(field, QSLASH_ALL_SITES, 1) == lone) << "entry " << place;
    }
}

// A CPU writes the results of large launches past its cache.
TEST_P(Storage, ALargeBatchGivesTheBitsOfOneColumn) {
    const Lattice lattice(backend(), {8, 6, 10, 8 * rank_count()});
    load_formula_links(lattice);
    const Dirac dirac(lattice, sample_action("mobius"));
    for (const qslash_precision precision : precisions) {
        const auto first_column = [&](int columns) {
            const FieldHandle in = dirac.field(QSLASH_EVEN, columns, precision);
            const FieldHandle out = dirac.field(QSLASH_EVEN, columns, precision);
            EXPECT_EQ(qslash_field_formula(in, 3), QSLASH_SUCCESS);
            const qslash_matrix normal = matrix_of(QSLASH_SCHUR_SYMMETRIC, QSLASH_EVEN, QSLASH_NORMAL);
            EXPECT_EQ(qslash_apply_field(dirac, normal, out, in), QSLASH_SUCCESS);
            return column(dirac.shape(), dirac.store(out, QSLASH_EVEN, columns), 0);
        };
        EXPECT_TRUE(first_column(12) == first_column(1)) << describe(precision);
    }
}

// Propagators fall by many orders of magnitude across a lattice, which one scale for the whole field would lose.
TEST_P(Storage, EachSiteKeepsItsOwnPrecision) {
    const Lattice lattice(backend(), small_extents());
    for (const char* name : {"wilson", "doublet", "staggered"}) {
        const Dirac dirac(lattice, sample_action(name));
        const Shape& shape = dirac.shape();
        const auto scaled = [&](Array field, int sign) {
            for (std::size_t i = 0; i < field.size(); ++i)
                field[i] *= std::ldexp(1.0, sign * static_cast<int>(shape.site_of(i) % 61));
            return field;
        };
        const Array psi = restricted(shape, formula_field(shape, 2, 2), QSLASH_ODD);
        for (const qslash_precision precision : precisions) {
            const FieldHandle field = dirac.load(scaled(psi, -1), QSLASH_ALL_SITES, precision);
            const double step = precision == QSLASH_HALF ? 0x1p-15 : precision == QSLASH_SINGLE ? 0x1p-24 : 0;
            EXPECT_LE(distance(scaled(dirac.store(field, QSLASH_ALL_SITES, 2), +1), psi), step)
                << name << ", " << describe(precision);
        }
    }
}

TEST_P(Storage, ZeroFieldsStayZero) {
    const Lattice lattice(backend(), small_extents());
    load_formula_links(lattice);
    for (const std::string& name : main_actions) {
        const Dirac dirac(lattice, sample_action(name));
        const Array zero(dirac.shape().size());
        for (const qslash_precision precision : precisions) {
            EXPECT_EQ(norm(dirac.store(dirac.field(QSLASH_EVEN, 1, precision), QSLASH_EVEN, 1)), 0);
            EXPECT_EQ(norm(dirac.apply(matrix_of(QSLASH_SCHUR_SYMMETRIC), zero, precision)), 0)
                << name << ", " << describe(precision);
        }
    }
}

TEST_P(Storage, FormulaFieldsFollowTheFormula) {
    const Lattice lattice(backend(), small_extents());
    for (const std::string& name : main_actions) {
        const Dirac dirac(lattice, sample_action(name));
        for (const qslash_sites sites : {QSLASH_EVEN, QSLASH_ODD, QSLASH_ALL_SITES}) {
            const FieldHandle field = dirac.field(sites, 3, QSLASH_PRECISION_AUTO);
            REQUIRE_OK(qslash_field_formula(field, 11));
            const Array expected = restricted(dirac.shape(), formula_field(dirac.shape(), 11, 3), sites);
            EXPECT_EQ(distance(dirac.store(field, sites, 3), expected), 0) << name;
        }
    }
}

} // namespace
} // namespace test
