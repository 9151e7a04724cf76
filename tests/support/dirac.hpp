// The library's operator on global arrays, and its comparison with the reference.
#pragma once

#include "actions.hpp"
#include "lattice.hpp"
#include "reference/operator.hpp"

namespace test {

inline constexpr std::array precisions{QSLASH_HALF, QSLASH_SINGLE, QSLASH_DOUBLE};

constexpr qslash_matrix matrix_of(qslash_form form, qslash_sites parity = QSLASH_EVEN,
                                  qslash_variant variant = QSLASH_PLAIN) {
    return {form, parity, variant, 0, 0};
}

inline constexpr qslash_matrix full = matrix_of(QSLASH_FULL);

// Every form, parity and variant, and the Hasenbusch shifts that the action allows.
std::vector<qslash_matrix> every_matrix(const qslash_action& action);
// A few of them that between them run both parities, both signs of the hop and the inverse site term.
inline const std::vector<qslash_matrix> main_matrices{full,
                                                      matrix_of(QSLASH_SCHUR_SYMMETRIC, QSLASH_ODD, QSLASH_NORMAL)};

std::string describe(const qslash_matrix& matrix);
std::string describe(qslash_precision precision);

// The smallest lattice on which every action works on all the ranks.
Extents small_extents();

class Dirac {
public:
    Dirac(const Lattice& lattice, const qslash_action& action);

    operator qslash_operator() const { return handle_; }
    const Lattice& lattice() const { return *lattice_; }
    const Shape& shape() const { return shape_; }
    qslash_operator_info info() const;

    Array scatter(const Array& global, qslash_sites sites) const;
    Array gather(const Array& local, qslash_sites sites) const;
    FieldHandle field(qslash_sites sites, int columns, qslash_precision precision = QSLASH_DOUBLE) const;
    FieldHandle load(const Array& global, qslash_sites sites, qslash_precision precision = QSLASH_DOUBLE) const;
    Array store(qslash_field field, qslash_sites sites, int columns) const;

    // Through host arrays.
    Array apply(const qslash_matrix& matrix, const Array& in) const;
    // Through resident fields.
    Array apply(const qslash_matrix& matrix, const Array& in, qslash_precision precision) const;
    // The status of applying D, for operators that should refuse.
    qslash_status try_to_apply() const;
    FatLinks fat_links() const;

private:
    // Room for a result, full of NaN so that any entry left unwritten shows.
    Array blank(qslash_sites sites, int columns) const;

    const Lattice* lattice_;
    OperatorHandle handle_;
    Shape shape_;
};

// Loads the formula field of a seed, as the reference makes it.
Links load_formula_links(const Lattice& lattice, std::uint64_t seed = 1);

// The relative error that rounding explains.
double rounding_error(const qslash_matrix& matrix, qslash_precision precision);

// Compares each matrix with the reference's, on host arrays and on resident fields of every precision.
void expect_agreement(const Dirac& dirac, const Reference& reference,
                      const std::vector<qslash_matrix>& matrices = main_matrices, int columns = 1);

} // namespace test
