#include "field/field.hpp"

#include "comm/sums.hpp"
#include "field/field_kernels.hpp"

namespace qslash {
namespace {

void transfer(const Field& column, void* flat, double* not_finite) {
    const Layout& layout = column.layout();
    const Geometry& geometry = column.lattice().geometry;
    const int n = layout.components;
    const bool clover = n == 18; // hosts keep the two chiralities of a site together
    const std::int64_t slice_stride = clover ? n : column.host_size() / 2 / layout.slices;
    for (const int parity : parities(layout.sites))
        column.lattice().backend.launch(
            Transfer{{column.view(parity), layout.precision, n},
                     geometry,
                     parity,
                     layout.sites == Sites::all,
                     static_cast<Complex64*>(flat),
                     slice_stride,
                     clover ? 2 * n : n,
                     not_finite},
            column.domain(), {"convert host layout", column.bytes() + 16.0 * n * layout.slices * geometry.sites});
}

} // namespace

Field::Field(Lattice& lattice, const Layout& layout) : lattice_(&lattice), layout_(layout) {
    const int site_bytes = layout.slices * record_bytes(layout.precision, layout.components);
    block_stride_ = site_bytes * block_sites(lattice.backend.target, word_bytes(layout.precision));
    parity_stride_ = std::int64_t(site_bytes) * padded(lattice.geometry.sites);
    // A GPU numbers the chunks of a column's parity in 32 bits.
    if (lattice.backend.is_gpu() && parity_stride_ >= std::int64_t(complex_bytes(layout.precision)) << 32)
        fail(Fault::out_of_memory, "one field of {:.0f} GB is too large for one GPU; use more ranks",
             1e-9 * double(parity_stride_));
    column_stride_ = parity_stride_ * (layout.sites == Sites::all ? 2 : 1);
    memory_ = lattice.backend.allocate(span());
    base_ = memory_.get();
}

Field Field::columns(int first, int count) const {
    Field result = *this;
    result.base_ += first * column_stride_;
    result.layout_.columns = count;
    return result;
}

Field Field::part(Sites sites) const {
    Field result = *this;
    result.base_ = view(int(sites == Sites::odd)).base;
    result.layout_.sites = sites;
    return result;
}

Field Field::slice(int s) const {
    Field result = *this;
    result.base_ += s * (block_stride_ / layout_.slices);
    result.layout_.slices = 1;
    return result;
}

View Field::view(int parity) const {
    return {base_ + (layout_.sites == Sites::all ? parity * parity_stride_ : 0), columns() == 1 ? 0 : column_stride_,
            block_stride_};
}

double Field::bytes() const {
    if (!*this) return 0;
    return 1.0 * lattice_->geometry.sites * layout_.slices * columns() *
           record_bytes(layout_.precision, layout_.components);
}

std::size_t Field::host_size() const {
    return 2 * parities(layout_.sites).size() * lattice_->geometry.sites * layout_.slices * layout_.components;
}

void Field::zero() const {
    const std::size_t bytes = parities(layout_.sites).size() * parity_stride_;
    for (int column = 0; column < columns(); ++column) lattice_->backend.zero(base_ + column * column_stride_, bytes);
}

void Field::load(const double* host) const {
    Backend& backend = lattice_->backend;
    const Array<double> not_finite(backend, 1);
    for (int column = 0; column < columns(); ++column)
        backend.read_host(host + column * host_size(), host_size() * sizeof(double),
                          [&](void* flat) { transfer(columns(column, 1), flat, not_finite.data()); });
    require(read_maxima(backend, not_finite)[0] == 0, "the input field holds NaN or infinity");
}

void Field::store(double* host) const {
    for (int column = 0; column < columns(); ++column)
        lattice_->backend.write_host(host + column * host_size(), host_size() * sizeof(double),
                                     [&](void* flat) { transfer(columns(column, 1), flat, nullptr); });
}

void Field::fill_formula(std::uint64_t seed) const {
    for (const int parity : parities(layout_.sites))
        lattice_->backend.launch(
            FillFormula{{view(parity), layout_.precision, layout_.components}, lattice_->geometry, parity, seed},
            domain(), {"formula field", bytes()});
}

} // namespace qslash
