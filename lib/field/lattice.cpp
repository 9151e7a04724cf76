#include "field/lattice.hpp"

namespace qslash {
namespace {

// Below this many local sites, starting CUDA costs more than the GPU saves.
constexpr std::int64_t least_gpu_volume = 4096;

Geometry make_geometry(const ProcessGrid& grid, const std::array<bool, 4>& self_exchange) {
    Geometry g{};
    for (int mu = 0; mu < 4; ++mu) {
        g.extent[mu] = grid.local[mu];
        g.stride[mu] = mu == 0 ? 1 : g.stride[mu - 1] * g.extent[mu - 1];
        g.origin[mu] = grid.origin[mu];
        g.global[mu] = grid.global[mu];
        g.partitioned[mu] = grid.ranks[mu] > 1 || self_exchange[mu];
    }
    g.row = g.extent[0] / 2;
    g.ly = g.extent[1];
    g.lz = g.extent[2];
    g.sites = int(volume(grid.local) / 2);
    return g;
}

std::unique_ptr<Backend> make_backend(const ProcessGrid& grid, const LatticeOptions& options) {
    const Communicator& comm = grid.comm;
    if (options.gpu.value_or(volume(grid.local) >= least_gpu_volume && !options.simd)) {
        try {
            std::unique_ptr<Backend> backend;
            comm.together([&] { backend = make_cuda_backend(comm, options.device); });
            return backend;
        } catch (const Error& error) {
            if (options.gpu || error.fault != Fault::device) throw;
        }
    }
    // Ranks exchange blocks of sites, so all need the same vector width.
    return make_cpu_backend(comm, options.simd.value_or(Target(int(-comm.max(-int(best_cpu_target()))))));
}

} // namespace

Lattice::Lattice(const Communicator& communicator, const LatticeOptions& options)
    : comm(communicator), grid(comm, options.lattice, options.grid),
      geometry(make_geometry(grid, options.self_exchange)), verbosity(options.verbosity),
      owned_backend_(make_backend(grid, options)), backend(*owned_backend_), exchange(backend, grid, options.transport),
      tuner(backend, options.tune, options.tune_cache, verbosity >= Verbosity::verbose && comm.rank() == 0) {
    if (options.profile) backend.profile.emplace();
    log(Verbosity::verbose, "lattice {} on a process grid of {}; {}", to_string(grid.global), to_string(grid.ranks),
        backend.name());
}

const Surface& Lattice::surface(int parity, int depth) {
    if (const auto found = surfaces_.find({parity, depth}); found != surfaces_.end()) return found->second;
    const Geometry& g = geometry;
    std::vector<int> sent;
    std::vector<bool> on_surface(g.sites);
    int offset[4][2] = {};
    for (int mu = 0; mu < 4; ++mu)
        for (int side = 0; side < 2 && g.partitioned[mu]; ++side) {
            offset[mu][side] = int(sent.size());
            for (int layer = 0; layer < depth; ++layer)
                for (int i = 0; i < 2 * g.face(mu); ++i) {
                    const int x_mu = side == 0 ? layer : g.extent[mu] - depth + layer;
                    const int site = i % g.stride[mu] + g.stride[mu] * (x_mu + g.extent[mu] * (i / g.stride[mu]));
                    if ((site + site / g.stride[1] + site / g.stride[2] + site / g.stride[3]) % 2 != parity) continue;
                    sent.push_back(site / 2);
                    on_surface[site / 2] = true;
                }
            sent.resize(padded(int(sent.size())), 0);
        }
    std::vector<int> boundary;
    for (int site = 0; site < g.sites; ++site)
        if (on_surface[site]) boundary.push_back(site);
    Surface result{{}, int(sent.size()), {backend, sent}, {backend, boundary}};
    std::copy_n(&offset[0][0], 8, &result.offset[0][0]);
    return surfaces_.emplace(std::pair(parity, depth), result).first->second;
}

} // namespace qslash
