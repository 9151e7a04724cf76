#include "gauge/matrix_field.hpp"

#include "comm/sums.hpp"

namespace qslash {
namespace {

int site_count(const int (&extent)[4]) { return int(volume(std::to_array(extent))); }

} // namespace

MatrixField::MatrixField(Lattice& lattice, int halo_depth, int count) : lattice_(&lattice) {
    MatrixView one{};
    for (int mu = 0; mu < 4; ++mu) {
        one.halo[mu] = lattice.geometry.partitioned[mu] ? halo_depth : 0;
        one.extent[mu] = lattice.geometry.extent[mu] + 2 * one.halo[mu];
    }
    one.parity_sites = padded(site_count(one.extent) / 2);
    one.block_bits = lattice.backend.is_gpu() ? 5 : 0;
    const std::size_t bytes = 2 * sizeof(Matrix) * one.parity_sites;
    memory_ = lattice.backend.allocate(count * bytes);
    for (int mu = 0; mu < count; ++mu) {
        one.data = reinterpret_cast<Complex64*>(memory_.get() + mu * bytes);
        view_.link[mu] = one;
    }
}

// The array travels in pieces the size of a time slice, so that a GPU needs little room for it.
void MatrixField::transfer(const void* host, const HostLayout& layout, const LinkPhases& phases,
                           double* not_finite) const {
    Backend& backend = lattice_->backend;
    const Geometry& g = lattice_->geometry;
    const bool separate = layout.links.separate != 0;
    const int count = separate ? 1 : 4, piece_sites = 2 * g.face(3);
    const std::size_t used = 18 * count * real_bytes(layout), site_bytes = std::max(used, layout.links.site_bytes);
    const std::size_t bytes = (piece_sites - 1) * site_bytes + used;
    TransferLinks kernel{.links = {view_, phases, g},
                         .sites = host_sites(g, layout, layout.links.order),
                         .first_site = 0,
                         .directions = {},
                         .count = count,
                         .flat = nullptr,
                         .site_bytes = std::int64_t(site_bytes),
                         .single = layout.precision == QSLASH_SINGLE,
                         .transposed = layout.links.transposed != 0,
                         .not_finite = not_finite};
    for (int k = 0; k < 4; k += count) {
        char* array = separate ? separate_array(host, k) : static_cast<char*>(const_cast<void*>(host));
        require(!lattice_->comm.any(array == nullptr), "a pointer in an array of separate links is NULL");
        std::copy_n(layout.links.directions + k, count, kernel.directions);
        for (kernel.first_site = 0; kernel.first_site < 2 * g.sites; kernel.first_site += piece_sites) {
            char* piece = array + kernel.first_site * site_bytes;
            const auto convert = [&](void* flat) {
                // What lies between the links must come back unchanged.
                if (not_finite == nullptr && site_bytes > used && flat != piece) backend.upload(flat, piece, bytes);
                kernel.flat = static_cast<char*>(flat);
                backend.launch(kernel, {.sites = piece_sites},
                               {"convert host links", double(piece_sites * (used + count * sizeof(Matrix)))});
            };
            if (not_finite != nullptr)
                backend.read_host(piece, bytes, convert);
            else
                backend.write_host(piece, bytes, convert);
        }
    }
}

void MatrixField::load(const void* host, const HostLayout& layout, const LinkPhases& phases) const {
    const Array<double> not_finite(lattice_->backend, 1);
    transfer(host, layout, phases, not_finite.data());
    require(read_maxima(lattice_->backend, not_finite)[0] == 0, "the links hold NaN or infinity");
    exchange();
}

void MatrixField::store(void* host, const HostLayout& layout, const LinkPhases& phases) const {
    transfer(host, layout, phases, nullptr);
}

// Each direction's faces include the halos that are already filled, which carries the corners along.
void MatrixField::exchange(int first_mu, int count) const {
    if (!lattice_->has_halos()) return;
    Exchange& ranks = lattice_->exchange;
    const int* l = lattice_->geometry.extent;
    CopyBox box{view_, first_mu, count, {}, {l[0], l[1], l[2], l[3]}, nullptr, false};
    for (int mu = 0; mu < 4; ++mu) {
        const int depth = view_.link[0].halo[mu], length = box.extent[mu];
        if (depth == 0) continue;
        box.extent[mu] = depth;
        const std::size_t bytes = sizeof(Matrix) * count * site_count(box.extent);
        const auto copy_layers = [&](int from, char* flat, bool to_flat) {
            box.corner[mu] = from;
            box.flat = reinterpret_cast<Matrix*>(flat);
            box.to_flat = to_flat;
            lattice_->backend.launch(box, {.sites = site_count(box.extent)}, {"copy links", 2.0 * double(bytes)});
        };
        ranks.reserve(2 * bytes);
        copy_layers(0, ranks.send(), true);
        copy_layers(length - depth, ranks.send() + bytes, true);
        ranks.begin({{mu, +1, 0, bytes}, {mu, -1, bytes, bytes}});
        ranks.end();
        copy_layers(length, ranks.ghosts(), false);
        copy_layers(-depth, ranks.ghosts() + bytes, false);
        box.extent[mu] = length + 2 * depth;
    }
}

} // namespace qslash
