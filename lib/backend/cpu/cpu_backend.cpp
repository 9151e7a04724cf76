#include "backend/backend.hpp"
#include "backend/parallel_copy.hpp"

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <sys/mman.h>
#include <unistd.h>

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

private:
    Memory try_allocate(std::size_t bytes, bool /*shared*/) override {
        // Linux promises more memory than it has, and kills the job when that is touched.
        if (in_use_ + bytes > limit_) return {};
        constexpr std::size_t huge_page = 1 << 21;
        const std::size_t alignment = bytes >= huge_page ? huge_page : 64;
        const std::size_t rounded = (bytes + alignment - 1) / alignment * alignment;
        auto* memory = static_cast<char*>(std::aligned_alloc(alignment, rounded));
        if (memory == nullptr) return {};
        if (alignment == huge_page) madvise(memory, rounded, MADV_HUGEPAGE);
        in_use_ += bytes;
        return {memory, [this, bytes](char* p) {
                    std::free(p);
                    in_use_ -= bytes;
                }};
    }

    std::string model_ = cpu_model();
    std::size_t in_use_ = 0;
    // The rest of this rank's share of the node is left to the host's own arrays.
    std::size_t limit_ = std::size_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / comm.node_size() / 4 * 3;
};

} // namespace

Target best_cpu_target() {
#ifdef QS_WITH_AVX
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw"))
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
