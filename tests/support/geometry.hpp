// Sites of a lattice, and the arrays that live on them.
#pragma once

#include <array>
#include <complex>
#include <vector>

namespace test {

using Complex = std::complex<double>;
using Coordinates = std::array<int, 4>;
using Extents = std::array<int, 4>;

// Links or fermions in the order of the API. A global array always has every site of the whole lattice: one that lives
// on a parity is zero on the other.
using Array = std::vector<Complex>;

inline constexpr int link_entries = 4 * 9; // complex numbers in the four links of a site

inline double* reals(Array& array) { return reinterpret_cast<double*>(array.data()); }
inline const double* reals(const Array& array) { return reinterpret_cast<const double*>(array.data()); }

inline std::size_t volume(const Extents& l) { return static_cast<std::size_t>(l[0]) * l[1] * l[2] * l[3]; }

inline std::size_t site_at(const Extents& l, const Coordinates& x) {
    const int site = x[0] + l[0] * (x[1] + l[1] * (x[2] + l[2] * x[3]));
    return site;
}

inline Coordinates coordinates_of(const Extents& l, std::size_t site) {
    const int n = static_cast<int>(site);
    return {n % l[0], n / l[0] % l[1], n / (l[0] * l[1]) % l[2], n / (l[0] * l[1] * l[2])};
}

inline int parity_of(const Coordinates& x) { return (x[0] + x[1] + x[2] + x[3]) % 2; }

} // namespace test
