#include "gauge/matrix_field.hpp"

#include "comm/sums.hpp"

namespace qslash {
namespace {

int site_count(const int (&extent)[4]) { return extent[0] * extent[1] * extent[2] * extent[3]; }
std::size_t flat_bytes(const CopyBox& box) { return sizeof(Matrix) * box.count * site_count(box.extent); }

} // namespace

MatrixField::MatrixField(Lattice& lattice, int halo_depth) : lattice_(&lattice) {
    MatrixView one{};
    for (int mu = 0; mu < 4; ++mu) {
        one.halo[mu] = lattice.geometry.partitioned[mu] ? halo_depth : 0;
        one.extent[mu] = lattice.geometry.extent[mu] + 2 * one.halo[mu];
    }
    one.parity_sites = padded(site_count(one.extent) / 2);
    one.block_bits = lattice.backend.is_gpu() ? 5 : 0;
    const std::size_t bytes = 2 * sizeof(Matrix) * one.parity_sites;
    memory_ = lattice.backend.allocate(4 * bytes);
    for (int mu = 0; mu < 4; ++mu) {
        one.data = reinterpret_cast<Complex64*>(memory_.get() + mu * bytes);
        view_.link[mu] = one;
    }
}

CopyBox MatrixField::local_box() const {
    const int* l = lattice_->geometry.extent;
    return {{view_, {}, lattice_->geometry}, 0, 4, {}, {l[0], l[1], l[2], l[3]}, nullptr, nullptr};
}

void MatrixField::copy(CopyBox box, void* flat, double* not_finite) const {
    box.flat = static_cast<double*>(flat);
    box.not_finite = not_finite;
    lattice_->backend.launch(box, {.sites = site_count(box.extent)}, {"copy links", 2.0 * double(flat_bytes(box))});
}

// Time slices travel one by one, so that a GPU needs little room for them.
void MatrixField::load(const double* host) const {
    Backend& backend = lattice_->backend;
    const Array<double> not_finite(backend, 1);
    CopyBox box = local_box();
    for (box.extent[3] = 1; box.corner[3] < lattice_->geometry.extent[3]; ++box.corner[3])
        backend.read_host(host + box.corner[3] * flat_bytes(box) / sizeof(double), flat_bytes(box),
                          [&](void* flat) { copy(box, flat, not_finite.data()); });
    require(read_maxima(backend, not_finite)[0] == 0, "the links hold NaN or infinity");
    exchange();
}

void MatrixField::store(double* host, const LinkPhases& phases) const {
    CopyBox box = local_box();
    box.links.phases = phases;
    for (box.extent[3] = 1; box.corner[3] < lattice_->geometry.extent[3]; ++box.corner[3])
        lattice_->backend.write_host(host + box.corner[3] * flat_bytes(box) / sizeof(double), flat_bytes(box),
                                     [&](void* flat) { copy(box, flat, nullptr); });
}

// Each direction's faces include the halos that are already filled, which carries the corners along.
void MatrixField::exchange(int first_mu, int count) const {
    if (!lattice_->has_halos()) return;
    Exchange& ranks = lattice_->exchange;
    const Array<double> unused(lattice_->backend, 1);
    CopyBox box = local_box();
    box.first_mu = first_mu;
    box.count = count;
    for (int mu = 0; mu < 4; ++mu) {
        const int depth = view_.link[0].halo[mu], length = box.extent[mu];
        if (depth == 0) continue;
        box.extent[mu] = depth;
        const std::size_t bytes = flat_bytes(box);
        const auto layers_from = [&](int x) {
            box.corner[mu] = x;
            return box;
        };
        ranks.reserve(2 * bytes);
        copy(layers_from(0), ranks.send(), nullptr);
        copy(layers_from(length - depth), ranks.send() + bytes, nullptr);
        ranks.begin({{mu, +1, 0, bytes}, {mu, -1, bytes, bytes}});
        ranks.end();
        copy(layers_from(length), ranks.ghosts(), unused.data());
        copy(layers_from(-depth), ranks.ghosts() + bytes, unused.data());
        box.extent[mu] = length + 2 * depth;
    }
}

} // namespace qslash
