#include "solver/system.hpp"

#include "field/blas.hpp"

namespace qslash {
namespace {

Chain block(Chain chain, Sites to) {
    chain.out = to;
    chain.in = opposite(to);
    return chain;
}

} // namespace

bool is_positive(const Action& action, const qslash_matrix& matrix) {
    return matrix.variant == QSLASH_NORMAL || (is_staggered(action) && matrix.form != QSLASH_FULL);
}

System::System(Dirac& dirac, const qslash_matrix& matrix, std::vector<double> shifts, bool reduce)
    : dirac_(dirac), shifts_(std::move(shifts)), normal_(matrix.variant == QSLASH_NORMAL),
      reduced_(reduce && matrix.form == QSLASH_FULL && !normal_), positive_(is_positive(dirac.action(), matrix)),
      asked_(chain_of(dirac, matrix)), square_(asked_),
      r_(dirac.lattice(), dirac.layout().on(asked_.in).with_columns(int(shifts_.size()))),
      sums_(dirac.lattice().backend, r_.columns(), 1) {
    const Blocks& d = dirac.blocks();
    const Action& action = dirac.action();
    // These last, so they come before the workspace, or they would split the memory that it leaves.
    d.hop.near->view(Precision::fp64, r_.layout().slices);
    if (reduced_) {
        require(!is_staggered(action) || action.mass != 0,
                "the site term is singular: a solve of M needs a mass that is not 0");
        const bool adjoint = matrix.variant == QSLASH_ADJOINT;
        on_residual_ = adjoint ? d.a_inverse.adjoint() : d.a_inverse;
        back_substitution_ = block(asked_, Sites::odd);
        back_substitution_.diagonal = on_residual_;
        back_substitution_.factor = -d.factor;
        back_substitution_.last = adjoint ? d.b_a_inverse.adjoint() : d.a_inverse;
        square_ = chain_of(dirac, symmetric_even);
        if (is_staggered(action)) {
            on_residual_ = d.a;
            positive_ = true;
        } else if (adjoint) {
            square_.hop_adjoint = true;
            square_.middle = square_.last = back_substitution_.last;
            square_.first = {};
        }
        r_.part(Sites::odd).zero();
    }
    gram_ = {square_};
    // The staggered S is itself the square of a hop, plus a number.
    if (positive_ && !normal_)
        gram_ = {block({.hop = d.hop}, opposite(square_.in)), 4 * action.mass * action.mass + matrix.real_shift};
}

std::optional<Chain> System::short_inverse() const {
    if (normal_ || !square_.middle) return {};
    Chain chain = square_;
    chain.factor = -chain.factor;
    if (!chain.diagonal->is_identity()) chain.diagonal = chain.first = chain.last = *chain.middle;
    return chain;
}

TemporalGauge* System::temporal_gauge(Precision precision) const {
    const bool wanted =
        (precision == Precision::half || precision == Precision::rough) && !is_staggered(dirac_.action());
    return wanted ? square_.hop.near->to_temporal_gauge(r_.layout().slices) : nullptr;
}

Chain System::in_gauge(const Chain& chain, Precision precision) const {
    TemporalGauge* gauge = temporal_gauge(precision);
    return gauge != nullptr ? chain.in_gauge(*gauge) : chain;
}

Epilogue System::subtract_from(const Field& b, PerColumn<int> skip) const {
    return {.of_y = -1, .of_z = 1, .z = b, .sums = sums_.view(), .sum_count = 1, .skip = skip};
}

std::vector<double> System::read_norms() const {
    std::vector<double> norms;
    for (const auto& totals : sums_.read()) norms.push_back(totals[0]);
    return norms;
}

std::vector<double> System::measure(const Field& x, const Field& b, bool x_is_zero, PerColumn<int> skip) {
    if (reduced_) {
        map(back_substitution_)(x, x, b, {.skip = skip});
        map(block(asked_, Sites::even))(r_, x, subtract_from(b, skip));
    } else if (x_is_zero) {
        combine(r_, {{1, b}}, {.skip = skip, .sums = sums_.view()});
    } else if (std::ranges::count(shifts_, 0) == std::ssize(shifts_)) {
        map(asked_, normal_)(r_, x, subtract_from(b, skip));
    } else {
        const Table shifts(lattice(), shifts_);
        Epilogue shifted = subtract_from(b, skip);
        shifted.of_w = shifts.times(-1);
        shifted.w = x;
        map(asked_, normal_)(r_, x, shifted);
    }
    return read_norms();
}

std::vector<double> System::measure_rest(const Field& x, const Field& b, PerColumn<int> skip) {
    if (!reduced_) return std::vector<double>(r_.columns());
    map(block(asked_, Sites::odd))(r_, x, subtract_from(b, skip));
    return read_norms();
}

Field System::inner_residual(bool for_gram, PerColumn<int> skip) {
    Field r = r_.part(square_.in);
    if (reduced_) apply(on_residual_, r, r, {.skip = skip});
    if (!for_gram || positive_) return r;
    Field g(lattice(), r.layout());
    map(square_.adjoint())(g, r, {.skip = skip});
    return g;
}

} // namespace qslash
