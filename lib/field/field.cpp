#include "field/field.hpp"

#include "comm/sums.hpp"
#include "field/field_kernels.hpp"

#include <cstring>
#include <numbers>

namespace qslash {
namespace {

// Hosts keep the two chiralities of a site's clover term together, in one array.
bool is_clover(const Layout& layout) { return layout.components == 18; }

// Whether a field has only every other site of the memory that it takes up in the host's array.
bool has_gaps(const HostLayout& host, const Layout& layout) {
    return layout.sites != Sites::all && host.fermions.full_size != 0 && host.fermions.order == QSLASH_LEXICOGRAPHIC;
}

constexpr double r = std::numbers::sqrt2 / 2;
constexpr double from_degrand_rossi[3][4][4] = {{},
                                                {{0, r, 0, r}, {-r, 0, -r, 0}, {0, r, 0, -r}, {-r, 0, r, 0}},
                                                {{0, 0, 0, -1}, {0, 0, 1, 0}, {0, 1, 0, 0}, {-1, 0, 0, 0}}};

// Between part of a field and one of its host_pieces.
void transfer(const Field& part, void* flat, double* not_finite) {
    const Layout& layout = part.layout();
    const Geometry& geometry = part.lattice().geometry;
    const HostLayout& host = part.lattice().host;
    const int n = layout.components;
    const bool all_sites = layout.sites == Sites::all || has_gaps(host, layout);
    const bool spin_fastest = host.fermions.spin_fastest != 0;
    Transfer kernel{.field = {},
                    .geometry = geometry,
                    .parity = 0,
                    .sites = host_sites(geometry, host, host.fermions.order),
                    .flat = flat,
                    .single = host.precision == QSLASH_SINGLE,
                    .slice_stride = is_clover(layout) ? n : std::int64_t(all_sites ? 2 : 1) * geometry.sites * n,
                    .site_stride = is_clover(layout) ? 2 * n : n,
                    .spin_stride = spin_fastest ? 1 : 3,
                    .colour_stride = spin_fastest ? 4 : 1,
                    .rotate = host.fermions.basis != QSLASH_DEGRAND_ROSSI,
                    .basis = {},
                    .not_finite = not_finite};
    std::memcpy(kernel.basis, from_degrand_rossi[host.fermions.basis], sizeof kernel.basis);
    if (!all_sites) kernel.sites.split = true, kernel.sites.first[0] = kernel.sites.first[1] = 0;
    const double host_bytes = 2.0 * double(real_bytes(host)) * n * layout.slices * geometry.sites;
    for (const int parity : parities(layout.sites)) {
        kernel.field = {part.view(parity), layout.precision, n};
        kernel.parity = parity;
        part.lattice().backend.launch(kernel, part.domain(), {"convert host layout", part.bytes() + host_bytes});
    }
}

// The part of a field that lies in the k-th of so many host_pieces.
Field part_in_piece(const Field& field, std::size_t k, std::size_t pieces) {
    const int per_column = int(pieces) / field.columns();
    const Field column = field.columns(int(k) / per_column, 1);
    return per_column == 1 ? column : column.slice(int(k) % per_column);
}

} // namespace

HostPieces host_pieces(const Lattice& lattice, const Layout& layout, const void* host, int first) {
    const qslash_fermion_layout& fermions = lattice.host.fermions;
    const bool separate = fermions.separate != 0 && !is_clover(layout);
    const std::size_t half = 2 * real_bytes(lattice.host) * layout.components * lattice.geometry.sites;
    const std::size_t used = layout.sites == Sites::all || has_gaps(lattice.host, layout) ? 2 * half : half;
    const std::size_t room = fermions.full_size != 0 ? 2 * half : used;
    const bool second_half = used < room && (layout.sites == Sites::odd) == (fermions.order == QSLASH_EVEN_ODD);
    const int together = separate || used < room ? 1 : layout.slices; // slices in a piece

    HostPieces pieces;
    bool null = false;
    for (std::int64_t k = 0; k < std::int64_t(layout.columns) * layout.slices; k += together) {
        const std::size_t slice = std::size_t(first) * layout.slices + k;
        char* start =
            separate ? separate_array(host, slice) : static_cast<char*>(const_cast<void*>(host)) + slice * room;
        null = null || start == nullptr;
        pieces.emplace_back(start + (second_half ? half : 0), together * used);
    }
    require(!separate || !lattice.comm.any(null), "a pointer in an array of separate fermion fields is NULL");
    return pieces;
}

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

void Field::zero() const {
    const std::size_t bytes = parities(layout_.sites).size() * parity_stride_;
    for (int column = 0; column < columns(); ++column) lattice_->backend.zero(base_ + column * column_stride_, bytes);
}

void Field::load(const void* host, int first) const {
    Backend& backend = lattice_->backend;
    const Array<double> not_finite(backend, 1);
    const auto pieces = host_pieces(*lattice_, layout_, host, first);
    for (std::size_t k = 0; k < pieces.size(); ++k)
        backend.read_host(pieces[k].data(), pieces[k].size(), [&](void* flat) {
            transfer(part_in_piece(*this, k, pieces.size()), flat, not_finite.data());
        });
    require(read_maxima(backend, not_finite)[0] == 0, "the input field holds NaN or infinity");
}

void Field::store(void* host, int first) const {
    Backend& backend = lattice_->backend;
    const auto pieces = host_pieces(*lattice_, layout_, host, first);
    // Small pieces that adjoin go together, or the link to a GPU would stand still between them.
    const std::size_t size = pieces[0].size();
    const bool adjoin = lattice_->host.fermions.separate == 0 &&
                        pieces.back().data() - pieces[0].data() == std::ptrdiff_t((pieces.size() - 1) * size);
    const std::size_t together = adjoin ? std::max<std::size_t>(1, (1 << 28) / size) : 1;
    for (std::size_t k = 0; k < pieces.size(); k += together) {
        const std::size_t count = std::min(together, pieces.size() - k);
        backend.write_host(pieces[k].data(), count * size, [&](void* flat) {
            if (has_gaps(lattice_->host, layout_) && flat != pieces[k].data())
                backend.upload(flat, pieces[k].data(), count * size);
            for (std::size_t i = 0; i < count; ++i)
                transfer(part_in_piece(*this, k + i, pieces.size()), static_cast<char*>(flat) + i * size, nullptr);
        });
    }
}

void Field::fill_formula(std::uint64_t seed) const {
    for (const int parity : parities(layout_.sites))
        lattice_->backend.launch(
            FillFormula{{view(parity), layout_.precision, layout_.components}, lattice_->geometry, parity, seed},
            domain(), {"formula field", bytes()});
}

} // namespace qslash
