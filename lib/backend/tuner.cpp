#include "backend/tuner.hpp"

#include "build_id.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fmt/ranges.h>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace qslash {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shape, lanes, members, per_thread, groups, tile_z, tile_t, slabs, shared_kb)

namespace {

// A solve meets up to about six kernels.
constexpr double seconds_per_kernel = 0.1;
constexpr int most_repeats = 30;
constexpr double core_cache_bytes = 1.25e6;

} // namespace

// The shapes that a domain can have.
class Tuner::Space {
public:
    struct Axis {
        int Shape::* member;
        std::vector<int> values;
    };

    Space(const Backend& backend, const Work& work) : gpu_(backend.is_gpu()), real_bytes_(work.real_bytes) {
        const bool gpu = gpu_;
        const Domain& domain = work.domain;
        const int unit = gpu && !domain.coupled ? 1 : domain.slices, total = domain.slices * domain.columns;
        const int several = total > 1 && (!domain.coupled || unit % work.per_thread == 0) ? work.per_thread : 1;
        std::vector<int> members = {unit};
        for (int n = 2 * unit; n <= std::min(total + several - 1, 24); n += unit)
            if (total % n == 0 || n == several || (n >= total && n % several == 0) || (n % 4 == 0 && total > 12))
                members.push_back(n);
        const bool tiled = domain.list == nullptr && domain.nz * domain.nt < 1 << 15;
        const auto up_to = [&](int limit, std::vector<int> values) {
            std::erase_if(values, [&](int n) { return n > (tiled ? limit : 1); });
            return values;
        };
        axes = {{&Shape::slabs, up_to(domain.nz, {1, 2, 4, 8, 16})}, {&Shape::members, members}};
        if (gpu)
            axes.insert(axes.end(), {{&Shape::per_thread, {1, several}},
                                     {&Shape::lanes, {4, 8, 16, 32}},
                                     {&Shape::groups, {1, 2, 4, 8, 16}},
                                     {&Shape::tile_z, up_to(domain.nz, {1, 2, 4})},
                                     {&Shape::tile_t, up_to(domain.nt, {1, 2, 4})},
                                     {&Shape::shared_kb, {0, 32, backend.exclusive_shared_kb()}}});
        initial.members = gpu ? std::max(unit, several) : members.back();
        initial.per_thread = gpu ? several : 1;
        // A time slice of a slab should fit a core's own cache.
        const double slice_bytes = 1.0 * work.site_bytes * initial.members * domain.sites / domain.nt;
        for (const int slabs : axes[0].values)
            if (!gpu && slice_bytes / initial.slabs > core_cache_bytes && 2 * slabs <= domain.nz) initial.slabs = slabs;
        while (gpu && (threads(initial) > 256 || (domain.coupled && exchanged(initial) > 256)))
            (initial.groups > 1 ? initial.groups : initial.lanes) /= 2;
    }

    // The shapes one step from `from` along an axis: with the block growing or shrinking, and with its size kept.
    std::vector<Shape> steps(const Shape& from, const Axis& axis) const {
        std::vector<Shape> shapes;
        for (const int value : axis.values) {
            Shape shape = from;
            shape.*axis.member = value;
            shapes.push_back(shape);
            if (!gpu_ || axis.member == &Shape::groups) continue;
            // A block that has a multiprocessor to itself must be large. That spreads a small lattice evenly.
            while (axis.member == &Shape::shared_kb && value > 0 && threads(shape) < 512) {
                shape.groups *= 2;
                shapes.push_back(shape);
            }
            while (threads(shape) > threads(from) && shape.groups > 1) shape.groups /= 2;
            while (threads(shape) > threads(from) && shape.lanes > 8 && axis.member != &Shape::lanes) shape.lanes /= 2;
            while (2 * threads(shape) <= threads(from)) shape.groups *= 2;
            shapes.push_back(shape);
        }
        std::erase_if(shapes, [&](const Shape& shape) { return !contains(shape); });
        return shapes;
    }

    bool contains(const Shape& shape) const {
        const auto listed = [&](const Axis& axis) { return std::ranges::contains(axis.values, shape.*axis.member); };
        return std::ranges::all_of(axes, listed) &&
               (!gpu_ || (shape.members % shape.per_thread == 0 &&
                          threads(shape) <= max_block_threads(real_bytes_, shape.per_thread) &&
                          shape.groups * shape.tile_z * shape.tile_t <= 64));
    }

    std::vector<Axis> axes;
    Shape initial;

private:
    static int exchanged(const Shape& s) { return s.lanes * s.members * s.groups * s.tile_z * s.tile_t; }
    static int threads(const Shape& s) { return exchanged(s) / s.per_thread; }
    bool gpu_;
    int real_bytes_;
};

Tuner::Tuner(Backend& backend, bool enabled, std::filesystem::path folder, bool verbose)
    : backend_(backend), enabled_(enabled), verbose_(verbose), folder_(std::move(folder)) {}

Shape Tuner::shape(const std::string& kernel, const Work& work, const std::function<Trial()>& prepare) {
    if (const auto found = known_.find(kernel); found != known_.end()) return found->second;
    const Space space(backend_, work);
    if (!enabled_ || !prepare) return known_[kernel] = space.initial;

    const std::string key = fmt::format("{}; build {}; {}", backend_.name(), build_id, kernel);
    if (const auto shape = recall(key, space)) return known_[kernel] = *shape;
    Shape best = space.initial;
    try {
        best = search(space, prepare());
        remember(key, best);
    } catch (const Error& error) {
        if (error.fault != Fault::out_of_memory) throw; // with no room for trial output, the first guess will do
    }
    if (verbose_) fmt::print(stderr, "qslash: tuned {}: {}\n", kernel, nlohmann::json(best).dump());
    return known_[kernel] = best;
}

int Tuner::fastest(const std::function<std::string()>& name, int ways,
                   const std::function<std::function<void(int)>()>& prepare) {
    if (!enabled_ || ways == 1) return 0;
    const std::string work = name();
    if (const auto found = fastest_.find(work); found != fastest_.end()) return found->second;
    std::vector<double> seconds(ways, INFINITY);
    try {
        const auto trial = prepare();
        for (int round = 0; round < 4; ++round)
            for (int way = 0; way < ways; ++way)
                seconds[way] = std::min(seconds[way], backend_.comm.max(backend_.seconds([&] { trial(way); })));
    } catch (const Error& error) {
        if (error.fault != Fault::out_of_memory) throw;
    }
    const int best = int(std::ranges::min_element(seconds) - seconds.begin());
    if (verbose_) fmt::print(stderr, "qslash: timed {}: {:.2e} s\n", work, fmt::join(seconds, ", "));
    return fastest_[work] = best;
}

// Improves one axis at a time, until nothing helps or the time is spent.
Shape Tuner::search(const Space& space, const Trial& trial) {
    auto begun = std::chrono::steady_clock::now();
    double spent = 0;
    const auto time = [&](const Shape& shape, int repeats) {
        const std::function<void()> work = [&] {
            for (int i = 0; i < repeats; ++i) trial(shape);
        };
        // The host cannot launch short kernels as fast as they run.
        const auto recording = repeats == most_repeats ? backend_.record(work) : nullptr;
        const double seconds = backend_.comm.max(backend_.seconds(recording ? recording : work));
        spent = backend_.comm.max(std::chrono::duration<double>(std::chrono::steady_clock::now() - begun).count());
        return seconds / repeats;
    };
    Shape best = space.initial;
    time(best, 1); // loads the kernel and touches the output
    begun = std::chrono::steady_clock::now();
    const double once = time(best, 1);
    if (once > seconds_per_kernel / 4) return best;
    const int repeats = std::clamp(int(1e-3 / (once + 1e-9)), 2, most_repeats);
    double best_time = time(best, repeats);
    const double noise = backend_.is_gpu() ? 0.005 : 0.05; // of the timings, which a shape must gain
    std::vector<Shape> tried = {best};
    for (std::size_t before = 0; before != tried.size();) {
        before = tried.size();
        for (const auto& axis : space.axes)
            for (const Shape& shape : space.steps(best, axis)) {
                if (spent + repeats * best_time > seconds_per_kernel) return best;
                if (std::ranges::contains(tried, shape)) continue;
                tried.push_back(shape);
                const double seconds = time(shape, repeats);
                // Another process may have held a core while the best so far was timed.
                if (!backend_.is_gpu() && seconds < (1 - noise) * best_time)
                    best_time = std::min(best_time, time(best, repeats));
                if (seconds < (1 - noise) * best_time) std::tie(best, best_time) = std::pair(shape, seconds);
            }
    }
    return best;
}

std::filesystem::path Tuner::path(const std::string& key) const {
    return folder_ / fmt::format("{:016x}.json", XXH3_64bits(key.data(), key.size()));
}

std::optional<Shape> Tuner::recall(const std::string& key, const Space& space) const {
    std::string text;
    if (backend_.comm.rank() == 0 && !folder_.empty()) {
        try {
            const auto entry = nlohmann::json::parse(std::ifstream(path(key)));
            if (entry.at("key") == key && space.contains(entry.at("shape").get<Shape>())) text = entry["shape"].dump();
        } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): absent or damaged
        }
    }
    text = backend_.comm.broadcast(text);
    return text.empty() ? std::nullopt : std::optional(nlohmann::json::parse(text).get<Shape>());
}

// Renaming is atomic, so jobs that share the folder see whole files.
void Tuner::remember(const std::string& key, const Shape& shape) const {
    if (backend_.comm.rank() != 0 || folder_.empty()) return;
    std::error_code failed;
    std::filesystem::create_directories(folder_, failed);
    const auto draft = path(key).replace_extension(fmt::format("{:x}", std::random_device()()));
    std::ofstream(draft) << nlohmann::json{{"key", key}, {"shape", shape}} << '\n';
    std::filesystem::rename(draft, path(key), failed);
    if (failed) std::filesystem::remove(draft, failed);
}

} // namespace qslash
