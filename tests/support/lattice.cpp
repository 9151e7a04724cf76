#include "lattice.hpp"

#include <limits>

namespace test {
namespace {

qslash_context_options options_on_thickest_grid(const Backend& backend, const Extents& extents, MPI_Comm comm) {
    int ranks = 0;
    MPI_Comm_size(comm, &ranks);
    qslash_context_options options = context_options(backend, extents);
    std::ranges::copy(thickest_grid(extents, ranks), options.grid);
    return options;
}

} // namespace

Lattice::Lattice(const qslash_context_options& options, MPI_Comm comm) : comm_(comm) {
    REQUIRE_OK(qslash_context_create(comm, &options, context_.out()));
    REQUIRE_OK(qslash_context_get_info(context_, &info_));
    REQUIRE_OK(qslash_gauge_create(context_, gauge_.out()));
    std::ranges::copy(options.lattice, extents_.begin());
}

Lattice::Lattice(const Backend& backend, const Extents& extents, MPI_Comm comm)
    : Lattice(options_on_thickest_grid(backend, extents, comm), comm) {}

// The global index of each site of a local array, in that array's order.
std::vector<std::size_t> Lattice::global_sites(qslash_sites sites) const {
    const Extents local{info_.local[0], info_.local[1], info_.local[2], info_.local[3]};
    std::vector<std::size_t> indices;
    for (std::size_t site = 0; site < volume(local); ++site) {
        Coordinates x = coordinates_of(local, site);
        for (int mu = 0; mu < 4; ++mu) x[mu] += info_.origin[mu];
        if (sites == QSLASH_ALL_SITES || parity_of(x) == static_cast<int>(sites))
            indices.push_back(site_at(extents_, x));
    }
    return indices;
}

Array Lattice::scatter(const Array& global, int entries, qslash_sites sites) const {
    const std::vector<std::size_t> indices = global_sites(sites);
    Array local;
    for (std::size_t block = 0; block < global.size(); block += volume(extents_) * entries)
        for (const std::size_t site : indices)
            std::copy_n(&global[block + site * entries], entries, std::back_inserter(local));
    return local;
}

Array Lattice::gather(const Array& local, int entries, qslash_sites sites) const {
    const std::vector<std::size_t> indices = global_sites(sites);
    Array global(local.size() / indices.size() * volume(extents_));
    const Complex* next = local.data();
    for (std::size_t block = 0; block < global.size(); block += volume(extents_) * entries)
        for (const std::size_t site : indices) {
            std::copy_n(next, entries, &global[block + site * entries]);
            next += entries;
        }
    // Each entry is zero on all ranks but one, so the sum is exact.
    MPI_Allreduce(MPI_IN_PLACE, global.data(), static_cast<int>(2 * global.size()), MPI_DOUBLE, MPI_SUM, comm_);
    return global;
}

void Lattice::load_links(const Array& global) const {
    REQUIRE_OK(qslash_gauge_load(gauge_, reals(scatter(global, link_entries))));
}

Array Lattice::links() const {
    Array local(info_.local_volume * link_entries);
    REQUIRE_OK(qslash_gauge_store(gauge_, reals(local)));
    return gather(local, link_entries);
}

std::vector<Extents> possible_grids(const Extents& extents, int ranks) {
    std::vector<Extents> grids;
    const Extents choices{ranks, ranks, ranks, ranks};
    for (std::size_t choice = 0; choice < volume(choices); ++choice) {
        Extents grid = coordinates_of(choices, choice);
        bool even = true;
        for (int mu = 0; mu < 4; ++mu) {
            ++grid[mu];
            even = even && extents[mu] % (2 * grid[mu]) == 0;
        }
        if (even && volume(grid) == static_cast<std::size_t>(ranks)) grids.push_back(grid);
    }
    return grids;
}

Extents thickest_grid(const Extents& extents, int ranks) {
    const auto thickness = [&](const Extents& grid) {
        int thinnest = std::numeric_limits<int>::max();
        for (int mu = 0; mu < 4; ++mu)
            if (grid[mu] > 1) thinnest = std::min(thinnest, extents[mu] / grid[mu]);
        return thinnest;
    };
    std::vector<Extents> grids = possible_grids(extents, ranks);
    if (grids.empty()) throw std::runtime_error("the lattice does not fit " + std::to_string(ranks) + " ranks");
    std::ranges::reverse(grids); // of equals, take the one that splits t
    return *std::ranges::max_element(grids, {}, thickness);
}

} // namespace test
