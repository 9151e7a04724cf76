#include "dirac.hpp"

#include <fmt/core.h>

namespace test {

std::vector<qslash_matrix> every_matrix(const qslash_action& action) {
    std::vector<qslash_matrix> matrices;
    for (const qslash_variant variant : {QSLASH_PLAIN, QSLASH_ADJOINT, QSLASH_NORMAL}) {
        matrices.push_back(matrix_of(QSLASH_FULL, QSLASH_EVEN, variant));
        for (const qslash_sites parity : {QSLASH_EVEN, QSLASH_ODD})
            for (const qslash_form form : {QSLASH_SCHUR_ASYMMETRIC, QSLASH_SCHUR_SYMMETRIC, QSLASH_HOP})
                matrices.push_back(matrix_of(form, parity, variant));
        matrices.push_back({QSLASH_SCHUR_ASYMMETRIC, QSLASH_EVEN, variant, 0, 0.4});
        if (is_staggered(action)) continue;
        matrices.push_back({QSLASH_SCHUR_ASYMMETRIC, QSLASH_ODD, variant, 0.3, 0});
        matrices.push_back({QSLASH_SCHUR_ASYMMETRIC, QSLASH_EVEN, variant, -0.3, 0.2});
    }
    return matrices;
}

std::string describe(const qslash_matrix& matrix) {
    constexpr std::array forms{"D", "S_a", "S_s", "H"};
    constexpr std::array sites{"even", "odd", "all"};
    constexpr std::array variants{"plain", "adjoint", "normal"};
    return fmt::format("{} {} on {} sites, twisted shift {}, real shift {}", variants[matrix.variant],
                       forms[matrix.form], sites[output_sites(matrix)], matrix.twisted_shift, matrix.real_shift);
}

std::string describe(qslash_precision precision) {
    constexpr std::array names{"automatic", "half", "single", "double"};
    return fmt::format("{} precision", names[precision]);
}

Extents small_extents() { return {4, 4, rank_count() > 2 ? 8 : 4, 8}; }

Dirac::Dirac(const Lattice& lattice, const qslash_action& action) : lattice_(&lattice), shape_{lattice.extents()} {
    REQUIRE_OK(qslash_operator_create(lattice.gauge(), &action, handle_.out()));
    shape_.components = info().components;
    shape_.slices = info().slices;
}

qslash_operator_info Dirac::info() const {
    qslash_operator_info info{};
    REQUIRE_OK(qslash_operator_get_info(handle_, &info));
    return info;
}

Array Dirac::scatter(const Array& global, qslash_sites sites) const {
    return lattice_->scatter(global, shape_.components, sites);
}

Array Dirac::gather(const Array& local, qslash_sites sites) const {
    return lattice_->gather(local, shape_.components, sites);
}

Array Dirac::blank(qslash_sites sites, int columns) const {
    const std::size_t site_count = lattice_->info().local_volume / (sites == QSLASH_ALL_SITES ? 1 : 2);
    Array result(site_count * shape_.components * shape_.slices * columns, NAN);
    return result;
}

FieldHandle Dirac::field(qslash_sites sites, int columns, qslash_precision precision) const {
    FieldHandle field;
    REQUIRE_OK(qslash_field_create(handle_, sites, columns, precision, field.out()));
    return field;
}

FieldHandle Dirac::load(const Array& global, qslash_sites sites, qslash_precision precision) const {
    FieldHandle loaded = field(sites, column_count(shape_, global), precision);
    REQUIRE_OK(qslash_field_load(loaded, reals(scatter(global, sites))));
    return loaded;
}

Array Dirac::store(qslash_field field, qslash_sites sites, int columns) const {
    Array local = blank(sites, columns);
    REQUIRE_OK(qslash_field_store(field, reals(local)));
    return gather(local, sites);
}

Array Dirac::apply(const qslash_matrix& matrix, const Array& in) const {
    const int columns = column_count(shape_, in);
    Array out = blank(output_sites(matrix), columns);
    REQUIRE_OK(qslash_apply(handle_, matrix, reals(out), reals(scatter(in, input_sites(matrix))), columns));
    return gather(out, output_sites(matrix));
}

Array Dirac::apply(const qslash_matrix& matrix, const Array& in, qslash_precision precision) const {
    const int columns = column_count(shape_, in);
    const FieldHandle source = load(in, input_sites(matrix), precision);
    const FieldHandle result = field(output_sites(matrix), columns, precision);
    REQUIRE_OK(qslash_field_formula(result, 99)); // the old contents must not matter
    REQUIRE_OK(qslash_apply_field(handle_, matrix, result, source));
    return store(result, output_sites(matrix), columns);
}

qslash_status Dirac::try_to_apply() const {
    Array out = blank(QSLASH_ALL_SITES, 1);
    return qslash_apply(handle_, full, reals(out), reals(Array(out.size(), 1.0)), 1);
}

FatLinks Dirac::fat_links() const {
    Array fat(lattice_->info().local_volume * link_entries), lng(fat.size());
    REQUIRE_OK(qslash_operator_get_fat_links(handle_, reals(fat), reals(lng)));
    return {{shape_.extents, lattice_->gather(fat, link_entries)},
            {shape_.extents, lattice_->gather(lng, link_entries)}};
}

Links load_formula_links(const Lattice& lattice, std::uint64_t seed) {
    Links u = formula_links(lattice.extents(), seed);
    lattice.load_links(u.array);
    return u;
}

double rounding_error(const qslash_matrix& matrix, qslash_precision precision) {
    // Half precision is 16-bit fixed point, with a step of 3e-5 of the largest number on a site.
    const double per_pass = precision == QSLASH_HALF ? 1e-4 : precision == QSLASH_SINGLE ? 4e-7 : 2.5e-14;
    const bool schur = matrix.form == QSLASH_SCHUR_ASYMMETRIC || matrix.form == QSLASH_SCHUR_SYMMETRIC;
    return per_pass * (schur ? 2 : 1) * (matrix.variant == QSLASH_NORMAL ? 2 : 1);
}

void expect_agreement(const Dirac& dirac, const Reference& reference, const std::vector<qslash_matrix>& matrices,
                      int columns) {
    ASSERT_EQ(dirac.shape().components, reference.shape().components);
    ASSERT_EQ(dirac.shape().slices, reference.shape().slices);
    const Array in = formula_field(reference.shape(), 2, columns);
    for (const qslash_matrix& matrix : matrices) {
        const Array expected = reference.apply(matrix, in);
        EXPECT_LE(distance(dirac.apply(matrix, in), expected), rounding_error(matrix, QSLASH_DOUBLE))
            << describe(matrix) << ", host arrays";
        for (const qslash_precision precision : precisions)
            EXPECT_LE(distance(dirac.apply(matrix, in, precision), expected), rounding_error(matrix, precision))
                << describe(matrix) << ", " << describe(precision);
    }
}

} // namespace test
