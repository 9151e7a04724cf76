// Flexible CG on F^dagger F + shift, preconditioned by a Chebyshev polynomial. That takes somewhat more hops than CG
// alone. But nearly all of them need no sums and little accuracy, so a GPU does them in rough precision.
#include "solver/krylov.hpp"

#include <cmath>
#include <numbers>

namespace qslash {
namespace {

// Of the polynomial. An odd number keeps it positive above its interval too.
constexpr int terms = 17;

// The weights of T_k(1 - 2 g) in (1 - R(g)) / (g + shift), where R is 1 at -shift, and least on the interval. That ends
// at 1, and starts about as low as the degree can resolve.
std::vector<double> chebyshev_weights(double shift) {
    constexpr double bottom = 0.25 / (terms * terms);
    const auto chebyshev = [](double g) {
        const double y = (1 + bottom - 2 * g) / (1 - bottom);
        return y > 1 ? std::cosh(terms * std::acosh(y)) : std::cos(terms * std::acos(y));
    };
    std::vector<double> weights(terms);
    for (int node = 0; node < terms; ++node) {
        const double angle = std::numbers::pi * (node + 0.5) / terms, g = (1 - std::cos(angle)) / 2;
        const double value = (1 - chebyshev(g) / chebyshev(-shift)) / (g + shift);
        for (int k = 0; k < terms; ++k) weights[k] += (k == 0 ? 1 : 2) * value * std::cos(k * angle) / terms;
    }
    return weights;
}

class PolynomialCg final : public Krylov {
public:
    PolynomialCg(System& system, const std::vector<double>& tops)
        : Krylov(system, Precision::half, 3, 32 * terms), map_(system.iterated(system.gram().f, true, Precision::half)),
          rough_(system.iterated(system.gram().f, true, system.rough())), ring_(has_large_fields() ? 6 : terms),
          terms_(lattice_, system.layout(system.rough()).with_columns(ring_ * layout_.columns)), r_(make_field()),
          z_(make_field()), p_(make_field()), w_(make_field()), weights_(lattice_, weights(tops), terms),
          conjugates_(layout_.components == 3) {
        for (std::size_t k = 0; k < columns.size(); ++k) {
            columns[k].stride = terms;
            columns[k].omega.re = 4 / tops[k];
            columns[k].alpha_shift.re = columns[k].shift;
        }
        w_.zero();
        keep_trail(4);
    }

    void round(const Field& x) override {
        run_round([&](int n) {
            const Column& c = columns[0];
            const SumView sums = sums_.view();
            precondition(rough_.narrowed(n));
            step(conjugates_ ? Phase::flexible_conjugate : Phase::flexible_beta, 0);
            combine(p_, {{1, z_}}, {.keep = each(c.direction[0]), .skip = paused(), .sums = sums, .partner = r_});
            step(Phase::flexible_rho, 0);
            map_.narrowed(n)(w_, p_,
                             {.of_z = each(c.alpha_shift), .z = p_, .sums = sums, .sum_count = 3, .skip = paused()});
            step(Phase::flexible_alpha, 0);
            combine(x, {{each(c.alpha), p_}}, {.keep = 1, .skip = paused()});
            if (trail_) trail_->extend({each(c.alpha), p_}, paused());
            combine(r_, {{{each(c.alpha), -1}, w_}}, {.keep = 1, .skip = paused(), .sums = sums});
            step(Phase::flexible_count, 0);
        });
        for (int k = 0; k < layout_.columns; ++k) {
            if (columns[k].resting != 0) continue;
            Column& all = since_start_[k];
            if (all.iterations == 0) all.start_r2 = columns[k].start_r2;
            all.iterations += terms;
            all.r2 = columns[k].r2;
            if (trail_) trail_->count(k, columns[k].alpha.re * columns[k].rho.re);
        }
        retrace(x, [&](int k) { return columns[k].paused == 0 && trail_->is_between_stretches(k); });
    }

    // A solve this slow has very low modes, and rough rounding brings back those that CG has removed.
    bool is_slow(int k) const override {
        return since_start_[k].iterations > 1000 && falls_slower_than(since_start_[k], 700);
    }

    std::function<std::unique_ptr<Krylov>(System&)> successor() const override {
        return [](System& system) { return make_cg(system, Precision::half); };
    }

private:
    std::vector<double> weights(const std::vector<double>& tops) const {
        std::vector<double> all;
        for (std::size_t k = 0; k < columns.size(); ++k)
            all.append_range(chebyshev_weights(columns[k].shift / tops[k]));
        return all;
    }

    // The terms T_k(1 - 2 F^dagger F / top) r follow from CG's two steps, with constant coefficients. They all keep the
    // size of r, and so do their rounding errors; those of a nested sum would grow with the result.
    void precondition(const Map& map) const {
        const Column& c = columns[0];
        combine(term(0), {{each(c.to_rough), r_}}, {.skip = paused()});
        map.prepare(term(0), paused());
        for (int k = 0; k < terms - 1; ++k) {
            if (k % ring_ == ring_ - 1) add_terms(k + 1 - ring_, ring_, {});
            map.first_half(term(k), std::min(k / 2.0, 1.0), {}, paused());
            map.second_half(term(k + 1),
                            {.of_y = {each(c.omega), k == 0 ? -0.5 : -1}, .of_z = 1, .z = term(k), .skip = paused()},
                            k < terms - 2);
        }
        const int left = (terms - 1) % ring_ + 1;
        add_terms(terms - left, left, {.sums = sums_.view(), .partner = conjugates_ ? w_ : r_});
    }

    void add_terms(int first, int count, CombineOptions options) const {
        options.keep = first == 0 ? 0 : 1;
        options.skip = paused();
        combine(z_, {{weights_.entry(first), term(0), count}}, options);
    }

    std::vector<Taken> take_residual(const Field& x, const Field& residual, const std::vector<Plan>& plans) override {
        combine(r_, {{1, residual}}, {.sums = sums_.view()});
        std::vector<Taken> taken = read_sums();
        retrace(x, [&](int k) { return !plans[k].retired && columns[k].iterations > 0; });
        return taken;
    }

    void retrace(const Field& x, const std::function<bool(int column)>& wanted) {
        Krylov::retrace(map_, {each(columns[0].alpha_shift), -1}, x, r_, z_, wanted);
    }

    void turn(Column& c, const Taken&, bool smooth) override {
        if (!smooth) c.p2 = 0;
    }

    Field term(int k) const { return group(terms_, k % ring_); }

    Map map_, rough_;
    int ring_;                    // so many terms are added to z at a time
    Field terms_, r_, z_, p_, w_; // z is the preconditioned r, and w is the matrix times p
    Table weights_;
    std::vector<Column> since_start_ = columns; // their iterations and residuals, across replacements
    // Staggered links are rounded so coarsely that a replaced residual jumps, and each direction must then be made
    // conjugate to the last explicitly. Otherwise the usual ratio of norms converges faster.
    bool conjugates_;
};

} // namespace

std::unique_ptr<Krylov> make_polynomial_cg(System& system, const std::vector<double>& tops) {
    return std::make_unique<PolynomialCg>(system, tops);
}

} // namespace qslash
