// Gauge fields on the whole lattice. Everything that is made of links is a sum over explicit paths.
#pragma once

#include "fields.hpp"

namespace test {

// A 3 x 3 matrix.
struct Colour {
    std::array<Complex, 9> entries{};

    Complex& operator()(int row, int col) { return entries[3 * row + col]; }
    Complex operator()(int row, int col) const { return entries[3 * row + col]; }
};

Colour diagonal(Complex a, Complex b, Complex c);
Colour operator+(Colour a, const Colour& b);
Colour operator*(Complex factor, Colour a);
Colour operator*(const Colour& a, const Colour& b);
Colour adjoint(const Colour& a);
Complex determinant(const Colour& a);
// Normalises row 0, orthonormalises row 1 and rebuilds row 2.
Colour reunitarised(Colour u);

// One step of a path: sign is +1 along direction mu and -1 against it.
struct Step {
    int mu, sign;
};

inline Step operator-(Step step) { return {step.mu, -step.sign}; }

// Where `distance` steps along mu lead, round the torus.
Coordinates shifted(const Extents& extents, Coordinates x, int mu, int distance);

struct Links {
    Extents extents;
    Array array; // in the order of the API

    Colour at(const Coordinates& x, int mu) const;
    // The product of the links along a path from x.
    Colour along(Coordinates x, const std::vector<Step>& path) const;
};

// The field whose links are link_at(x, mu).
template <class Function>
Links make_links(const Extents& extents, const Function& link_at) {
    Links links{extents, {}};
    for (std::size_t site = 0; site < volume(extents); ++site)
        for (int mu = 0; mu < 4; ++mu) {
            const Colour u = link_at(coordinates_of(extents, site), mu);
            links.array.append_range(u.entries);
        }
    return links;
}

Links unit_links(const Extents& extents);
Links formula_links(const Extents& extents, std::uint64_t seed);

double plaquette(const Links& u);
// (Q - Q^dagger) / 8, with Q the four plaquettes at x.
Colour field_strength(const Links& u, const Coordinates& x, int mu, int nu);
// The root mean square of the entries of U^dagger U - 1, on the worst link.
double unitarity_violation(const Links& u);

struct PathWeights {
    double link, three_staple, five_staple, seven_staple, lepage;
};

Links fattened(const Links& u, const PathWeights& weights);

// One application of 1 + weight Laplacian, with the covariant Laplacian in space.
Array smeared(const Links& u, const Array& field, double weight);

// A random SU(3) gauge transformation.
class GaugeTransformation {
public:
    GaugeTransformation(const Extents& extents, std::uint64_t seed) : g_(formula_links(extents, seed)) {}

    Links operator()(const Links& u) const;
    Array operator()(const Shape& shape, const Array& field) const;

private:
    Links g_; // its x links serve as g(x)
};

} // namespace test
