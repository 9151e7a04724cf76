// The header for QDP++, on the stand-in of qdp/qdp.h.
#include "support/solver.hpp"

#include <qslash_qdp.hpp>

namespace test {
namespace {

using QDP::LatticeFermionD, QDP::LatticeFermionF, QDP::multi1d;

constexpr qslash_matrix schur(qslash_variant variant) {
    return matrix_of(QSLASH_SCHUR_ASYMMETRIC, QSLASH_ODD, variant);
}

class Qdpxx : public BackendTest {
protected:
    static qslash_context_options options_from_qdp(const qslash_context_info& info) {
        QDP::Layout::lattSize() = std::to_array(info.lattice);
        QDP::Layout::logicalSize() = std::to_array(info.grid);
        for (int mu = 0; mu < 4; ++mu) QDP::Layout::nodeCoord()[mu] = info.origin[mu] / info.local[mu];
        qslash_context_options options = qslash::qdp::context_options();
        options.backend = backend().kind;
        options.tune = 0;
        return options;
    }

    // Even sites first, and then odd ones.
    template <class Field>
    static Field to_qdp(const Lattice& lattice, const Array& global) {
        using Site = decltype(Field::sites)::value_type;
        constexpr int n = std::tuple_size_v<Site>;
        Array local = lattice.scatter(global, n, QSLASH_EVEN);
        append(local, lattice.scatter(global, n, QSLASH_ODD));
        Field field{std::vector<Site>(local.size() / n)};
        for (std::size_t k = 0; k < local.size(); ++k) field.sites[k / n][k % n] = local[k];
        return field;
    }

    static multi1d<QDP::LatticeColorMatrixD> to_qdp(const Lattice& lattice, const Links& u) {
        multi1d<QDP::LatticeColorMatrixD> links;
        for (int mu = 0; mu < 4; ++mu) {
            Array direction;
            for (std::size_t site = 0; site < volume(u.extents); ++site)
                direction.append_range(u.at(coordinates_of(u.extents, site), mu).entries);
            links.push_back(to_qdp<QDP::LatticeColorMatrixD>(lattice, direction));
        }
        return links;
    }

    template <class Field>
    static Array from_qdp(const Lattice& lattice, const Field& field) {
        std::array<Array, 2> parts;
        for (std::size_t site = 0; site < field.sites.size(); ++site)
            parts[2 * site / field.sites.size()].append_range(field.sites[site]);
        return lattice.gather(parts[0], 12, QSLASH_EVEN) + lattice.gather(parts[1], 12, QSLASH_ODD);
    }
};
ON_FAST_BACKENDS(Qdpxx);

TEST_P(Qdpxx, AppliesAndSolvesOnOddSites) {
    const qslash_action action = sample_action("clover");
    const Links u = formula_links(small_extents(), 1);
    const Reference reference(u, action);
    const Lattice lattice(options_from_qdp(Lattice(backend(), small_extents()).info()));
    const qslash::qdp::SchurOperator op(lattice.context(), to_qdp(lattice, with_boundary(u, action)), action);

    const Array source = formula_field(reference.shape(), 2), old = formula_field(reference.shape(), 3);
    const Array b = restricted(reference.shape(), source, QSLASH_ODD);
    const auto chi = to_qdp<LatticeFermionD>(lattice, source);
    auto psi = to_qdp<LatticeFermionD>(lattice, old);
    const auto residual = [&](qslash_variant variant, const auto& solution, double shift = 0) {
        const Array x = restricted(reference.shape(), from_qdp(lattice, solution), QSLASH_ODD);
        return distance(reference.apply(schur(variant), x) + shift * x, b);
    };
    for (const qslash_variant variant : {QSLASH_PLAIN, QSLASH_ADJOINT, QSLASH_NORMAL}) {
        op.apply(psi, chi, variant);
        const Array expected = reference.apply(schur(variant), b) + restricted(reference.shape(), old, QSLASH_EVEN);
        EXPECT_LT(distance(from_qdp(lattice, psi), expected), 1e-14);
        EXPECT_EQ(op.solve(psi, chi, variant).at(0).stop, QSLASH_CONVERGED);
        EXPECT_LE(residual(variant, psi), op.options.tolerance);
    }

    const multi1d<double> shifts{0.01, 1};
    multi1d<LatticeFermionD> shifted(2, psi);
    op.solve_shifted(shifted, shifts, {1e-9, 1e-9}, chi);
    for (int k = 0; k < 2; ++k) EXPECT_LE(residual(QSLASH_NORMAL, shifted[k], shifts[k]), 1e-9);

    const multi1d<LatticeFermionF> sources{to_qdp<LatticeFermionF>(lattice, old),
                                           to_qdp<LatticeFermionF>(lattice, source)};
    multi1d<LatticeFermionF> solutions = sources;
    op.solve(solutions, sources);
    EXPECT_LT(residual(QSLASH_PLAIN, solutions[1]), 2e-7);

    solutions.pop_back();
    EXPECT_THROW(op.solve(solutions, sources), std::runtime_error);
}

} // namespace
} // namespace test
