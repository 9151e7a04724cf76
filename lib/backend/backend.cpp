#include "backend/backend.hpp"

namespace qslash {

Memory Backend::allocate(std::size_t bytes, bool shared) {
    Memory memory = try_allocate(std::max<std::size_t>(bytes, 1), shared);
    if (comm.any(!memory))
        fail(Fault::out_of_memory, "out of {} memory: {:.1f} MB more could not be had", is_gpu() ? "GPU" : "host",
             1e-6 * double(bytes));
    return memory;
}

char* Backend::mailbox(std::size_t bytes) {
    if (bytes > mailbox_bytes_) {
        wait_for_copies();
        mailbox_ = allocate_pinned(bytes);
        mailbox_bytes_ = bytes;
    }
    return mailbox_.get();
}

void Backend::read_host(const void* host, std::size_t bytes, const std::function<void(void*)>& kernels) {
    if (borrow(host)) return kernels(const_cast<void*>(host));
    const Memory copy = allocate(bytes);
    upload(copy.get(), host, bytes);
    kernels(copy.get());
}

void Backend::write_host(void* host, std::size_t bytes, const std::function<void(void*)>& kernels) {
    if (borrow(host)) {
        kernels(host);
        return synchronize();
    }
    const Memory copy = allocate(bytes);
    kernels(copy.get());
    download(host, copy.get(), bytes);
}

#ifndef QS_WITH_CUDA
std::unique_ptr<Backend> make_cuda_backend(const Communicator&, int) {
    fail(Fault::device, "no GPU can be used: this build of qslash has no CUDA back end");
}
#endif

} // namespace qslash
