// A batch of fermion fields in back-end memory. A Field is a handle: copies and parts refer to the same numbers.
// A new field holds garbage.
#pragma once

#include "field/lattice.hpp"

namespace qslash {

enum class Sites { even, odd, all };

inline std::vector<int> parities(Sites sites) {
    return sites == Sites::all ? std::vector{0, 1} : std::vector{int(sites)};
}
inline Sites opposite(Sites sites) { return sites == Sites::all ? sites : Sites(1 - int(sites)); }

inline constexpr std::array<std::string_view, 4> precision_name = {"half", "single", "double", "rough"};

struct Layout {
    Sites sites = Sites::all;
    Precision precision = Precision::fp64;
    int components = 12, slices = 1, columns = 1;

    bool operator==(const Layout&) const = default;
    Layout on(Sites other) const { return {other, precision, components, slices, columns}; }
    Layout in(Precision other) const { return {sites, other, components, slices, columns}; }
    Layout with_columns(int count) const { return {sites, precision, components, slices, count}; }
};

// The stretches of memory that hold columns of a host's argument, from `first` on: one for each column, or else one
// for each slice of each column. Collective, since it refuses null pointers.
using HostPieces = std::vector<std::span<char>>;
HostPieces host_pieces(const Lattice& lattice, const Layout& layout, const void* host, int first = 0);

class Field {
public:
    Field() = default;
    Field(Lattice& lattice, const Layout& layout);

    explicit operator bool() const { return lattice_ != nullptr; }
    Lattice& lattice() const { return *lattice_; }
    const Layout& layout() const { return layout_; }
    int columns() const { return layout_.columns; }

    Field columns(int first, int count) const;
    Field part(Sites sites) const;
    Field slice(int s) const;
    // Kernels see a single column as repeating for ever.
    View view(int parity) const;
    // The bytes from this field to the same number of columns after it.
    std::int64_t span() const { return layout_.columns * column_stride_; }
    Domain domain(PerColumn<int> skip = {}) const {
        return {lattice_->geometry.sites, layout_.slices, columns(), skip};
    }
    // Of the numbers on one parity.
    double bytes() const;

    void zero() const;
    // From or to the columns from `first` on, of an argument in the lattice's host layout. Loading refuses NaN and
    // infinity.
    void load(const void* host, int first = 0) const;
    void store(void* host, int first = 0) const;
    // Column k becomes the formula field of seed + k.
    void fill_formula(std::uint64_t seed) const;

private:
    Lattice* lattice_ = nullptr;
    Layout layout_;
    Memory memory_;
    char* base_ = nullptr;
    std::int64_t parity_stride_ = 0, column_stride_ = 0;
    int block_stride_ = 0;
};

} // namespace qslash
