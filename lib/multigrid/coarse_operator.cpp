#include "multigrid/coarse_operator.hpp"

namespace qslash {
namespace {

void add_update(Multiply& kernel, const Update<CoarseField>& update) {
    kernel.of_product[0] = kernel.of_product[1] = float(update.of_y);
    kernel.terms[0] = {float(update.of_z), update.z.view()};
    kernel.terms[1] = {float(update.of_w), update.w.view()};
}

} // namespace

CoarseOperator::CoarseOperator(const CoarseLattice& lattice, const CoarseTerms& terms, double twist)
    : lattice_(&lattice) {
    const CoarseField x = make(Sites::even, lattice.components), legs = make(Sites::even, 8 * lattice.components);
    for (const Sites parity : {Sites::even, Sites::odd}) {
        add(x, 0, 1, terms.site.part(parity));
        add_diagonal(x, {0, twist});
        const Matrices site(x);
        invert(x);
        const Matrices inverse(x);
        Multiply kernel = inverse.product(legs, terms.legs.part(parity));
        add_update(kernel, {.of_y = terms.factor});
        inverse.run(kernel, "divide coarse links");
        matrices_.push_back({site, inverse, Matrices(legs)});
    }
}

CoarseOperator CoarseOperator::with_columns(int columns) const {
    CoarseOperator other = *this;
    for (CoarseField* field : {&other.odd_, &other.even_, &other.half_way_}) *field = make(Sites::even, columns);
    return other;
}

void CoarseOperator::run_hop(Sites to, const CoarseField& out, const CoarseField& in, const Update<CoarseField>& update,
                             double of_x, const CoarseField& x, int leg) const {
    const Matrices& legs = matrices_[int(to)].legs;
    Multiply kernel = legs.product(out, in);
    kernel.first_leg = std::max(leg, 0);
    kernel.first_strip = kernel.first_leg * in.strips();
    kernel.strips = (leg < 0 ? 8 : 1) * in.strips();
    kernel.neighbours = lattice_->neighbours(int(to));
    kernel.ghosts = lattice_->exchange(in.view(), 1 - int(to), in.columns());
    kernel.in_sites = in.sites();
    kernel.ghost_strips = in.strips() * in.columns();
    add_update(kernel, update);
    kernel.terms[2] = {float(of_x), x.view()};
    legs.run(kernel, lattice_->hop_name, leg < 0);
}

void CoarseOperator::run_site(Sites on, const CoarseField& out, const CoarseField& in,
                              const Update<CoarseField>& update, bool gamma5) const {
    const Matrices& site = matrices_[int(on)].site;
    Multiply kernel = site.product(out, in);
    add_update(kernel, update);
    if (gamma5) kernel.of_product[1] *= -1;
    site.run(kernel, "coarse site term");
}

void CoarseOperator::schur(const CoarseField& out, const CoarseField& in, const Update<CoarseField>& update) const {
    run_hop(Sites::odd, odd_, in, {.of_y = -1});
    run_hop(Sites::even, out, odd_, update, update.of_y, in);
}

void CoarseOperator::normal(const CoarseField& out, const CoarseField& in, const Update<CoarseField>& update) const {
    schur(even_, in);
    run_site(Sites::even, half_way_, even_, {}, true);
    schur(even_, half_way_);
    run_site(Sites::even, out, even_, update, true);
}

CoarseField CoarseOperator::source_of_d(const CoarseField& spare, const CoarseField& source) const {
    run_site(Sites::even, spare, source);
    return spare;
}

void CoarseOperator::reduce(const CoarseField& reduced, const CoarseField& b) const {
    for (const Sites parity : {Sites::even, Sites::odd}) {
        const Matrices& inverse = matrices_[int(parity)].inverse;
        inverse.run(inverse.product(reduced.part(parity), b.part(parity)), "coarse site term");
    }
    const CoarseField even = reduced.part(Sites::even);
    run_hop(Sites::even, even, reduced.part(Sites::odd), {.of_y = -1}, 1, even);
}

void CoarseOperator::complete(const CoarseField& x, const CoarseField& reduced) const {
    run_hop(Sites::odd, x.part(Sites::odd), x.part(Sites::even), {.of_y = -1}, 1,
            reduced ? reduced.part(Sites::odd) : reduced);
}

void CoarseOperator::apply(const CoarseField& out, const CoarseField& in) const {
    for (const Sites to : {Sites::even, Sites::odd}) {
        run_hop(to, odd_, in.part(opposite(to)), {}, 1, in.part(to));
        run_site(to, out.part(to), odd_);
    }
}

void CoarseOperator::hop(const CoarseField& out, const CoarseField& in, int leg) const {
    for (const Sites to : {Sites::even, Sites::odd}) {
        run_hop(to, odd_, in.part(opposite(to)), {}, 0, {}, leg);
        run_site(to, out.part(to), odd_);
    }
}

} // namespace qslash
