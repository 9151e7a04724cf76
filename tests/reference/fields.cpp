#include "fields.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace test {
namespace {

void require_same_size(const Array& a, const Array& b) {
    if (a.size() != b.size()) throw std::logic_error("the arrays differ in size");
}

bool contains(qslash_sites sites, const Coordinates& x) {
    return sites == QSLASH_ALL_SITES || parity_of(x) == static_cast<int>(sites);
}

template <class Condition>
Array zero_where(const Shape& shape, Array field, const Condition& condition) {
    for (std::size_t i = 0; i < field.size(); i += shape.components)
        if (condition(coordinates_of(shape.extents, shape.site_of(i)))) std::fill_n(&field[i], shape.components, 0.0);
    return field;
}

double formula_real(std::uint64_t seed, std::uint64_t k) {
    std::uint64_t z = seed + (k + 1) * 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    z = z ^ z >> 31;
    return static_cast<double>(z >> 11) * 0x1p-52 - 1;
}

} // namespace

Array operator+(Array a, const Array& b) {
    require_same_size(a, b);
    for (std::size_t i = 0; i < a.size(); ++i) a[i] += b[i];
    return a;
}

Array operator-(Array a, const Array& b) {
    require_same_size(a, b);
    for (std::size_t i = 0; i < a.size(); ++i) a[i] -= b[i];
    return a;
}

Array operator*(Complex factor, Array a) {
    for (Complex& z : a) z *= factor;
    return a;
}

Complex dot(const Array& conjugated, const Array& b) {
    require_same_size(conjugated, b);
    std::complex<long double> sum = 0; // keeps long sums accurate to double precision
    for (std::size_t i = 0; i < b.size(); ++i) sum += std::conj(conjugated[i]) * b[i];
    return Complex(sum);
}

double norm2(const Array& a) { return dot(a, a).real(); }
double norm(const Array& a) { return std::sqrt(norm2(a)); }
double distance(const Array& a, const Array& expected) { return norm(a - expected) / norm(expected); }

Array column(const Shape& shape, const Array& field, int k) {
    const Complex* first = &field.at(k * shape.size());
    return {first, first + shape.size()};
}

int column_count(const Shape& shape, const Array& field) { return static_cast<int>(field.size() / shape.size()); }

void append(Array& field, const Array& columns) { field.append_range(columns); }

Array restricted(const Shape& shape, Array field, qslash_sites sites) {
    return zero_where(shape, std::move(field), [&](const Coordinates& x) { return !contains(sites, x); });
}

Array without_end_slices(const Shape& shape, Array field) {
    const int last = shape.extents[3] - 1;
    return zero_where(shape, std::move(field), [&](const Coordinates& x) { return x[3] == 0 || x[3] == last; });
}

Array chiral_part(Array field, int sign) {
    for (std::size_t i = 0; i < field.size(); ++i)
        if ((i % 12 < 6) != (sign > 0)) field[i] = 0;
    return field;
}

Array gamma5(const Array& field) { return chiral_part(field, +1) - chiral_part(field, -1); }

Complex formula_number(std::uint64_t seed, std::uint64_t j) {
    return {formula_real(seed, 2 * j), formula_real(seed, 2 * j + 1)};
}

Array formula_field(const Shape& shape, std::uint64_t seed, int columns) {
    Array field;
    for (int k = 0; k < columns; ++k)
        for (std::size_t j = 0; j < shape.size(); ++j) field.push_back(formula_number(seed + k, j));
    return field;
}

Array point_sources(const Shape& shape, const Coordinates& x) {
    Array sources(shape.components * shape.size());
    for (int k = 0; k < shape.components; ++k)
        sources[k * shape.size() + shape.index(0, site_at(shape.extents, x), k)] = 1;
    return sources;
}

std::vector<double> pion_correlator(const Shape& shape, const Array& propagator) {
    std::vector<double> correlator(shape.extents[3]);
    for (std::size_t i = 0; i < propagator.size(); ++i)
        correlator[coordinates_of(shape.extents, shape.site_of(i))[3]] += std::norm(propagator[i]);
    return correlator;
}

double heavy_quark_residual(const Shape& shape, const Array& r, const Array& x, qslash_sites sites, bool open) {
    std::vector<double> r2(volume(shape.extents)), x2(r2.size());
    for (std::size_t i = 0; i < shape.size(); ++i) {
        r2[shape.site_of(i)] += std::norm(r[i]);
        x2[shape.site_of(i)] += std::norm(x[i]);
    }
    double sum = 0, count = 0;
    for (std::size_t site = 0; site < r2.size(); ++site) {
        if (!contains(sites, coordinates_of(shape.extents, site))) continue;
        const int t = coordinates_of(shape.extents, site)[3];
        if (!open || (t > 0 && t < shape.extents[3] - 1)) sum += x2[site] != 0 ? r2[site] / x2[site] : 1;
        ++count;
    }
    return std::ranges::count(r2, 0.0) == std::ssize(r2) ? 0 : std::sqrt(sum / count);
}

} // namespace test
