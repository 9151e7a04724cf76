#include "links.hpp"

#include <algorithm>
#include <cmath>

namespace test {
namespace {

// out += u in, on three colours.
void add_product(Complex* out, const Colour& u, const Complex* in) {
    for (int row = 0; row < 3; ++row)
        for (int col = 0; col < 3; ++col) out[row] += u(row, col) * in[col];
}

void normalise_row(Colour& u, int row) {
    const double length = std::sqrt(std::norm(u(row, 0)) + std::norm(u(row, 1)) + std::norm(u(row, 2)));
    for (int col = 0; col < 3; ++col) u(row, col) /= length;
}

Complex cross_product_of_first_rows(const Colour& u, int col) {
    const int j = (col + 1) % 3, k = (col + 2) % 3;
    return u(0, j) * u(1, k) - u(0, k) * u(1, j);
}

struct WeightedPath {
    double weight;
    std::vector<Step> steps;
};

std::vector<WeightedPath> fat_paths(int mu, const PathWeights& weights) {
    std::vector<Step> sideways;
    for (int nu = 0; nu < 4; ++nu)
        if (nu != mu) sideways.insert(sideways.end(), {{nu, +1}, {nu, -1}});

    const Step ahead{mu, +1};
    std::vector<WeightedPath> paths{{weights.link, {ahead}}};
    for (const Step a : sideways) {
        paths.push_back({weights.three_staple, {a, ahead, -a}});
        paths.push_back({weights.lepage, {a, a, ahead, -a, -a}});
        for (const Step b : sideways) {
            if (b.mu == a.mu) continue;
            paths.push_back({weights.five_staple, {a, b, ahead, -b, -a}});
            for (const Step c : sideways)
                if (c.mu != a.mu && c.mu != b.mu) paths.push_back({weights.seven_staple, {a, b, c, ahead, -c, -b, -a}});
        }
    }
    return paths;
}

} // namespace

Colour diagonal(Complex a, Complex b, Complex c) { return {{a, 0, 0, 0, b, 0, 0, 0, c}}; }

Colour operator+(Colour a, const Colour& b) {
    for (int i = 0; i < 9; ++i) a.entries[i] += b.entries[i];
    return a;
}

Colour operator*(Complex factor, Colour a) {
    for (Complex& z : a.entries) z *= factor;
    return a;
}

Colour operator*(const Colour& a, const Colour& b) {
    Colour product;
    for (int i = 0; i < 3; ++i)
        for (int j = 0; j < 3; ++j) product(i, j) = a(i, 0) * b(0, j) + a(i, 1) * b(1, j) + a(i, 2) * b(2, j);
    return product;
}

Colour adjoint(const Colour& a) {
    Colour result;
    for (int i = 0; i < 3; ++i)
        for (int j = 0; j < 3; ++j) result(i, j) = std::conj(a(j, i));
    return result;
}

Complex determinant(const Colour& a) {
    Complex sum = 0;
    for (int col = 0; col < 3; ++col) sum += a(2, col) * cross_product_of_first_rows(a, col);
    return sum;
}

Colour reunitarised(Colour u) {
    normalise_row(u, 0);
    Complex overlap = 0;
    for (int col = 0; col < 3; ++col) overlap += std::conj(u(0, col)) * u(1, col);
    for (int col = 0; col < 3; ++col) u(1, col) -= overlap * u(0, col);
    normalise_row(u, 1);
    for (int col = 0; col < 3; ++col) u(2, col) = std::conj(cross_product_of_first_rows(u, col));
    return u;
}

Coordinates shifted(const Extents& extents, Coordinates x, int mu, int distance) {
    x[mu] += distance;
    while (x[mu] < 0) x[mu] += extents[mu];
    while (x[mu] >= extents[mu]) x[mu] -= extents[mu];
    return x;
}

Colour Links::at(const Coordinates& x, int mu) const {
    Colour u;
    std::copy_n(&array[(4 * site_at(extents, x) + mu) * 9], 9, u.entries.begin());
    return u;
}

Colour Links::along(Coordinates x, const std::vector<Step>& path) const {
    Colour product = diagonal(1, 1, 1);
    for (const Step step : path) {
        const Coordinates next = shifted(extents, x, step.mu, step.sign);
        product = product * (step.sign > 0 ? at(x, step.mu) : adjoint(at(next, step.mu)));
        x = next;
    }
    return product;
}

Links unit_links(const Extents& extents) {
    return make_links(extents, [](const Coordinates&, int) { return diagonal(1, 1, 1); });
}

Links formula_links(const Extents& extents, std::uint64_t seed) {
    return make_links(extents, [&](const Coordinates& x, int mu) {
        Colour rows;
        for (int k = 0; k < 6; ++k) rows.entries[k] = formula_number(seed, 6 * (4 * site_at(extents, x) + mu) + k);
        return reunitarised(rows + diagonal(2, 2, 0));
    });
}

double plaquette(const Links& u) {
    long double sum = 0;
    for (std::size_t site = 0; site < volume(u.extents); ++site)
        for (int mu = 0; mu < 4; ++mu)
            for (int nu = mu + 1; nu < 4; ++nu) {
                const Colour p = u.along(coordinates_of(u.extents, site), {{mu, +1}, {nu, +1}, {mu, -1}, {nu, -1}});
                sum += (p(0, 0) + p(1, 1) + p(2, 2)).real() / 3;
            }
    return static_cast<double>(sum / (6 * volume(u.extents)));
}

Colour field_strength(const Links& u, const Coordinates& x, int mu, int nu) {
    const Step a{mu, +1}, b{nu, +1};
    const Colour q = u.along(x, {a, b, -a, -b}) + u.along(x, {b, -a, -b, a}) + u.along(x, {-a, -b, a, b}) +
                     u.along(x, {-b, a, b, -a});
    return 0.125 * q + -0.125 * adjoint(q);
}

double unitarity_violation(const Links& u) {
    double worst = 0;
    for (std::size_t site = 0; site < volume(u.extents); ++site)
        for (int mu = 0; mu < 4; ++mu) {
            const Colour link = u.at(coordinates_of(u.extents, site), mu);
            const Colour excess = adjoint(link) * link + diagonal(-1, -1, -1);
            const double violation = norm(Array(excess.entries.begin(), excess.entries.end())) / 3;
            if (std::isnan(violation)) return violation;
            worst = std::max(worst, violation);
        }
    return worst;
}

Links fattened(const Links& u, const PathWeights& weights) {
    const std::array paths{fat_paths(0, weights), fat_paths(1, weights), fat_paths(2, weights), fat_paths(3, weights)};
    return make_links(u.extents, [&](const Coordinates& x, int mu) {
        Colour sum;
        for (const WeightedPath& path : paths[mu]) sum = sum + path.weight * u.along(x, path.steps);
        return sum;
    });
}

Array smeared(const Links& u, const Array& field, double weight) {
    const Shape shape{u.extents};
    Array result = (1 - 6 * weight) * field;
    for (std::size_t i = 0; i < field.size(); i += 3) {
        const std::size_t site = shape.site_of(i);
        const Coordinates x = coordinates_of(u.extents, site);
        for (int mu = 0; mu < 3; ++mu)
            for (const int sign : {+1, -1}) {
                const std::size_t neighbour = site_at(u.extents, shifted(u.extents, x, mu, sign));
                add_product(&result[i], weight * u.along(x, {{mu, sign}}), &field[i - 12 * site + 12 * neighbour]);
            }
    }
    return result;
}

Links GaugeTransformation::operator()(const Links& u) const {
    return make_links(u.extents, [&](const Coordinates& x, int mu) {
        return g_.at(x, 0) * u.at(x, mu) * adjoint(g_.at(shifted(u.extents, x, mu, +1), 0));
    });
}

Array GaugeTransformation::operator()(const Shape& shape, const Array& field) const {
    Array result(field.size());
    for (std::size_t i = 0; i < field.size(); i += 3)
        add_product(&result[i], g_.at(coordinates_of(shape.extents, shape.site_of(i)), 0), &field[i]);
    return result;
}

} // namespace test
