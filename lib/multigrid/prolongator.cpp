#include "multigrid/prolongator.hpp"

namespace qslash {
namespace {

// Enough for either parity of the largest block, and for whole strips.
int count_slots(const Box& box, const Box& coarse) {
    int largest = 1;
    for (int mu = 0; mu < 4; ++mu) largest *= (box.extent[mu] + coarse.extent[mu] - 1) / coarse.extent[mu];
    return (largest + 15) / 16 * 8;
}

std::vector<Slot> make_slots(const Box& box, const Box& coarse, int per_block) {
    std::vector<int> used(4 * coarse.sites());
    std::vector<Slot> slots(used.size() * per_block);
    for (int n = 0; n < box.size(); ++n) {
        const Extents x = box.coordinates(n);
        Extents block{};
        unsigned faces = 0;
        for (int mu = 0; mu < 4; ++mu) {
            const auto block_at = [&](int step) { // -1 below the box
                return (x[mu] + step + box.extent[mu]) * coarse.extent[mu] / box.extent[mu] - coarse.extent[mu];
            };
            block[mu] = block_at(0);
            faces |= (unsigned(block_at(1) != block[mu]) | unsigned(block_at(-1) != block[mu]) << 1) << 2 * mu;
        }
        const int list = (2 * box.parity(x) + coarse.parity(block)) * coarse.sites() + coarse.number(block) / 2;
        slots[std::size_t(list) * per_block + used[list]++] = {n / 2, faces};
    }
    return slots;
}

void aim(Gather& kernel, const Field& field, Sites, int parity) { kernel.fine = field.view(parity); }
void aim(Gather& kernel, const CoarseField& field, Sites sites, int parity) {
    kernel.coarse = (sites == Sites::all ? field.part(Sites(parity)) : field).view();
}

// One column is limited by memory traffic, whatever the shape, and both parities occur only in the set-up.
template <class Workspace>
bool pays_to_tune(const Workspace& work) {
    return work.sites != Sites::all && work.blocked.columns() > 1;
}

} // namespace

template <class Vector>
Prolongator<Vector>::Prolongator(const Box& box, int components, const CoarseLattice& coarse_lattice)
    : coarse(coarse_lattice), components_(components), slots_per_block_(count_slots(box, coarse.box)),
      slots_(coarse.fine.backend, make_slots(box, coarse.box, slots_per_block_)),
      rows_(coarse.fine, 4 * coarse.box.sites(), coarse.components / 2, components * slots_per_block_) {}

template <class Vector>
typename Prolongator<Vector>::Workspace Prolongator<Vector>::workspace(Sites sites, int columns) const {
    const int length = int(parities(sites).size()) * components_ / 2 * slots_per_block_;
    return {sites, {coarse.fine, 4 * coarse.box.sites(), length, columns}};
}

template <class Vector>
void Prolongator<Vector>::gather(const Vector& field, const Workspace& work, bool scatter, int leg) const {
    const int count = int(slots_.size()) / 2;
    const bool both = work.sites == Sites::all;
    for (const int parity : parities(work.sites)) {
        Gather kernel{.blocked = work.blocked.view(),
                      .slots = slots_.data() + parity * count,
                      .slots_per_block = slots_per_block_,
                      .parity = both ? parity : 0,
                      .parities = both ? 2 : 1,
                      .scatter = scatter,
                      .leg = leg,
                      .lower_sign = work.gamma5 ? -1.0F : 1.0F,
                      .components = components_};
        aim(kernel, field, work.sites, parity);
        const double bytes = (kernel.fine ? 12.0 : 16.0) * count * components_ * field.columns();
        const std::string_view names[2][2] = {{"gather coarse blocks", "scatter coarse blocks"},
                                              {"gather blocks", "scatter blocks"}};
        coarse.fine.backend.launch(kernel, {.sites = count, .columns = field.columns()},
                                   {names[bool(kernel.fine)][scatter], bytes});
    }
}

template <class Vector>
void Prolongator<Vector>::restrict(const CoarseField& out, const Vector& in, const Workspace& work, int leg) const {
    gather(in, work, false, leg);
    Multiply kernel = rows_.product(out, work.blocked);
    kernel.first_strip = first_strip(work.sites);
    rows_.run(kernel, std::is_same_v<Vector, Field> ? "restrict" : "restrict coarse", pays_to_tune(work));
}

template <class Vector>
void Prolongator<Vector>::prolong(const Vector& out, const CoarseField& in, const Workspace& work) const {
    rows_.run(MultiplyAdjoint{rows_.view(), rows_.view().rows, first_strip(work.sites), work.blocked.strips(),
                              work.blocked.view(), in.view(), in.columns(), 0, 1},
              std::is_same_v<Vector, Field> ? "prolong" : "prolong coarse", pays_to_tune(work));
    gather(out, work, true, -1);
}

// Gram-Schmidt, twice. The first pass leaves only rounding errors of a dependent vector, and the second removes those.
template <class Vector>
void Prolongator<Vector>::set_vector(int k, const Vector& vector) const {
    const Workspace work = workspace(Sites::all, 1);
    const CoarseField &v = work.blocked, along(coarse, Sites::all, 1);
    if (k == 0) rows_.clear();
    gather(vector, work, false, -1);
    for (const float least : {1e-18F, 0.1F}) {
        Multiply overlaps = rows_.product(along, v);
        overlaps.rows = (k + 7) / 8 * 8;
        if (k > 0) {
            rows_.run(overlaps, "orthogonalise blocks");
            rows_.run(MultiplyAdjoint{rows_.view(), overlaps.rows, 0, v.strips(), v.view(), along.view(), 1, 1, -1},
                      "orthogonalise blocks");
        }
        coarse.fine.backend.launch(NormaliseSites{v.view(), v.strips(), least}, {.sites = v.sites()},
                                   {"normalise blocks", 2 * v.bytes()});
    }
    rows_.set_row(k, v);
}

template class Prolongator<Field>;
template class Prolongator<CoarseField>;

} // namespace qslash
