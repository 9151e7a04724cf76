#include "dirac/site_matrix.hpp"

namespace qslash {
namespace {

using Steps = std::vector<SliceStep<double>>;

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

} // namespace

SliceMatrix::SliceMatrix(Backend& backend, int slices, const SliceRule& numerator, const SliceRule& denominator)
    : single_(backend, 4 * slices), double_(backend, 4 * slices) {
    Steps table(4 * slices); // [adjoint][chirality][step]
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
            plain[i] = {{}, direct, carried, feed, decay};
            adjoint[slices - 1 - i] = {{}, conj(direct), conj(feed), conj(carried), conj(decay)};
        }
        close_cycle(plain);
        close_cycle(adjoint);
        std::ranges::copy(plain, table.begin() + chirality * slices);
        std::ranges::copy(adjoint, table.begin() + (2 + chirality) * slices);
    }
    std::vector<SliceStep<float>> rounded;
    const auto round = [](Complex64 z) { return Complex<float>{float(z.re), float(z.im)}; };
    for (const auto& step : table)
        rounded.push_back(
            {round(step.start), round(step.direct), round(step.carried), round(step.feed), round(step.decay)});
    single_.write(rounded);
    double_.write(table);
}

const void* SliceMatrix::steps(Precision precision, bool adjoint) const {
    const std::size_t first = adjoint ? double_.size() / 2 : 0;
    if (precision == Precision::fp64) return double_.data() + first;
    return single_.data() + first;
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
    SiteTerm term{.has_diagonal = diagonal.has_value(), .reversed = slices_adjoint};
    for (int chirality = 0; diagonal && chirality < 2; ++chirality) {
        term.diagonal[chirality][0] = (*diagonal)[chirality].re;
        term.diagonal[chirality][1] = (*diagonal)[chirality].im;
    }
    if (slices) term.slices = slices->steps(precision, slices_adjoint);
    if (clover) term.clover = clover->field(precision).view(parity);
    if (factor) term.factor = factor->field(precision).view(parity);
    return term;
}

} // namespace qslash
