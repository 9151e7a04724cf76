#include "comm/process_grid.hpp"

namespace qslash {
namespace {

constexpr int max_extent = 4096;
// Local site numbers, halos included, must fit in 32 bits.
constexpr std::int64_t max_local_volume = std::int64_t(1) << 28;

bool leaves_even_extent(int extent, int ranks) { return extent % (2 * ranks) == 0; }

// Halo sites per local site. Faces in x and y are scattered in memory, so they count for a little more. A local
// extent of 2 is a last resort, since it rules out asqtad and HISQ.
double halo_cost(const Extents& lattice, const Extents& ranks) {
    constexpr std::array<double, 4> weight = {1.5, 1.1, 1.01, 1};
    double cost = 0;
    for (int mu = 0; mu < 4; ++mu)
        if (ranks[mu] > 1) cost += weight[mu] * ranks[mu] / lattice[mu] + (lattice[mu] < 4 * ranks[mu] ? 10 : 0);
    return cost;
}

// The cheapest way to place `left` ranks in the directions from mu on.
std::optional<Extents> complete(const Extents& lattice, Extents ranks, int mu, int left) {
    if (mu == 4) return left == 1 ? std::optional(ranks) : std::nullopt;
    const int wanted = ranks[mu];
    std::optional<Extents> best;
    for (int n = 1; n <= std::min(left, lattice[mu] / 2); ++n) {
        if (left % n != 0 || !leaves_even_extent(lattice[mu], n) || (wanted != 0 && n != wanted)) continue;
        ranks[mu] = n;
        const auto grid = complete(lattice, ranks, mu + 1, left / n);
        if (grid && (!best || halo_cost(lattice, *grid) < halo_cost(lattice, *best))) best = grid;
    }
    return best;
}

} // namespace

ProcessGrid::ProcessGrid(const Communicator& communicator, const Extents& lattice, const Extents& wanted)
    : comm(communicator), global(lattice) {
    for (int mu = 0; mu < 4; ++mu) {
        const char name = direction_name[mu];
        require(global[mu] >= 2 && global[mu] <= max_extent, "the lattice extent in {} is {}; it must be from 2 to {}",
                name, global[mu], max_extent);
        require(global[mu] % 2 == 0, "the lattice extent in {} is {}, which is odd; extents must be even", name,
                global[mu]);
        require(wanted[mu] >= 0, "the process grid {} has a negative entry", to_string(wanted));
        require(wanted[mu] == 0 || global[mu] % wanted[mu] == 0,
                "the process grid {} does not divide the lattice {} in {}", to_string(wanted), to_string(global), name);
        require(wanted[mu] == 0 || leaves_even_extent(global[mu], wanted[mu]),
                "the process grid {} leaves an odd local extent in {} of the lattice {}", to_string(wanted), name,
                to_string(global));
    }
    require(volume(wanted) == 0 || volume(wanted) == comm.size(),
            "the process grid {} needs {} ranks, but there are {}", to_string(wanted), volume(wanted), comm.size());
    const auto grid = complete(global, wanted, 0, comm.size());
    require(grid.has_value(), "no process grid of {} ranks divides the lattice {} into even local extents", comm.size(),
            to_string(global));
    ranks = *grid;
    position = coordinates_of(comm.rank(), ranks);
    for (int mu = 0; mu < 4; ++mu) {
        local[mu] = global[mu] / ranks[mu];
        origin[mu] = position[mu] * local[mu];
    }
    require(volume(local) <= max_local_volume, "the local lattice {} has more than 2^28 sites; use more ranks",
            to_string(local));
}

int ProcessGrid::neighbour(int mu, int step) const {
    Extents there = position;
    there[mu] = (there[mu] + step + ranks[mu]) % ranks[mu];
    return int(site_at(there, ranks));
}

void ProcessGrid::pass(int mu, int step, const void* mine, void* theirs, std::size_t bytes) const {
    comm.receive(static_cast<char*>(theirs), bytes, neighbour(mu, -step), 0);
    comm.send(static_cast<const char*>(mine), bytes, neighbour(mu, step), 0);
    comm.wait();
    comm.forget_messages();
}

} // namespace qslash
