// Memory and kernel launches on one device or one set of CPU threads. Work is queued in order, and only `download`
// and `synchronize` wait for it. Allocation is collective, so that all ranks fail together.
#pragma once

#include "backend/launch.hpp"
#include "comm/communicator.hpp"

#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace qslash {

using Memory = std::shared_ptr<char>;
using MemoryHandle = std::array<char, 64>;

// What a launch adds to the profile.
struct Cost {
    std::string_view name;
    double bytes = 0, flops = 0;
};

struct KernelTotals {
    std::int64_t calls = 0;
    double seconds = 0, bytes = 0, flops = 0;
};

class Backend {
public:
    Backend(const Communicator& communicator, Target kind) : comm(communicator), target(kind) {}
    virtual ~Backend() = default;
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;

    bool is_gpu() const { return target == Target::cuda; }
    virtual std::string name() const = 0;
    int threads() const { return threads_; }
    // Makes this the calling thread's device.
    virtual void activate() {}

    // Memory that is `shared` suits MPI and other processes, and is slower to get.
    Memory allocate(std::size_t bytes, bool shared = false);
    // For another process on this node. Memory that cannot be opened is null.
    virtual MemoryHandle export_memory(void* /*shared*/) { return {}; }
    virtual Memory import_memory(const MemoryHandle& /*handle*/) { return {}; }
    virtual void release_workspace() {}
    virtual void zero(void* to, std::size_t bytes) = 0;
    virtual void upload(void* to, const void* host, std::size_t bytes) = 0;
    virtual void download(void* host, const void* from, std::size_t bytes) = 0;
    virtual void synchronize() {}

    // Lets kernels read, or write, an array of the host's: in place if it is in the back end's memory, and otherwise
    // through a copy.
    void read_host(const void* host, std::size_t bytes, const std::function<void(void*)>& kernels);
    void write_host(void* host, std::size_t bytes, const std::function<void(void*)>& kernels);

    // A GPU passes halos and sums through pinned host memory, on a second stream. Its copies follow the work queued
    // before `begin_copies`, and come before the work queued after `end_copies`.
    virtual Memory allocate_pinned(std::size_t /*bytes*/) { return {}; }
    virtual void begin_copies() {}
    virtual void copy_aside(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) {}
    virtual void wait_for_copies() {}
    virtual void end_copies() {}
    // Pinned memory for one sum at a time.
    char* mailbox(std::size_t bytes);

    // The end of a global sum can be postponed. It then comes before the next launch that is not `ahead`.
    void catch_up() {
        if (postponed) std::exchange(postponed, nullptr)();
    }

    // Returns a function that makes the launches of `work` more cheaply, or null. `work` may not wait or allocate.
    virtual std::function<void()> record(const std::function<void()>& /*work*/) { return {}; }
    // Lets the recording that is being made, if any, outlive the memory's owner.
    virtual void keep_for_recording(const Memory& /*memory*/) {}
    virtual double seconds(const std::function<void()>& work) = 0;
    // GPU: a block that takes this much shared memory has a multiprocessor to itself.
    virtual int exclusive_shared_kb() const { return 0; }
    // Copies of the bins of a sum.
    virtual int sum_replicas() const = 0;

    template <class Kernel>
    void launch(const Kernel& kernel, const Domain& domain, const Cost& cost) {
        launch(kernel, domain, cost, Shape{.members = is_gpu() ? 1 : domain.slices});
    }

    template <class Kernel>
    void launch(const Kernel& kernel, const Domain& domain, const Cost& cost, const Shape& shape) {
        if (!domain.ahead) catch_up();
        if (!profile) return start(kernel, domain, shape);
        KernelTotals& totals = (*profile)[std::string(cost.name)];
        totals.seconds += seconds([&] { start(kernel, domain, shape); });
        totals.calls += 1;
        totals.bytes += cost.bytes;
        totals.flops += cost.flops;
    }

    // A launch that stays out of the profile.
    template <class Kernel>
    void start(const Kernel& kernel, const Domain& domain, const Shape& shape) {
        if (domain.sites > 0 && !domain.small) reverse_ = !reverse_;
        const Launch launch{domain,  shape,    reverse_,
                            stream_, threads_, std::exchange(after_scalars_, domain.sites == 0)};
        if (target == Target::portable) run<Target::portable>(kernel, launch);
#ifdef QS_WITH_AVX
        if (target == Target::avx2) run<Target::avx2>(kernel, launch);
        if (target == Target::avx512) run<Target::avx512>(kernel, launch);
#endif
#ifdef QS_WITH_CUDA
        if (target == Target::cuda) run<Target::cuda>(kernel, launch);
#endif
        check_launch();
    }

    const Communicator& comm;
    const Target target;
    std::optional<std::map<std::string, KernelTotals>> profile;
    std::function<void()> postponed;
    void* host_stream = nullptr; // the CUDA stream on which the host works on its arrays in GPU memory

protected:
    // Null if there is not enough.
    virtual Memory try_allocate(std::size_t bytes, bool shared) = 0;
    virtual void check_launch() {}
    // Whether kernels can use an array of the host's in place. If so, they now follow the host's work on it.
    // Collective.
    virtual bool borrow(const void* /*host*/) { return true; }

    void* stream_ = nullptr;
    int threads_ = comm.threads();
    bool after_scalars_ = false;

private:
    bool reverse_ = false;
    Memory mailbox_;
    std::size_t mailbox_bytes_ = 0;
};

// The best instruction set of this CPU.
Target best_cpu_target();
std::unique_ptr<Backend> make_cpu_backend(const Communicator& comm, Target target);
// Not collective. A device of -1 is dealt out by the rank's place on its node.
std::unique_ptr<Backend> make_cuda_backend(const Communicator& comm, int device);

// A few plain values in back-end memory.
template <class T>
class Array {
public:
    Array(Backend& backend, std::size_t size)
        : backend_(&backend), memory_(backend.allocate(size * sizeof(T))), size_(size) {
        backend.zero(data(), size * sizeof(T));
    }
    Array(Backend& backend, const std::vector<T>& values) : Array(backend, values.size()) { write(values); }

    T* data() const { return reinterpret_cast<T*>(memory_.get()); }
    std::size_t size() const { return size_; }
    void write(const std::vector<T>& values) const {
        backend_->upload(data(), values.data(), values.size() * sizeof(T));
    }
    std::vector<T> read() const {
        std::vector<T> values(size_);
        backend_->catch_up();
        backend_->download(values.data(), data(), size_ * sizeof(T));
        return values;
    }
    // As a table with `width` entries for each column.
    PerColumn<T> rows(int width = 1) const { return {data(), unsigned(width * sizeof(T))}; }

private:
    Backend* backend_;
    Memory memory_;
    std::size_t size_;
};

} // namespace qslash
