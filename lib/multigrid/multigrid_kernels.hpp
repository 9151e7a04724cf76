// The kernels of multigrid. Coarse lattices have few sites with many components, so threads and SIMD lanes run over the
// components of a site, in strips of 16 complex numbers.
#pragma once

#include "field/view.hpp"

namespace qslash {

inline constexpr int strip_length = 16;
constexpr int threads_of_strip(Target target) { return target == Target::cuda ? 4 : 1; }

// The rows of a matrix, and the columns of a batch, that a thread takes: as many as its registers hold.
struct Tile {
    int rows, columns;
};
constexpr Tile tile_for(Target target, bool batch) {
    if (target == Target::cuda) return batch ? Tile{4, 4} : Tile{2, 1};
    return batch ? Tile{2, target == Target::avx512 ? 4 : 2} : Tile{4, 1};
}

// The numbers of all sites, one after another. A strip is 16 real parts and then 16 imaginary parts.
struct CoarseView {
    float* base = nullptr;
    std::int64_t column_stride = 0; // in floats

    QS_FN explicit operator bool() const { return base != nullptr; }
    QS_FN float* strip(int column, std::int64_t n) const {
        return base + column * column_stride + n * 2 * strip_length;
    }
    QS_FN float* real(int column, std::int64_t i) const { return strip(column, i >> 4) + (i & 15); }
    QS_FN Complex<float> get(int column, std::int64_t i) const {
        return {real(column, i)[0], real(column, i)[strip_length]};
    }
    QS_FN void set(int column, std::int64_t i, const Complex<float>& z) const {
        real(column, i)[0] = z.re;
        real(column, i)[strip_length] = z.im;
    }
};

// Dense matrices in 16-bit fixed point: words [matrix][strip][row][16], each a complex number, and a scale for each
// row.
struct MatricesView {
    unsigned* words;
    float* scales;
    int rows, strips;

    QS_FN unsigned* strip(int matrix, int n, int row) const {
        return words + ((std::int64_t(matrix) * strips + n) * rows + row) * strip_length;
    }
    QS_FN float& scale(int matrix, int row) const { return scales[std::int64_t(matrix) * rows + row]; }
};

// out = of_product M in + the terms, for each matrix M. A row of M meets the input of its own site or, with a table,
// that of one neighbour after another. The domain counts the threads and the tiles of the batch.
struct Multiply {
    MatricesView matrices;
    int rows, first_strip, strips; // the part of each matrix that is used
    CoarseView out, in;
    int columns;
    int in_strips;                   // of a site
    const int* neighbours = nullptr; // [site][8]
    int first_leg = 0;
    CoarseView ghosts = {}; // the neighbours from in_sites on
    int in_sites = 0, ghost_strips = 0;
    float of_product[2] = {1, 1}; // on each chirality
    struct {
        float coefficient;
        CoarseView field;
    } terms[3] = {};
};

// out = keep out + of_product M^dagger in.
struct MultiplyAdjoint {
    MatricesView matrices;
    int rows, first_strip, strips;
    CoarseView out, in;
    int columns;
    float keep, of_product;
};

// Rounds matrices to 16 bits. Either the columns of a field are their columns, and the domain's sites are all their
// rows; or the conjugate of a field of one column is one row of each, and the sites are the matrices.
struct PackMatrices {
    MatricesView matrices;
    CoarseView in;
    int only_row = -1;
};

// Gives each site the norm 1, or 0 if its norm is no more than `least`.
struct NormaliseSites {
    CoarseView field;
    int strips;
    float least;
};

// out = keep out + the sum over k < count of coefficient[k] times the field `step` columns on. The domain's sites are
// the strips.
struct CombineCoarse {
    CoarseView out, in;
    double keep;
    Coefficient coefficient;
    int count, step;
};

// Sums <a, b>, where b's columns repeat after b_columns.
struct DotCoarse {
    CoarseView a, b;
    int b_columns, strips;
    SumView sums;
};

// Adds z, or on the lower chirality its conjugate, to component first + k of column k.
struct AddDiagonal {
    CoarseView field;
    int components, first;
    Complex<float> z;
};

// One step of Gauss-Jordan inversion, on matrices whose columns are those of a field. The domain's sites are their
// rows.
struct Eliminate {
    CoarseView out, in;
    int components, pivot;
};

// Copies the listed sites, in the order [site][column][strip].
struct PackCoarseFaces {
    CoarseView out, in;
    const int* sites;
    int strips, ghost_strips;
};

// A place for a site of one parity in a block.
struct Slot {
    int site = -1;      // or none
    unsigned faces = 0; // bit 2 mu + side is set if that leg leaves the block
};

// Copies one parity of a field to or from the order of blocks, [block][chirality][parity][component][slot]. The
// domain's sites are the slots of all blocks.
struct Gather {
    CoarseView blocked;
    const Slot* slots;
    int slots_per_block;
    int parity, parities; // in `blocked`
    bool scatter;         // back to the field
    int leg;              // unless it is -1, only what came along this leg from another block is kept
    float lower_sign;     // -1 applies gamma5
    View fine = {};       // in half precision; or else
    CoarseView coarse = {};
    int components = 12;
};

} // namespace qslash
