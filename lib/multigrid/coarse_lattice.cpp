#include "multigrid/coarse_lattice.hpp"

#include <utility>

namespace qslash {

int Box::parity(const Extents& x) const {
    int sum = 0;
    for (int mu = 0; mu < 4; ++mu) sum += position[mu] * extent[mu] + x[mu];
    return sum % 2;
}

CoarseLattice::CoarseLattice(Lattice& fine_lattice, const Extents& local, int component_count)
    : fine(fine_lattice), box{local, fine.grid.position}, components(component_count),
      hop_name("coarse hop " + to_string(local)) {
    std::array<std::vector<int>, 2> neighbours, sent;
    neighbours.fill(std::vector<int>(8 * box.sites()));
    for (int leg = 0; leg < 8; ++leg) {
        const int mu = leg / 2, step = leg % 2 == 0 ? 1 : -1, first_ghost = int(sent[0].size());
        const bool partitioned = fine.geometry.partitioned[mu];
        Box face = box;
        face.extent[mu] = 1;
        if (partitioned) {
            faces_.push_back({mu, step, std::size_t(first_ghost), std::size_t(face.sites())});
            for (auto& list : sent) list.resize(first_ghost + face.sites());
        }
        for (int n = 0; n < box.size(); ++n) {
            const Extents x = box.coordinates(n);
            Extents there = x, in_face = x;
            there[mu] = (x[mu] + step + local[mu]) % local[mu];
            in_face[mu] = 0;
            int& neighbour = neighbours[box.parity(x)][8 * (n / 2) + leg];
            neighbour = box.number(there) / 2;
            if (!partitioned || there[mu] == x[mu] + step) continue;
            const int ghost = first_ghost + face.number(in_face) / 2;
            sent[box.parity(there)][ghost] = std::exchange(neighbour, box.sites() + ghost);
        }
    }
    for (const int parity : {0, 1})
        tables_.push_back({{fine.backend, neighbours[parity]}, {fine.backend, sent[parity]}});
}

CoarseView CoarseLattice::exchange(const CoarseView& field, int parity, int columns) const {
    if (faces_.empty()) return {};
    const Array<int>& sent = tables_[parity].sent;
    const std::size_t site_bytes = sizeof(Complex<float>) * components * columns;
    fine.exchange.reserve(sent.size() * site_bytes);
    const auto view = [&](char* buffer) { return CoarseView{reinterpret_cast<float*>(buffer), 2 * components}; };
    const int strips = components / strip_length;
    fine.backend.launch(PackCoarseFaces{view(fine.exchange.send()), field, sent.data(), strips, strips * columns},
                        {.sites = int(sent.size()), .columns = columns},
                        {"pack coarse faces", 2.0 * double(sent.size() * site_bytes)});
    std::vector<Face> faces = faces_;
    for (Face& face : faces) face.offset *= site_bytes, face.bytes *= site_bytes;
    fine.exchange.begin(std::move(faces));
    fine.exchange.end();
    return view(fine.exchange.ghosts());
}

} // namespace qslash
