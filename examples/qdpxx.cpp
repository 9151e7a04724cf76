// A QDP++ host: solves Chroma's even-odd clover systems, and checks them with QDP++'s own shifts and gamma matrices.
#include <qslash_qdp.hpp>

using namespace QDP;

namespace {

using Links = multi1d<LatticeColorMatrixD>;

// H psi, or its adjoint for a sign of -1.
LatticeFermionD hop(const Links& u, const LatticeFermionD& psi, int sign) {
    LatticeFermionD sum = zero;
    for (int mu = 0; mu < Nd; ++mu) {
        const LatticeFermionD ahead = u[mu] * shift(psi, FORWARD, mu);
        const LatticeFermionD carried = adj(u[mu]) * psi;
        const LatticeFermionD behind = shift(carried, BACKWARD, mu);
        const LatticeFermionD difference = behind - ahead;
        sum += ahead + behind + RealD(sign) * (Gamma(1 << mu) * difference);
    }
    return sum;
}

// A = 4 + m - (c_sw / 2) sum of gamma_mu gamma_nu F_mu,nu.
LatticePropagatorD clover_term(const Links& u, double mass, double csw) {
    LatticePropagatorD a = RealD(4 + mass);
    const SpinMatrixD one = RealD(1);
    for (int mu = 0; mu < Nd; ++mu)
        for (int nu = mu + 1; nu < Nd; ++nu) {
            const LatticeColorMatrixD p =
                u[mu] * shift(u[nu], FORWARD, mu) * adj(shift(u[mu], FORWARD, nu)) * adj(u[nu]);
            // The other three leaves are this plaquette, carried here from its other corners.
            const auto carry = [&](const LatticeColorMatrixD& loop, int direction) -> LatticeColorMatrixD {
                const LatticeColorMatrixD carried = adj(u[direction]) * loop * u[direction];
                return shift(carried, BACKWARD, direction);
            };
            const LatticeColorMatrixD q = p + carry(p, mu) + carry(p, nu) + carry(carry(p, mu), nu);
            const LatticeColorMatrixD f = RealD(-csw / 16) * (q - adj(q));
            const SpinMatrixD gamma_nu = Gamma(1 << nu) * one, both = Gamma(1 << mu) * gamma_nu;
            a += f * both;
        }
    return a;
}

// [site][chirality][diagonal, then the lower triangle by columns]
std::vector<double> pack(const LatticePropagatorD& a) {
    std::vector<double> packed;
    for (int site = 0; site < Layout::sitesOnNode(); ++site)
        for (int top = 0; top < 4; top += 2) {
            const auto entry = [&](int i, int j) {
                return a.elem(site).elem(top + i / 3, top + j / 3).elem(i % 3, j % 3);
            };
            for (int i = 0; i < 6; ++i) packed.push_back(entry(i, i).real());
            for (int j = 0; j < 6; ++j)
                for (int i = j + 1; i < 6; ++i) packed.insert(packed.end(), {entry(i, j).real(), entry(i, j).imag()});
        }
    return packed;
}

struct Schur {
    LatticeFermionD operator()(const LatticeFermionD& psi, int sign = 1) const {
        const LatticeFermionD source = hop(u, psi, sign);
        LatticeFermionD even = zero; // A^-1 source, by iteration, since A is close to its diagonal
        for (int k = 0; k < 60; ++k) even[rb[0]] += RealD(1 / diagonal) * LatticeFermionD(source - a * even);
        return a * psi - RealD(0.25) * hop(u, even, sign);
    }
    Links u;
    LatticePropagatorD a;
    double diagonal;
};

bool run() {
    Links u(Nd);
    for (int mu = 0; mu < Nd; ++mu) { // the exponential of a random anti-Hermitian matrix
        LatticeColorMatrixD noise;
        gaussian(noise);
        const LatticeColorMatrixD p = RealD(0.15) * (noise - adj(noise));
        u[mu] = RealD(1);
        for (int order = 20; order > 0; --order) u[mu] = RealD(1) + RealD(1.0 / order) * LatticeColorMatrixD(p * u[mu]);
    }
    u[3] = where(Layout::latticeCoordinate(3) == Layout::lattSize()[3] - 1, -u[3], u[3]);

    const qslash_context_options options = qslash::qdp::context_options();
    qslash::ContextHandle context;
    qslash::check(qslash_context_create(MPI_COMM_WORLD, &options, context.out()));
    qslash_action action;
    qslash_action_init(&action, QSLASH_CLOVER);
    action.mass = 0.1;
    action.csw_spatial = action.csw_temporal = 1.2;
    qslash::qdp::SchurOperator op(context, u, action);

    Schur m{u, clover_term(u, action.mass, action.csw_spatial), 4 + action.mass};
    LatticeFermionD chi, psi = zero;
    gaussian(chi);
    bool good = true;
    const auto judge = [&](const char* system, const LatticeFermionD& product, double tolerance) {
        const double residual = std::sqrt(toDouble(norm2(product - chi, rb[1]) / norm2(chi, rb[1])));
        QDPIO::cout << system << ": residual " << residual << std::endl;
        good = good && residual <= tolerance;
    };

    op.solve(psi, chi);
    judge("M", m(psi), 1e-10);
    op.solve(psi, chi, QSLASH_ADJOINT);
    judge("M^dagger", m(psi, -1), 1e-10);

    multi1d<LatticeFermionF> sources(2), solutions(2);
    sources[0] = sources[1] = chi;
    solutions = zero;
    op.solve(solutions, sources);
    judge("M, in a batch of single precision", m(LatticeFermionD(solutions[1])), 2e-7);

    m.a = clover_term(u, action.mass, 0.7);
    op.set_clover(pack(m.a).data());
    op.solve(psi, chi, QSLASH_NORMAL);
    judge("M^dagger M, with the host's clover term", m(m(psi), -1), 1e-10);

    multi1d<RealD> shifts(2), tolerances(2);
    shifts[0] = 0.01, shifts[1] = 1;
    tolerances = RealD(1e-9);
    multi1d<LatticeFermionD> shifted(2);
    shifted = zero;
    op.solve_shifted(shifted, shifts, tolerances, chi);
    for (int k = 0; k < 2; ++k) judge("M^dagger M + shift", m(m(shifted[k]), -1) + shifts[k] * shifted[k], 1e-9);
    return good;
}

} // namespace

int main(int argc, char** argv) {
    QDP_initialize(&argc, &argv);
    multi1d<int> extents(Nd);
    for (int mu = 0; mu < Nd; ++mu) extents[mu] = 4 + 2 * mu;
    extents[3] = 12;
    Layout::setLattSize(extents);
    Layout::create();
    const bool good = run();
    QDP_finalize();
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
