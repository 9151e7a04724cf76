#include "multigrid/galerkin.hpp"

#include "multigrid/fine_operator.hpp"

namespace qslash {
namespace {

constexpr int batch = 8;

// Calls use(first, in, out, workspace) for each batch of columns of P, which are `in`.
template <class Operator, class Use>
void for_each_batch(const Operator& d, const Prolongator<typename Operator::Vector>& p, const Use& use) {
    const auto in = d.make(Sites::all, batch), out = d.make(Sites::all, batch);
    const auto work = p.workspace(Sites::all, batch);
    for (int first = 0; first < p.coarse.components; first += batch) {
        const CoarseField unit(p.coarse, Sites::all, batch);
        add_diagonal(unit, {1, 0}, first);
        p.prolong(in, unit, work);
        use(first, in, out, work);
    }
}

} // namespace

template <class Operator>
CoarseField coarse_legs(const Operator& d, const Prolongator<typename Operator::Vector>& p) {
    const int n = p.coarse.components;
    CoarseField legs(p.coarse, Sites::all, 8 * n);
    const Operator op = d.with_columns(batch);
    for_each_batch(op, p, [&](int first, const auto& in, const auto& out, const auto& work) {
        for (int leg = 0; leg < 8; ++leg) {
            if (leg % Operator::legs_in_a_hop == 0) op.hop(out, in, leg);
            p.restrict(legs.columns(leg * n + first, batch), out, work, leg);
        }
    });
    return legs;
}

// The whole of D gives the sum of the site term and the legs.
template <class Operator>
CoarseTerms coarse_terms(const Operator& d, const Prolongator<typename Operator::Vector>& p, const CoarseField& legs) {
    const CoarseField site(p.coarse, Sites::all, p.coarse.components);
    const Operator op = d.with_columns(batch);
    for_each_batch(op, p, [&](int first, const auto& in, const auto& out, const auto& work) {
        op.apply(out, in);
        p.restrict(site.columns(first, batch), out, work);
    });
    add(site, 1, -d.factor(), legs, 8);
    return {site, legs, d.factor()};
}

template CoarseField coarse_legs(const FineOperator&, const Prolongator<Field>&);
template CoarseField coarse_legs(const CoarseOperator&, const Prolongator<CoarseField>&);
template CoarseTerms coarse_terms(const FineOperator&, const Prolongator<Field>&, const CoarseField&);
template CoarseTerms coarse_terms(const CoarseOperator&, const Prolongator<CoarseField>&, const CoarseField&);

} // namespace qslash
