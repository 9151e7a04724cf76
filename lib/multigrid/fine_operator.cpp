#include "multigrid/fine_operator.hpp"

namespace qslash {
namespace {

Epilogue epilogue(const Update<Field>& u) {
    return {.of_y = u.of_y, .of_z = u.of_z, .z = u.z, .of_w = u.of_w, .w = u.w};
}

} // namespace

FineOperator::FineOperator(Dirac& dirac, const qslash_matrix& matrix, Chain schur, int columns)
    : lattice_(&dirac.lattice()), blocks_(dirac.blocks()), matrix_(matrix), chain_(std::move(schur)),
      layout_{.sites = chain_.in, .precision = Precision::half, .columns = columns} {}

FineOperator::FineOperator(Dirac& dirac, int columns)
    : FineOperator(dirac, symmetric_even, chain_of(dirac, symmetric_even), columns) {}

FineOperator FineOperator::with_columns(int columns) const {
    FineOperator other = *this;
    other.layout_.columns = columns;
    other.schur_ = other.normal_ = std::nullopt;
    return other;
}

void FineOperator::schur(const Field& out, const Field& in, const Update<Field>& update) const {
    if (!schur_) schur_.emplace(*lattice_, chain_, false, layout_);
    (*schur_)(out, in, epilogue(update));
}

void FineOperator::normal(const Field& out, const Field& in, const Update<Field>& update) const {
    if (!normal_) normal_.emplace(*lattice_, chain_, true, layout_);
    (*normal_)(out, in, epilogue(update));
}

Field FineOperator::source_of_d(const Field& spare, const Field& source) const {
    if (chain_.last.is_identity()) return source;
    qslash::apply(is_adjoint() ? blocks_.a.adjoint() : blocks_.a, spare, source);
    return spare;
}

void FineOperator::solution_of_s(const Field& x) const {
    if (!chain_.first.is_identity()) qslash::apply(blocks_.a.adjoint(), x, x);
}

void FineOperator::complete(const Field& x) const {
    const Chain chain{
        .hop = blocks_.hop, .in = Sites::even, .out = Sites::odd, .factor = -blocks_.factor, .last = blocks_.a_inverse};
    Map(*lattice_, chain, false, x.layout())(x, x);
}

void FineOperator::apply(const Field& out, const Field& in) const {
    for (const Sites to : {Sites::even, Sites::odd}) {
        const SiteMatrix a =
            blocks_.a.plus(to == sites() ? Complex64{matrix_.real_shift, matrix_.twisted_shift} : Complex64{});
        const Chain chain{.hop = blocks_.hop,
                          .in = opposite(to),
                          .out = to,
                          .diagonal = is_adjoint() ? a.adjoint() : a,
                          .factor = blocks_.factor};
        Map(*lattice_, chain, false, out.layout())(out, in);
    }
}

void FineOperator::hop(const Field& out, const Field& in, int leg) const {
    Chain chain{.hop = blocks_.hop};
    for (int mu = 0; mu < 4; ++mu)
        if (mu != leg / 2) chain.hop.weight[mu] = 0;
    Map(*lattice_, chain, false, out.layout())(out, in);
}

} // namespace qslash
