// Every matrix of every action: against the reference, and against identities that need no reference.
#include <numbers>

#include "support/dirac.hpp"

namespace test {
namespace {

class Matrices : public ActionTest {};
FOR_ACTIONS(Matrices, every_backend(), every_action());

TEST_P(Matrices, MatchTheReference) {
    const Lattice lattice(backend(), small_extents());
    const Links u = load_formula_links(lattice);
    expect_agreement(Dirac(lattice, action()), Reference(u, action()), every_matrix(action()));
}

class Batches : public ActionTest {};
FOR_ACTIONS(Batches, every_backend(), main_actions);

TEST_P(Batches, MatchTheReference) {
    const Lattice lattice(backend(), small_extents());
    const Links u = load_formula_links(lattice);
    const Dirac dirac(lattice, action());
    const Reference reference(u, action());
    for (const int columns : {2, 3, 13}) {
        SCOPED_TRACE(std::to_string(columns) + " columns");
        expect_agreement(dirac, reference, {matrix_of(QSLASH_SCHUR_SYMMETRIC)}, columns);
    }
    expect_agreement(dirac, reference, {full}, 5);
}

class FifthDimension : public ActionTest {};
FOR_ACTIONS(FifthDimension, every_backend(), domain_wall_actions);

TEST_P(FifthDimension, HasAnyLength) {
    const Lattice lattice(backend(), {2, 2, 2, 8});
    const Links u = load_formula_links(lattice);
    for (const int ls : {2, 3, 5, 12, QSLASH_MAX_LS}) {
        SCOPED_TRACE("Ls " + std::to_string(ls));
        qslash_action sample = action();
        sample.ls = ls;
        expect_agreement(Dirac(lattice, sample), Reference(u, sample), main_matrices, 2);
    }
}

// HMC divides by the determinant at m = 1, and a massless quark has no term that wraps round.
TEST_P(FifthDimension, TakesTheChiralAndPauliVillarsMasses) {
    const Lattice lattice(backend(), {2, 2, 2, 8});
    const Links u = load_formula_links(lattice);
    for (const double mass : {0.0, 1.0}) {
        qslash_action sample = action();
        sample.mass = mass;
        sample.m5 = 1.4;
        expect_agreement(Dirac(lattice, sample), Reference(u, sample));
    }
}

class Identities : public ActionTest {};
FOR_ACTIONS(Identities, fast_backends(), every_action());

TEST_P(Identities, GaugeCovariance) {
    const Lattice lattice(backend(), small_extents());
    const Links u = load_formula_links(lattice);
    const Dirac dirac(lattice, action());
    const Array psi = formula_field(dirac.shape(), 2), d_psi = dirac.apply(full, psi);

    const GaugeTransformation g(lattice.extents(), 7);
    lattice.load_links(g(u).array);
    EXPECT_LE(distance(dirac.apply(full, g(dirac.shape(), psi)), g(dirac.shape(), d_psi)), 1e-13);
}

TEST_P(Identities, AdjointMovesAcrossTheInnerProduct) {
    const Lattice lattice(backend(), small_extents());
    load_formula_links(lattice);
    const Dirac dirac(lattice, action());
    const Array psi = formula_field(dirac.shape(), 2), phi = formula_field(dirac.shape(), 3);
    for (const qslash_matrix& matrix : every_matrix(action())) {
        if (matrix.variant != QSLASH_PLAIN) continue;
        qslash_matrix adjoint = matrix;
        adjoint.variant = QSLASH_ADJOINT;
        adjoint.parity = matrix.form == QSLASH_HOP ? other(matrix.parity) : matrix.parity;
        const Array image = dirac.apply(matrix, psi);
        EXPECT_LE(std::abs(dot(phi, image) - dot(dirac.apply(adjoint, phi), psi)), 1e-15 * norm(phi) * norm(image))
            << describe(matrix);
    }
}

// If D psi vanishes on one parity, then on the other it is S_a psi (staggered: S psi / 2m).
TEST_P(Identities, SchurFormIsDWithAParityEliminated) {
    const Lattice lattice(backend(), small_extents());
    const Reference reference(load_formula_links(lattice), action());
    const Dirac dirac(lattice, action());
    const Shape& shape = dirac.shape();
    for (const qslash_sites parity : {QSLASH_EVEN, QSLASH_ODD}) {
        const Array psi = restricted(shape, formula_field(shape, 2), parity);
        const Array completion = reference.inverse_site_term(restricted(shape, dirac.apply(full, psi), other(parity)));
        const double scale = is_staggered(action()) ? 2 * action().mass : 1;
        EXPECT_LE(distance(scale * dirac.apply(full, psi - completion),
                           dirac.apply(matrix_of(QSLASH_SCHUR_ASYMMETRIC, parity), psi)),
                  1e-13);
    }
}

// gamma5; for domain walls also the reflection of s; for staggered fields the sign of the parity.
Array chirality(const Shape& shape, const qslash_action& action, const Array& psi) {
    if (is_staggered(action)) return restricted(shape, psi, QSLASH_EVEN) - restricted(shape, psi, QSLASH_ODD);
    if (!is_domain_wall(action)) return gamma5(psi);
    Array reflected;
    for (int s = shape.slices - 1; s >= 0; --s) append(reflected, column({shape.extents}, psi, s));
    return gamma5(reflected);
}

Names actions_with_gamma5_hermiticity() {
    Names names = every_action();
    std::erase(names, "mobius"); // D_W and L do not commute, so c != 0 spoils it
    std::erase(names, "zmobius");
    return names;
}

class Gamma5Hermiticity : public ActionTest {};
FOR_ACTIONS(Gamma5Hermiticity, fast_backends(), actions_with_gamma5_hermiticity());

TEST_P(Gamma5Hermiticity, HoldsWithTheTwistReversed) {
    const Lattice lattice(backend(), small_extents());
    load_formula_links(lattice);
    qslash_action reversed = action();
    reversed.mu = -reversed.mu;
    const Dirac dirac(lattice, action());
    const Array psi = formula_field(dirac.shape(), 2);
    const auto flip = [&](const Array& field) { return chirality(dirac.shape(), action(), field); };
    EXPECT_LE(distance(flip(Dirac(lattice, reversed).apply(full, flip(psi))),
                       dirac.apply(matrix_of(QSLASH_FULL, QSLASH_EVEN, QSLASH_ADJOINT), psi)),
              1e-13);
}

// ---- Plane waves on unit links ----

using Momentum = std::array<double, 4>;

Array plane_wave(const Shape& shape, const Momentum& p) {
    Array wave(shape.size());
    for (std::size_t i = 0; i < wave.size(); ++i) {
        const Coordinates x = coordinates_of(shape.extents, shape.site_of(i));
        const std::size_t slice = i / (volume(shape.extents) * shape.components);
        wave[i] = formula_number(5, slice * shape.components + i % shape.components) *
                  std::polar(1.0, p[0] * x[0] + p[1] * x[1] + p[2] * x[2] + p[3] * x[3]);
    }
    return wave;
}

// m + the sum of 1 - cos p + i gamma sin p.
Array free_wilson(double mass, const Momentum& p, const Array& wave) {
    Array result = mass * wave;
    for (int mu = 0; mu < 4; ++mu)
        result = result + (1 - std::cos(p[mu])) * wave + Complex(0, std::sin(p[mu])) * gamma(mu, wave);
    return result;
}

Array free_twisted(const Shape& shape, const qslash_action& action, const Momentum& p, const Array& wave) {
    const auto slice = [&](int s) { return column({shape.extents}, wave, s); };
    Array result;
    for (int s = 0; s < shape.slices; ++s) {
        const Complex twist(0, s == 0 ? action.mu : -action.mu);
        append(result, free_wilson(action.mass, p, slice(s)) + twist * gamma5(slice(s)) -
                           action.epsilon * slice(shape.slices - 1 - s));
    }
    return result;
}

Array free_domain_wall(const Shape& shape, const qslash_action& action, const Momentum& p, const Array& wave) {
    const int ls = action.ls;
    const auto slice = [&](int s) {
        return (s < 0 || s == ls ? -action.mass : 1) * column({shape.extents}, wave, (s + ls) % ls);
    };
    Array result;
    for (int s = 0; s < ls; ++s) {
        const bool mobius = action.kind == QSLASH_MOBIUS;
        const Complex b = mobius ? Complex(action.b5[s][0], action.b5[s][1]) : 1;
        const Complex c = mobius ? Complex(action.c5[s][0], action.c5[s][1]) : 0;
        const Array l_psi = chiral_part(slice(s + 1), -1) + chiral_part(slice(s - 1), +1);
        append(result, free_wilson(-action.m5, p, b * slice(s) + c * l_psi) + slice(s) - l_psi);
    }
    return result;
}

// The eigenvalue of M^dagger M. On unit links a fat link is the sum of the weights of its paths.
double free_staggered_eigenvalue(const qslash_action& action, const Momentum& p) {
    double fat = 1, naik = 0;
    if (action.kind == QSLASH_ASQTAD) {
        const double t = 1 / (action.u0 * action.u0);
        fat = 5. / 8 + 6 * t / 16 + 24 * t * t / 64 + 48 * t * t * t / 384 - 6 * t * t / 16;
        naik = -t / 24;
    } else if (action.kind == QSLASH_HISQ) {
        fat = (9 + action.naik_epsilon) / 8;
        naik = -(1 + action.naik_epsilon) / 24;
    }
    double eigenvalue = 4 * action.mass * action.mass;
    for (const double k : p) eigenvalue += 4 * std::pow(fat * std::sin(k) + naik * std::sin(3 * k), 2);
    return eigenvalue;
}

Names actions_with_translation_symmetry() {
    Names names = every_action();
    std::erase_if(names, [](const std::string& name) { return name.starts_with("open"); });
    return names;
}

class FreeField : public ActionTest {};
FOR_ACTIONS(FreeField, fast_backends(), actions_with_translation_symmetry());

TEST_P(FreeField, PlaneWavesFollowTheDispersionRelation) {
    const Lattice lattice(backend(), small_extents());
    const std::array angles{0.3, 0.0, -0.8, std::numbers::pi};
    const std::array modes{1, 3, 0, 2};
    qslash_action sample = action();
    Momentum p;
    for (int mu = 0; mu < 4; ++mu) {
        set_boundary(sample, mu, std::polar(1.0, angles[mu]));
        p[mu] = (2 * std::numbers::pi * modes[mu] + angles[mu]) / lattice.extents()[mu];
    }
    const Dirac dirac(lattice, sample);
    const Shape& shape = dirac.shape();
    const Array wave = plane_wave(shape, p);

    const Array expected = is_staggered(sample)     ? free_staggered_eigenvalue(sample, p) * wave
                           : is_domain_wall(sample) ? free_domain_wall(shape, sample, p, wave)
                                                    : free_twisted(shape, sample, p, wave);
    const qslash_variant variant = is_staggered(sample) ? QSLASH_NORMAL : QSLASH_PLAIN;
    EXPECT_LE(distance(dirac.apply(matrix_of(QSLASH_FULL, QSLASH_EVEN, variant), wave), expected), 1e-13);
}

} // namespace
} // namespace test
