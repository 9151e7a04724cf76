#include "handles.hpp"

#include <cstdlib>

using namespace qslash;

namespace {

std::filesystem::path default_tune_cache() {
    const char *cache = std::getenv("XDG_CACHE_HOME"), *home = std::getenv("HOME");
    if (cache != nullptr && *cache != 0) return std::filesystem::path(cache) / "qslash";
    return home != nullptr ? std::filesystem::path(home) / ".cache" / "qslash" : "";
}

qslash_context_options default_options() {
    qslash_context_options o{};
    o.size = sizeof o;
    o.device = -1;
    std::ranges::fill(o.position, -1);
    o.tune = 1;
    return o;
}

// Without what each rank may choose for itself.
qslash_context_options shared_part(qslash_context_options o) {
    std::ranges::fill(o.position, -1);
    o.device = -1;
    o.verbosity = QSLASH_SILENT;
    o.tune_cache = nullptr;
    return o;
}

LatticeOptions translate(const qslash_context_options& o) {
    require(o.size == sizeof o, "the context's options were not set up by this version's qslash_context_options_init");
    require(unsigned(o.backend) <= QSLASH_BACKEND_GPU, "the backend, {}, is unknown", int(o.backend));
    require(unsigned(o.simd) <= QSLASH_SIMD_AVX512, "the simd choice, {}, is unknown", int(o.simd));
    require(unsigned(o.verbosity) <= QSLASH_DEBUG, "the verbosity, {}, is unknown", int(o.verbosity));
    require(unsigned(o.transport) <= QSLASH_TRANSPORT_DIRECT, "the transport, {}, is unknown", int(o.transport));
    LatticeOptions result;
    result.lattice = std::to_array(o.lattice);
    result.grid = std::to_array(o.grid);
    for (int mu = 0; mu < 4; ++mu) result.self_exchange[mu] = o.self_exchange[mu] != 0;
    if (o.backend != QSLASH_BACKEND_AUTO) result.gpu = o.backend == QSLASH_BACKEND_GPU;
    if (o.simd != QSLASH_SIMD_AUTO) result.simd = Target(o.simd - QSLASH_SIMD_PORTABLE);
    if (o.transport != QSLASH_TRANSPORT_AUTO) result.transport = Transport(o.transport - QSLASH_TRANSPORT_STAGED);
    result.device = o.device;
    result.verbosity = Verbosity(o.verbosity);
    result.tune = o.tune != 0;
    result.profile = o.profile != 0;
    result.tune_cache = o.tune_cache != nullptr ? o.tune_cache : default_tune_cache();
    return result;
}

// Inside the library ranks always fill the grid with x fastest, so a host's own map only renumbers them.
int place_in_grid(const Communicator& comm, const qslash_context_options& o) {
    if (!comm.any(std::ranges::count(o.position, -1) < 4)) return comm.rank();
    const Extents grid = std::to_array(o.grid), position = std::to_array(o.position);
    comm.together([&] {
        require(volume(grid) == comm.size(), "a position needs the whole process grid, of {} ranks, and not {}",
                comm.size(), to_string(grid));
        for (int mu = 0; mu < 4; ++mu)
            require(position[mu] >= 0 && position[mu] < grid[mu],
                    "the position of rank {} is {} in {}, outside the process grid {}", comm.rank(), position[mu],
                    direction_name[mu], to_string(grid));
    });
    return int(site_at(position, grid));
}

// Room for both is taken before either is made, so that the ranks can always tell each other of a failure.
struct ContextParts {
    std::optional<Communicator> comm;
    std::optional<Lattice> lattice;
};

} // namespace

const char* qslash_version(void) { return QS_VERSION; }

void qslash_context_options_init_sized(qslash_context_options* options, size_t size) {
    initialise(options, size, default_options());
}

qslash_status qslash_context_create(MPI_Comm parent, const qslash_context_options* options, qslash_context* context) {
    if (context != nullptr) *context = nullptr;
    return guarded([&] {
        const qslash_context_options all = completed(options, default_options());
        LatticeOptions chosen;
        int place = 0;
        std::shared_ptr<ContextParts> parts;
        const Communicator host(parent);
        host.call([&] {
            check_arguments(host, "qslash_context_create", nullptr, {options, context},
                            {{"options", shared_part(all)}});
            host.together([&] { chosen = translate(all); });
            place = place_in_grid(host, all);
            parts = std::make_shared<ContextParts>();
        });

        std::unique_ptr<qslash_context_s> made;
        const Communicator& comm = parts->comm.emplace(parent, place);
        comm.call([&] {
            require(!comm.any(comm.rank() != place), "two ranks have the same position in the process grid");
            const std::shared_ptr<Lattice> lattice(parts, &parts->lattice.emplace(comm, chosen));
            made = std::make_unique<qslash_context_s>(qslash_context_s{lattice, 1});
        });
        *context = made.release();
    });
}

qslash_status qslash_context_get_info(qslash_context context, qslash_context_info* info) {
    return guarded(context, {info}, [&] {
        const Lattice& lattice = *context->lattice;
        *info = {};
        std::ranges::copy(lattice.grid.global, info->lattice);
        std::ranges::copy(lattice.grid.ranks, info->grid);
        std::ranges::copy(lattice.grid.local, info->local);
        std::ranges::copy(lattice.grid.origin, info->origin);
        info->local_volume = volume(lattice.grid.local);
        info->backend = lattice.backend.is_gpu() ? QSLASH_BACKEND_GPU : QSLASH_BACKEND_CPU;
        info->threads = lattice.backend.threads();
        lattice.backend.name().copy(info->device, sizeof info->device - 1);
    });
}

void qslash_layout_init_sized(qslash_layout* layout, qslash_host host, size_t size) {
    initialise(layout, size, preset_layout(host));
}

qslash_status qslash_context_set_layout(qslash_context context, const qslash_layout* layout) {
    const HostLayout all = completed(layout, preset_layout(QSLASH_HOST_DEFAULT));
    return guarded(context, {layout}, {{"layout", all}}, [&] {
        validate(all);
        context->lattice->host = all;
    });
}

qslash_status qslash_context_set_stream(qslash_context context, void* stream) {
    return guarded(context, {}, [&] {
        Backend& backend = context->lattice->backend;
        require(backend.is_gpu(), "a stream needs the GPU back end, and this context runs on the CPU");
        backend.host_stream = stream;
    });
}

qslash_status qslash_context_synchronize(qslash_context context) {
    return guarded(context, {}, [&] { context->lattice->backend.synchronize(); });
}

qslash_status qslash_context_release_workspace(qslash_context context) {
    return guarded(context, {}, [&] {
        context->lattice->exchange.release();
        context->lattice->backend.release_workspace();
    });
}

qslash_status qslash_context_get_profile(qslash_context context, qslash_profile_entry* entries, int capacity,
                                         int* count) {
    return guarded(context, {count, capacity > 0 ? entries : static_cast<void*>(count)}, [&] {
        std::vector<qslash_profile_entry> all;
        if (const auto& profile = context->lattice->backend.profile)
            for (const auto& [name, totals] : *profile) {
                all.push_back({{}, totals.calls, totals.seconds, totals.bytes, totals.flops});
                name.copy(all.back().name, sizeof all.back().name - 1);
            }
        std::ranges::sort(all, std::greater(), &qslash_profile_entry::seconds);
        *count = int(all.size());
        std::copy_n(all.begin(), std::min(capacity, *count), entries);
    });
}

void qslash_context_destroy(qslash_context* context) { destroy(context); }
