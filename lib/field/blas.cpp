#include "field/blas.hpp"

#include "comm/sums.hpp"
#include "field/field_kernels.hpp"

#include <cmath>

namespace qslash {
namespace {

Operand operand(const Field& field, int parity) {
    return {field.view(parity), field.layout().precision, field.layout().components};
}

SiteRange without_end_slices(const Geometry& g) {
    return {g.origin[3] == 0 ? g.face(3) : 0, g.sites - (g.origin[3] + g.extent[3] == g.global[3] ? g.face(3) : 0)};
}

std::vector<double> real_parts(const std::vector<Complex64>& numbers) {
    std::vector<double> parts;
    parts.reserve(numbers.size());
    for (const Complex64& z : numbers) parts.push_back(z.re);
    return parts;
}

// The first two sums of each column, after `add(parity, sums)` has run on each parity.
std::vector<Complex64> sum_over(const Field& field, const std::function<void(int, SumView)>& add) {
    const Sums sums(field.lattice().backend, field.columns(), 2);
    for (const int parity : parities(field.layout().sites)) add(parity, sums.view());
    std::vector<Complex64> result;
    for (const auto& totals : sums.read()) result.push_back({totals[0], totals[1]});
    return result;
}

} // namespace

void combine(const Field& out, std::initializer_list<Term> terms, const CombineOptions& options) {
    for (const int parity : parities(out.layout().sites)) {
        Combine kernel{operand(out, parity),
                       options.keep,
                       out.layout().precision,
                       {},
                       {},
                       options.sums,
                       options.partner.view(parity),
                       options.second.view(parity)};
        double bytes =
            out.bytes() * (1 + int(options.keep.value != 0) + int(bool(options.partner))) + options.second.bytes();
        Combine::Series* series = kernel.terms;
        for (const Term& term : terms) {
            kernel.precision = term.field.layout().precision;
            *series++ = {term.field.view(parity), term.field.span(), term.count, term.coefficient, term.in_second};
            bytes += term.count * term.field.bytes();
        }
        if (options.clear_end_slices) kernel.range = without_end_slices(out.lattice().geometry);
        out.lattice().backend.launch(kernel, out.domain(options.skip), {"linear combination", bytes});
    }
}

std::vector<Complex64> dots(const Field& a, const Field& b) {
    return sum_over(a, [&](int parity, SumView sums) {
        a.lattice().backend.launch(Dot{operand(a, parity), b.view(parity), b.columns(), sums}, a.domain(),
                                   {"inner product", a.bytes() + b.bytes()});
    });
}

std::vector<double> norms(const Field& a) {
    std::vector<double> result = real_parts(dots(a, a));
    for (double& value : result) value = std::sqrt(value);
    return result;
}

std::vector<double> absolute_sums(const Field& a) { return real_parts(dots(a, Field())); }

std::vector<double> heavy_quark_sums(const Field& r, const Field& x, bool open) {
    const SiteRange range = open ? without_end_slices(r.lattice().geometry) : SiteRange{};
    Domain domain = r.domain();
    domain.slices = 1;
    return real_parts(sum_over(r, [&](int parity, SumView sums) {
        r.lattice().backend.launch(HeavyQuark{operand(r, parity), x.view(parity), r.layout().slices, range, sums},
                                   domain, {"heavy-quark residual", 2 * r.bytes()});
    }));
}

Table::Table(Lattice& lattice, const std::vector<double>& values, int width)
    : values_(lattice.backend, values.size()), width_(width) {
    std::vector<Complex64> numbers;
    numbers.reserve(values.size());
    for (const double value : values) numbers.push_back({value, 0});
    values_.write(numbers);
}

} // namespace qslash
