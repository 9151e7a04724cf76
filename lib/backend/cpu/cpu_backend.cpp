#include "backend/backend.hpp"
#include "backend/parallel_copy.hpp"

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <list>
#include <sys/mman.h>
#include <unistd.h>
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes) (void)(memory)
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes) (void)(memory)
#endif

namespace qslash {
namespace {

constexpr std::array<std::string_view, 3> target_name = {"portable", "AVX2", "AVX-512"};

std::string cpu_model() {
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line);)
        if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
    return "CPU";
}

class CpuBackend final : public Backend {
public:
    using Backend::Backend;

    std::string name() const override {
        return fmt::format("{}, {}, {} thread{}", model_, target_name[int(target)], threads_, threads_ == 1 ? "" : "s");
    }

    void zero(void* to, std::size_t bytes) override {
        constexpr std::size_t piece = 1 << 17;
#pragma omp parallel for num_threads(threads_) if (bytes > piece)
        for (std::size_t at = 0; at < bytes; at += piece)
            std::memset(static_cast<char*>(to) + at, 0, std::min(piece, bytes - at));
    }
    void upload(void* to, const void* host, std::size_t bytes) override { parallel_copy(to, host, bytes, threads_); }
    void download(void* host, const void* from, std::size_t bytes) override {
        parallel_copy(host, from, bytes, threads_);
    }

    double seconds(const std::function<void()>& work) override {
        const auto start = std::chrono::steady_clock::now();
        work();
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    int sum_replicas() const override { return threads_; }
    void release_workspace() override {
        spare_.clear();
        held_ = most_ = in_use_;
    }

private:
    struct Block {
        std::unique_ptr<char, decltype(&std::free)> memory;
        std::size_t bytes;
    };

    // Fresh pages cost more than a pass over them, so large blocks are kept for reuse, up to a little more than was
    // ever in use at once.
    Memory try_allocate(std::size_t bytes, bool /*shared*/) override {
        constexpr std::size_t least_kept = 1 << 16, huge_page = 1 << 21;
        // Linux promises more memory than it has, and kills the job when that is touched.
        if (in_use_ + bytes > limit_) return {};
        most_ = std::max(most_, in_use_ + bytes);
        auto block = std::ranges::find(spare_, bytes, &Block::bytes);
        if (block == spare_.end()) {
            for (; bytes >= least_kept && !spare_.empty() && held_ + bytes > most_ + most_ / 8; spare_.pop_front())
                held_ -= spare_.front().bytes;
            const std::size_t alignment = bytes >= huge_page ? huge_page : 64;
            const std::size_t rounded = (bytes + alignment - 1) / alignment * alignment;
            Block fresh{{static_cast<char*>(std::aligned_alloc(alignment, rounded)), std::free}, bytes};
            if (!fresh.memory) return {};
            if (alignment == huge_page) madvise(fresh.memory.get(), rounded, MADV_HUGEPAGE);
            block = spare_.insert(spare_.end(), std::move(fresh));
            held_ += bytes;
        }
        used_.splice(used_.end(), spare_, block);
        in_use_ += bytes;
        ASAN_UNPOISON_MEMORY_REGION(block->memory.get(), bytes);
        return {block->memory.get(), [this, block, bytes](char* memory) {
                    ASAN_POISON_MEMORY_REGION(memory, bytes); // or the sanitizer would miss a use of a spare block
                    in_use_ -= bytes;
                    if (bytes >= least_kept) return spare_.splice(spare_.end(), used_, block);
                    held_ -= bytes;
                    used_.erase(block);
                }};
    }

    std::string model_ = cpu_model();
    std::list<Block> used_, spare_;
    std::size_t in_use_ = 0, held_ = 0, most_ = 0;
    // The rest of this rank's share of the node is left to the host's own arrays.
    std::size_t limit_ = std::size_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / comm.node_size() / 4 * 3;
};

} // namespace

Target best_cpu_target() {
#ifdef QS_WITH_AVX
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni"))
        return Target::avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return Target::avx2;
#endif
    return Target::portable;
}

std::unique_ptr<Backend> make_cpu_backend(const Communicator& comm, Target target) {
    if (comm.any(target > best_cpu_target()))
        fail(Fault::device, "this CPU or build lacks {}", target_name[int(target)]);
    return std::make_unique<CpuBackend>(comm, target);
}

} // namespace qslash
