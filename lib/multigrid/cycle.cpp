#include "multigrid/cycle.hpp"

#include "multigrid/fine_operator.hpp"

namespace qslash {
namespace {

// A polynomial gets the lowest degree that meets a tolerance on the typical source, up to a limit.
struct Effort {
    int iterations;
    double tolerance;
};
constexpr Effort on_middle_level{6, 0.05}, on_coarsest_level{200, 0.02};
// No more can be gained with 16 bits.
constexpr double rounding = 1e-4;

// Applies the polynomial's factors to x, and returns whichever of x and the spare field then holds it.
// step(out, from, weight, at) sets out = from + weight r(at), where `out` may be `from` but not `at`. Fields that are
// null stand for 0.
template <class Vector, class Step>
Vector relax(const Polynomial& polynomial, Vector x, Vector spare, bool x_is_zero, const Step& step) {
    for (const auto& [weight, lead] : polynomial.factors) {
        const Vector from = std::exchange(x_is_zero, false) ? Vector() : x;
        step(spare, from, lead.value_or(weight), from);
        if (lead)
            step(x, from, weight, spare);
        else
            std::swap(x, spare);
    }
    return x;
}

// The step for S x = b, in the epilogue of the stencil.
template <class Operator, class Vector>
auto plain_step(const Operator& s, const Vector& b) {
    return [&](const Vector& out, const Vector& from, double weight, const Vector& at) {
        if (at)
            s.schur(out, at, {-weight, weight, b, 1, from});
        else
            add(out, 0, weight, b);
    };
}

} // namespace

template <class Operator>
Cycle<Operator>::Cycle(const Operator& s, const Prolongator<Vector>& p, std::span<Below> below, int columns)
    : s_(s.with_columns(columns)), coarse_(below[0].d.with_columns(columns)), p_(p), below_(below[0]),
      work_(p.workspace(s.sites(), columns)), x_(s_.make()), spare_(s_.make()),
      coarse_b_(coarse_.make(Sites::all, columns)), reduced_(coarse_.make(Sites::all, columns)),
      coarse_x_(coarse_.make(Sites::all, columns)), coarse_r_(coarse_.make()), coarse_spare_(coarse_.make()) {
    work_.gamma5 = s.is_adjoint();
    if (below_.next != nullptr)
        next_ = std::make_unique<Cycle<CoarseOperator>>(below_.d, *below_.next, below.subspan(1), columns);
}

template <class Operator>
void Cycle<Operator>::restrict(const Vector& b) const {
    p_.restrict(coarse_b_, s_.source_of_d(spare_, b), work_);
    coarse_.reduce(reduced_, coarse_b_);
}

template <class Operator>
void Cycle<Operator>::solve_coarse(const CoarseField& x, const CoarseField& b) const {
    const auto preconditioned_step = [&](const CoarseField& out, const CoarseField& from, double weight,
                                         const CoarseField& at) {
        if (at) coarse_.schur(coarse_r_, at, {-1, 1, b});
        const CoarseField z = (*next_)(at ? coarse_r_ : b);
        const bool in_place = from.view().base == out.view().base;
        add(out, in_place ? 1 : 0, weight, z);
        if (from && !in_place) add(out, 1, 1, from);
    };
    const CoarseField result = next_ ? relax(below_.solver, x, coarse_spare_, true, preconditioned_step)
                                     : relax(below_.solver, x, coarse_spare_, true, plain_step(coarse_, b));
    if (result.view().base != x.view().base) add(x, 0, 1, result);
}

template <class Operator>
void Cycle<Operator>::correct() const {
    solve_coarse(coarse_x_.part(Sites::even), reduced_.part(Sites::even));
    coarse_.complete(coarse_x_, reduced_);
    p_.prolong(x_, coarse_x_, work_);
    s_.solution_of_s(x_);
}

template <class Operator>
typename Operator::Vector Cycle<Operator>::operator()(const Vector& b) const {
    restrict(b);
    correct();
    return relax(below_.smoother, x_, spare_, false, plain_step(s_, b));
}

template <class Operator>
void Cycle<Operator>::fit(const Vector& b) const {
    restrict(b);
    const CoarseField source = reduced_.part(Sites::even);
    if (next_) next_->fit(source);
    const auto coarse = [&](const CoarseField& out, const CoarseField& in) {
        coarse_.schur(out, next_ ? (*next_)(in) : in);
    };
    const int given = below_.settings.coarse_iterations;
    const Effort effort = given != 0 ? Effort{given, rounding} : next_ ? on_middle_level : on_coarsest_level;
    below_.solver =
        Arnoldi(coarse, source, coarse_.make(Sites::even, effort.iterations + 1), effort.tolerance).polynomial();

    correct();
    s_.schur(spare_, x_, {-1, 1, b});
    const auto fine = [&](const Vector& out, const Vector& in) { s_.schur(out, in); };
    const Vector basis = s_.make(s_.sites(), below_.settings.smoothing_steps + 1);
    below_.smoother = Arnoldi(fine, spare_, basis, rounding).polynomial();
}

template class Cycle<FineOperator>;
template class Cycle<CoarseOperator>;

} // namespace qslash
