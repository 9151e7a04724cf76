#include "dirac/site_matrix.hpp"

#include <Eigen/Core>

namespace qslash {
namespace {

using Steps = std::vector<SliceStep<Complex64>>;

// Finds the first state, which is also the last.
void close_cycle(Steps& steps) {
    constexpr Complex64 one{1, 0};
    Complex64 decay = one;
    double growth = 0;
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
        step->start = decay * step->feed;
        decay = decay * step->decay;
        growth = std::max(growth, norm2(decay));
    }
    // A state that grows on its way round loses that many digits.
    require(norm2(one - decay) > 1e-24 && growth < 1e10,
            "the site term is singular, or too nearly so: mass, m5, b5 and c5 leave no inverse in the fifth dimension");
    for (auto& step : steps) step.start = step.start / (one - decay);
}

template <class Real, class T = Real>
Memory upload(Backend& backend, const Steps& steps) {
    const auto to = [](const Complex64& z) -> T {
        if constexpr (std::is_same_v<T, Real>)
            return Real(z.re);
        else
            return {Real(z.re), Real(z.im)};
    };
    std::vector<SliceStep<T>> table;
    for (const auto& s : steps) table.push_back({to(s.direct), to(s.carried), to(s.feed), to(s.decay), to(s.start)});
    Memory memory = backend.allocate(table.size() * sizeof table[0]);
    backend.upload(memory.get(), table.data(), table.size() * sizeof table[0]);
    return memory;
}

template <class Real>
Memory upload(Backend& backend, const Steps& steps, bool real) {
    return real ? upload<Real>(backend, steps) : upload<Real, std::array<Real, 2>>(backend, steps);
}

} // namespace

SliceMatrix::SliceMatrix(Backend& backend, int slices, const SliceRule& numerator, const SliceRule& denominator) {
    std::array<Steps, 2> tables; // plain and adjoint, each [chirality][step]
    for (int chirality = 0; chirality < 2; ++chirality) {
        Steps plain(slices), adjoint(slices);
        for (int i = 0; i < slices; ++i) {
            const int s = chirality == 0 ? i : slices - 1 - i;
            const Bidiagonal above = numerator(chirality, s),
                             below = denominator ? denominator(chirality, s) : Bidiagonal{};
            require(norm2(below.own) > 1e-24, "the site term is singular: m5 and b5 leave 0 on the diagonal at s = {}",
                    s);
            // The state is the denominator's inverse times x.
            const Complex64 feed = Complex64{1, 0} / below.own, decay = -below.previous * feed;
            const Complex64 direct = above.own * feed, carried = above.own * decay + above.previous;
            plain[i] = {direct, carried, feed, decay, {}};
            adjoint[slices - 1 - i] = {conj(direct), conj(feed), conj(carried), conj(decay), {}};
            real_ = real_ && direct.im == 0 && carried.im == 0 && feed.im == 0 && decay.im == 0;
        }
        close_cycle(plain);
        close_cycle(adjoint);
        tables[0].append_range(plain);
        tables[1].append_range(adjoint);
    }
    first_start_ = denominator ? 0 : slices - 1;
    for (int k = 0; k < 2; ++k) {
        const Memory single = upload<float>(backend, tables[k], real_);
        tables_[k] = {single, single, upload<double>(backend, tables[k], real_),
                      upload<Eigen::half>(backend, tables[k], real_)};
    }
}

void SliceMatrix::describe(SiteTerm& term, Precision precision, bool adjoint) const {
    term.slices = tables_[adjoint ? 1 : 0][int(precision)].get();
    term.real_slices = real_;
    term.first_start = first_start_;
    term.reversed = adjoint;
}

std::optional<double> SiteMatrix::as_number() const {
    if (slices || clover || factor) return {};
    if (!diagonal) return 1;
    const auto [upper, lower] = *diagonal;
    return upper == lower && upper.im == 0 ? std::optional(upper.re) : std::nullopt;
}

SiteMatrix SiteMatrix::adjoint() const {
    SiteMatrix result = *this;
    if (diagonal) result.diagonal = {conj((*diagonal)[0]), conj((*diagonal)[1])};
    result.slices_adjoint = !slices_adjoint;
    return result;
}

SiteMatrix SiteMatrix::plus(Complex64 z) const {
    if (z == Complex64{}) return *this;
    const Complex64 unit{is_identity() ? 1.0 : 0.0, 0};
    const auto [upper, lower] = diagonal.value_or(std::array{unit, unit});
    SiteMatrix result = *this;
    result.diagonal = {upper + z, lower + conj(z)};
    return result;
}

SiteTerm SiteMatrix::term(Precision precision, int parity) const {
    SiteTerm term{.has_diagonal = diagonal.has_value()};
    for (int chirality = 0; diagonal && chirality < 2; ++chirality) {
        term.diagonal[chirality][0] = (*diagonal)[chirality].re;
        term.diagonal[chirality][1] = (*diagonal)[chirality].im;
    }
    if (slices) slices->describe(term, precision, slices_adjoint);
    if (clover) term.clover = clover->field(precision).view(parity);
    if (factor) term.factor = factor->field(precision).view(parity);
    return term;
}

} // namespace qslash
