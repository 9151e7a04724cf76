#include "backend/backend.hpp"
#include "backend/parallel_copy.hpp"

#include <bit>
#include <cuda_runtime_api.h>
#include <set>

namespace qslash {
namespace {

void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    cudaGetLastError(); // or the host's next check would find it
    throw Breakdown(status == cudaErrorMemoryAllocation ? Fault::out_of_memory : Fault::device, "CUDA: {}",
                    cudaGetErrorString(status));
}

// For what may fail on one rank alone, and can be done without.
bool succeeds(cudaError_t status) {
    if (status != cudaSuccess) cudaGetLastError();
    return status == cudaSuccess;
}

// Owns a handle of the CUDA runtime.
template <class Handle, cudaError_t (*destroy)(Handle)>
struct Owned {
    Owned() = default;
    Owned(const Owned&) = delete;
    Owned& operator=(const Owned&) = delete;
    ~Owned() {
        if (handle != nullptr) destroy(handle);
    }
    operator Handle() const { return handle; }
    Handle handle = nullptr;
};
using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;

class CudaBackend final : public Backend {
public:
    CudaBackend(const Communicator& communicator, int device) : Backend(communicator, Target::cuda), device_(device) {
        check(cudaSetDevice(device));
        cudaDeviceProp properties{};
        check(cudaGetDeviceProperties(&properties, device));
        name_ = properties.name;
        shared_kb_ = int(properties.sharedMemPerMultiprocessor / 1024);
        if (10 * properties.major + properties.minor < QS_LOWEST_CUDA_ARCH)
            fail(Fault::device, "the GPU {} has compute capability {}.{}; see the build option gpu_arch", name_,
                 properties.major, properties.minor);
        for (Stream* stream : {&main_, &halo_})
            check(cudaStreamCreateWithFlags(&stream->handle, cudaStreamNonBlocking));
        for (Event* event : {&begun_, &ended_}) check(cudaEventCreate(&event->handle));
        check(cudaEventCreateWithFlags(&ordered_.handle, cudaEventDisableTiming));
        for (Event& event : moved_) check(cudaEventCreateWithFlags(&event.handle, cudaEventDisableTiming));
        stream_ = main_.handle;

        // A pool of our own keeps freed memory for the next solve, and leaves the host's pool as it is.
        cudaMemPoolProps pool{};
        pool.allocType = cudaMemAllocationTypePinned;
        pool.location.type = cudaMemLocationTypeDevice;
        pool.location.id = device;
        check(cudaMemPoolCreate(&pool_.handle, &pool));
        std::uint64_t keep = UINT64_MAX;
        check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep));
        ring_ = CudaBackend::allocate_pinned(pieces * slot_);
    }
    ~CudaBackend() override { cudaStreamSynchronize(main_); }

    std::string name() const override { return name_; }
    void activate() override { check(cudaSetDevice(device_)); }
    void synchronize() override { check(cudaStreamSynchronize(main_)); }
    void release_workspace() override {
        synchronize();
        check(cudaMemPoolTrimTo(pool_, 0));
    }
    void zero(void* to, std::size_t bytes) override { check(cudaMemsetAsync(to, 0, bytes, main_)); }

    // Large arrays pass through a ring of pinned pieces: threads fill one while the link moves another.
    void upload(void* to, const void* host, std::size_t bytes) override {
        if (bytes < small) return check(cudaMemcpyAsync(to, host, bytes, cudaMemcpyHostToDevice, main_));
        const std::size_t piece = reserve_ring(bytes);
        for (std::size_t at = 0; at < bytes; at += piece) {
            const std::size_t size = std::min(piece, bytes - at);
            // Point and wall sources are nearly all zeros.
            if (all_zero(static_cast<const char*>(host) + at, size, threads_)) {
                zero(static_cast<char*>(to) + at, size);
                continue;
            }
            check(cudaEventSynchronize(moved(turn_)));
            parallel_copy(ring(turn_), static_cast<const char*>(host) + at, size, threads_);
            check(cudaMemcpyAsync(static_cast<char*>(to) + at, ring(turn_), size, cudaMemcpyHostToDevice, main_));
            check(cudaEventRecord(moved(turn_++), main_));
        }
    }

    void download(void* host, const void* from, std::size_t bytes) override {
        const std::size_t piece = reserve_ring(bytes);
        for (std::size_t at = 0, asked = 0; at < bytes; at += piece) {
            for (; asked < std::min(bytes, at + pieces * piece); asked += piece) {
                check(cudaMemcpyAsync(ring(asked / piece), static_cast<const char*>(from) + asked,
                                      std::min(piece, bytes - asked), cudaMemcpyDeviceToHost, main_));
                check(cudaEventRecord(moved(asked / piece), main_));
            }
            check(cudaEventSynchronize(moved(at / piece)));
            parallel_copy(static_cast<char*>(host) + at, ring(at / piece), std::min(piece, bytes - at), threads_);
        }
    }

    Memory allocate_pinned(std::size_t bytes) override {
        void* memory = nullptr;
        check(cudaMallocHost(&memory, bytes));
        return {static_cast<char*>(memory), cudaFreeHost};
    }
    void begin_copies() override { order(main_, halo_); }
    void copy_aside(void* to, const void* from, std::size_t bytes) override {
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, halo_));
    }
    void wait_for_copies() override { check(cudaStreamSynchronize(halo_)); }
    void end_copies() override { order(halo_, main_); }

    MemoryHandle export_memory(void* shared) override {
        cudaIpcMemHandle_t handle{};
        return succeeds(cudaIpcGetMemHandle(&handle, shared)) ? std::bit_cast<MemoryHandle>(handle) : MemoryHandle{};
    }
    Memory import_memory(const MemoryHandle& handle) override {
        void* memory = nullptr;
        const auto theirs = std::bit_cast<cudaIpcMemHandle_t>(handle);
        if (handle == MemoryHandle{} ||
            !succeeds(cudaIpcOpenMemHandle(&memory, theirs, cudaIpcMemLazyEnablePeerAccess)))
            return {};
        return {static_cast<char*>(memory), cudaIpcCloseMemHandle};
    }

    void keep_for_recording(const Memory& memory) override {
        if (recorded_memory_ != nullptr) recorded_memory_->insert(memory);
    }
    std::function<void()> record(const std::function<void()>& work) override {
        Owned<cudaGraph_t, cudaGraphDestroy> graph;
        check(cudaStreamBeginCapture(main_, cudaStreamCaptureModeThreadLocal));
        std::set<Memory> kept;
        recorded_memory_ = &kept;
        try {
            work();
            recorded_memory_ = nullptr;
        } catch (...) {
            recorded_memory_ = nullptr;
            cudaStreamEndCapture(main_, &graph.handle);
            throw;
        }
        check(cudaStreamEndCapture(main_, &graph.handle));
        const auto ready = std::make_shared<Owned<cudaGraphExec_t, cudaGraphExecDestroy>>();
        if (!succeeds(cudaGraphInstantiate(&ready->handle, graph, 0))) return {};
        return [this, ready, kept] {
            check(cudaGraphLaunch(*ready, main_));
            after_scalars_ = false;
        };
    }

    double seconds(const std::function<void()>& work) override {
        check(cudaEventRecord(begun_, main_));
        work();
        check(cudaEventRecord(ended_, main_));
        check(cudaEventSynchronize(ended_));
        float milliseconds = 0;
        check(cudaEventElapsedTime(&milliseconds, begun_, ended_));
        return 1e-3 * milliseconds;
    }
    int exclusive_shared_kb() const override { return shared_kb_ / 2 + 1; }
    int sum_replicas() const override { return 16; }

private:
    static constexpr std::size_t small = 1 << 16, least_piece = 1 << 21, pieces = 4;

    Memory try_allocate(std::size_t bytes, bool shared) override {
        void* memory = nullptr;
        if (shared) {
            if (!succeeds(cudaMalloc(&memory, bytes))) {
                release_workspace();
                if (!succeeds(cudaMalloc(&memory, bytes))) return {};
            }
            return {static_cast<char*>(memory), cudaFree};
        }
        if (!succeeds(cudaMallocFromPoolAsync(&memory, bytes, pool_, main_))) return {};
        return {static_cast<char*>(memory), [this](char* p) { cudaFreeAsync(p, main_); }};
    }
    void check_launch() override { check(cudaGetLastError()); }

    bool borrow(const void* host) override {
        cudaPointerAttributes found{};
        check(cudaPointerGetAttributes(&found, host));
        const bool on_gpu = found.type == cudaMemoryTypeDevice, here = on_gpu || found.type == cudaMemoryTypeManaged;
        if (!comm.any(here)) return false;
        require(!comm.any(!here), "an array is in GPU memory on some ranks only");
        require(!comm.any(on_gpu && found.device != device_), "an array is on another GPU than the context's");
        order(static_cast<cudaStream_t>(host_stream), main_);
        return true;
    }

    void order(cudaStream_t first, cudaStream_t second) {
        check(cudaEventRecord(ordered_, first));
        check(cudaStreamWaitEvent(second, ordered_));
    }
    // Returns the size of the pieces. Large ones keep threads busy, and small ones start the link sooner.
    std::size_t reserve_ring(std::size_t bytes) {
        const std::size_t piece = std::clamp(std::bit_ceil(bytes / 8), least_piece, 8 * least_piece);
        if (void* larger = nullptr; piece > slot_ && succeeds(cudaMallocHost(&larger, pieces * piece))) {
            synchronize();
            ring_ = {static_cast<char*>(larger), cudaFreeHost};
            slot_ = piece;
        }
        return std::min(piece, slot_);
    }
    char* ring(std::size_t k) const { return ring_.get() + k % pieces * slot_; }
    cudaEvent_t moved(std::size_t k) const { return moved_[k % pieces]; }

    int device_, shared_kb_ = 0;
    std::string name_;
    Stream main_, halo_;
    Event begun_, ended_, ordered_, moved_[pieces];
    Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
    Memory ring_;
    std::set<Memory>* recorded_memory_ = nullptr;
    std::size_t slot_ = least_piece, turn_ = 0;
};

} // namespace

std::unique_ptr<Backend> make_cuda_backend(const Communicator& comm, int device) {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess) fail(Fault::device, "no GPU can be used: {}", cudaGetErrorString(status));
    require(device >= -1 && device < count, "there is no CUDA device {}: this node has {}", device, count);
    return std::make_unique<CudaBackend>(comm, device >= 0 ? device : comm.node_rank() % count);
}

} // namespace qslash
