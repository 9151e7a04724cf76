// A stand-in for QDP++, which is not packaged: the few names that qslash_qdp.hpp uses, for the cb2 layout.
#pragma once

#include <array>
#include <complex>
#include <vector>

#define QDP_USE_CB2_LAYOUT

namespace QDP {

constexpr int Nd = 4, Nc = 3, Ns = 4;

// A test sets these.
namespace Layout {
inline std::array<int, Nd>& lattSize() {
    static std::array<int, Nd> extents;
    return extents;
}
inline std::array<int, Nd>& logicalSize() {
    static std::array<int, Nd> grid;
    return grid;
}
inline std::array<int, Nd>& nodeCoord() {
    static std::array<int, Nd> position;
    return position;
}
} // namespace Layout

template <class T>
struct multi1d : std::vector<T> {
    using std::vector<T>::vector;
    int size() const { return int(std::vector<T>::size()); }
    const T* slice() const { return this->data(); }
};

template <class Site>
struct OLattice {
    const Site& elem(int site) const { return sites[site]; }
    std::vector<Site> sites;
};

template <class Site>
struct WordType {
    using Type_t = typename Site::value_type::value_type;
};

inline double toDouble(double x) { return x; }

using LatticeColorMatrixD = OLattice<std::array<std::complex<double>, 9>>;
using LatticeFermionD = OLattice<std::array<std::complex<double>, 12>>;
using LatticeFermionF = OLattice<std::array<std::complex<float>, 12>>;

} // namespace QDP
