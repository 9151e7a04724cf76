// A lattice spread over ranks, with the back end that works on it. Everything else refers to one.
#pragma once

#include "backend/tuner.hpp"
#include "comm/exchange.hpp"
#include "field/host_layout.hpp"

#include <algorithm>

namespace qslash {

enum class Verbosity { silent, verbose, debug };

struct LatticeOptions {
    Extents lattice{}, grid{};
    std::array<bool, 4> self_exchange{};
    std::optional<bool> gpu; // or choose
    std::optional<Target> simd;
    std::optional<Transport> transport;
    int device = -1;
    Verbosity verbosity = Verbosity::silent;
    bool tune = true, profile = false;
    std::filesystem::path tune_cache;
};

// The sites of one parity that lie within some depth of a partitioned edge.
struct Surface {
    // The ghost zone [mu][0] holds the layers beyond the upper edge, and [mu][1] those below the lower edge.
    int offset[4][2];
    int ghost_sites;
    Array<int> sent;     // for each ghost site, the site that fills it on the neighbour
    Array<int> boundary; // each site of the surface once
};

// The numbers that tell one kernel, or one table for it, from the others of a lattice.
using KernelKey = std::array<int, 10>;

struct TunedKernel {
    std::string name;
    Shape shape;
};

class Lattice {
public:
    Lattice(const Communicator& communicator, const LatticeOptions& options);

    bool has_halos() const { return std::ranges::contains(geometry.partitioned, true); }
    const Surface& surface(int parity, int depth);
    // Launches can be recorded and replayed if none needs the host.
    bool can_record() const {
        return comm.size() == 1 && (!has_halos() || exchange.is_local()) && !backend.profile &&
               verbosity < Verbosity::debug;
    }

    // Whether a callback of the host's returns non-zero on any rank. A layout that it sets lasts only until it returns,
    // since the call that it interrupts has arrays still to write.
    template <class F>
    bool call_host(const F& callback) {
        const HostLayout interrupted = host;
        const bool stop = callback() != 0;
        host = interrupted;
        return comm.any(stop);
    }

    template <class... Args>
    void log(Verbosity level, fmt::format_string<Args...> format, Args&&... args) const {
        if (verbosity >= level && comm.rank() == 0)
            fmt::print(stderr, "qslash: {}\n", fmt::format(format, std::forward<Args>(args)...));
    }

    const Communicator& comm;
    const ProcessGrid grid;
    const Geometry geometry;
    const Verbosity verbosity;
    HostLayout host = preset_layout(QSLASH_HOST_DEFAULT);

private:
    std::unique_ptr<Backend> owned_backend_;
    std::map<std::pair<int, int>, Surface> surfaces_;

public:
    Backend& backend;
    Exchange exchange;
    Tuner tuner;
    // What the stencil keeps between launches.
    std::map<KernelKey, TunedKernel> stencils;
    std::map<KernelKey, std::shared_ptr<const void>> step_tables;
};

} // namespace qslash
