// A dense matrix for each of many sites, stored in 16 bits. New ones are zero.
#pragma once

#include "multigrid/coarse_field.hpp"

namespace qslash {

class Matrices {
public:
    // Rows come in eights, and columns in strips.
    Matrices(Lattice& lattice, int count, int rows, int columns);
    // Column k of each site's matrix is column k of the field.
    explicit Matrices(const CoarseField& columns);

    const MatricesView& view() const { return view_; }
    void clear() const { lattice_->backend.zero(scales_.data(), scales_.size() * sizeof(float)); }
    // One row of each matrix becomes the conjugate of that site of a field.
    void set_row(int row, const CoarseField& vector) const;

    // out = matrix in, as a kernel that the caller may add to before it runs.
    Multiply product(const CoarseField& out, const CoarseField& in) const;
    // Tuning pays only for the products that a cycle repeats.
    void run(const Multiply& kernel, std::string_view name, bool tune = false) const;
    void run(const MultiplyAdjoint& kernel, std::string_view name, bool tune = false) const;

private:
    // Each matrix has so many strips of work, and so many components of output.
    template <class Kernel>
    void launch(const Kernel& kernel, int items, int components, std::string_view name, bool tune) const;

    Lattice* lattice_;
    int count_;
    Array<unsigned> words_;
    Array<float> scales_;
    MatricesView view_;
};

// Replaces the square matrices whose columns are those of the field by their inverses.
void invert(const CoarseField& columns);

} // namespace qslash
