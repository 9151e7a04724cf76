// D = D_W B + 1 - L, with B = b + c L and D_W = d - H / 2. So A = d B + 1 - L.
#include "dirac/blocks.hpp"

#include "field/blas.hpp"

namespace qslash {
namespace {

constexpr Complex64 one{1, 0};

Complex64 b5(const Action& a, int s) { return a.kind == QSLASH_MOBIUS ? Complex64{a.b5[s][0], a.b5[s][1]} : one; }
Complex64 c5(const Action& a, int s) {
    return a.kind == QSLASH_MOBIUS ? Complex64{a.c5[s][0], a.c5[s][1]} : Complex64{};
}

SiteMatrix on_slices(Lattice& lattice, const Action& action, const SliceRule& numerator,
                     const SliceRule& denominator = nullptr) {
    return {.slices = std::make_shared<SliceMatrix>(lattice.backend, action.ls, numerator, denominator)};
}

SiteMatrix chirality(int which) { return {which == 0 ? std::array{one, Complex64{}} : std::array{Complex64{}, one}}; }

} // namespace

Blocks domain_wall_blocks(Lattice& lattice, const Action& action, const Hop& hop) {
    const double d = wilson_diagonal(-action.m5, action.xi);
    const auto l = [&](int chirality, int s) { return s == (chirality == 0 ? 0 : action.ls - 1) ? -action.mass : 1; };
    const SliceRule unit = [](int, int) { return Bidiagonal{}; };
    const SliceRule b = [&](int chirality, int s) {
        return Bidiagonal{b5(action, s), l(chirality, s) * c5(action, s)};
    };
    const SliceRule a = [&](int chirality, int s) {
        return Bidiagonal{d * b5(action, s) + one, l(chirality, s) * (d * c5(action, s) - one)};
    };
    Blocks blocks{hop, -0.5, on_slices(lattice, action, a), on_slices(lattice, action, unit, a)};
    if (action.kind == QSLASH_MOBIUS) {
        blocks.b = on_slices(lattice, action, b);
        blocks.b_a_inverse = on_slices(lattice, action, b, a);
    }
    return blocks;
}

void embed_source(const Action& action, const Hop& hop, const Field& out, const Field& source) {
    Lattice& lattice = out.lattice();
    const Field chi(lattice, out.layout());
    chi.zero();
    apply(chirality(0), chi.slice(0), source);
    apply(chirality(1), chi.slice(action.ls - 1), source);
    const double d = wilson_diagonal(-action.m5, action.xi);
    const Chain one_minus_c_dw{
        .hop = hop,
        .diagonal = on_slices(lattice, action, [&](int, int s) { return Bidiagonal{one - d * c5(action, s)}; }),
        .factor = 0.5,
        .last = on_slices(lattice, action, [&](int, int s) { return Bidiagonal{c5(action, s)}; })};
    Map(lattice, one_minus_c_dw, false, out.layout())(out, chi);
}

void join_chiralities(const Field& out, const Field& psi, int minus, int plus) {
    apply(chirality(1), out, psi.slice(minus));
    apply(chirality(0), out, psi.slice(plus), {.of_z = 1, .z = out});
}

} // namespace qslash
