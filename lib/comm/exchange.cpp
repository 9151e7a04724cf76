#include "comm/exchange.hpp"

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace qslash {
namespace {

bool mpi_takes_gpu_memory() {
#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA) // Open MPI, MPICH
    return MPIX_Query_cuda_support() != 0;
#else
    return false;
#endif
}

} // namespace

Exchange::Exchange(Backend& backend, const ProcessGrid& grid, std::optional<Transport> wanted)
    : backend_(backend), grid_(grid) {
    const bool gpu = backend.is_gpu(), aware = !gpu || !grid.comm.any(!mpi_takes_gpu_memory());
    require(wanted != Transport::staged || gpu, "the staged transport needs the GPU back end");
    require(wanted != Transport::mpi || aware, "the MPI transport needs a CUDA-aware MPI; this one says it is not");
    by_mpi_ = now_ = aware && wanted != Transport::staged ? Transport::mpi : Transport::staged;
    transports_ = {wanted.value_or(Transport::direct)};
    if (wanted || !gpu || grid.comm.size() == 1) return;
    transports_.push_back(Transport::staged);
    if (aware) transports_.push_back(Transport::mpi);
}

void Exchange::reserve(std::size_t bytes, Transport transport) {
    // Faces that nobody waits for could land on top of those that another neighbour writes next.
    if (std::exchange(written_ahead_, false) && !is_local()) {
        backend_.synchronize();
        grid_.comm.any(false);
    }
    bytes_ = bytes;
    if (bytes > capacity_) {
        release();
        bytes = (bytes + 255) / 256 * 256; // which aligns every part
        if (is_local()) {
            send_ = ghosts_ = backend_.allocate(3 * bytes);
            peers_.fill(ghosts_);
        } else {
            send_ = backend_.allocate(bytes, true);
            const bool direct = transports_[0] == Transport::direct;
            ghosts_ = backend_.allocate((direct ? 3 : 1) * bytes, true);
            backend_.comm.together([&] { pinned_ = backend_.allocate_pinned(2 * bytes); });
            if (direct) connect();
        }
        capacity_ = bytes;
    }
    now_ = transport;
    if (now_ == Transport::direct) turn_ = 1 - turn_;
    backend_.keep_for_recording(send_);
}

char* Exchange::send_next(const Face& face) {
    written_ahead_ = true;
    return send(face, 1 - turn_);
}

void Exchange::follow(std::size_t bytes) {
    if (!std::exchange(written_ahead_, false) || bytes != bytes_)
        fail(Fault::internal, "a hop's faces were not packed");
    reserve(bytes, now_);
}

// Offers the ghost buffer to each neighbour, and hears whether it could take it.
void Exchange::connect() {
    struct Offer {
        int node;
        MemoryHandle handle;
    };
    const Offer mine{grid_.comm.node(), backend_.export_memory(ghosts_.get())};
    std::map<int, Memory> opened = {{grid_.comm.rank(), ghosts_}};
    for (int mu = 0; mu < 4; ++mu)
        for (const int step : {+1, -1}) {
            const int zone = Face{mu, step, 0, 0}.zone(), receiver = grid_.neighbour(mu, -step);
            Offer theirs{};
            grid_.pass(mu, step, &mine, &theirs, sizeof mine);
            if (!opened.contains(receiver) && theirs.node == mine.node)
                opened[receiver] = backend_.import_memory(theirs.handle);
            peers_[zone] = opened[receiver];
            const char reaches = char(peers_[zone] != nullptr);
            grid_.pass(mu, -step, &reaches, &reached_[zone], 1);
        }
}

void Exchange::release() {
    backend_.synchronize();
    grid_.comm.forget_messages();
    peers_ = {};
    grid_.comm.any(false); // no rank may free memory that another still has open
    capacity_ = 0;
    send_ = ghosts_ = pinned_ = nullptr;
}

void Exchange::begin(std::vector<Face> faces) {
    if (is_local()) return;
    faces_ = std::move(faces);
    posted_ = false;
    if (!backend_.is_gpu()) return post();
    backend_.begin_copies();
    for (const Face& face : faces_)
        if (is_staged() && !is_direct(face))
            backend_.copy_aside(pinned_.get() + face.offset, send() + face.offset, face.bytes);
}

// An empty message says that a face has been written directly.
void Exchange::post() {
    if (is_local() || std::exchange(posted_, true)) return;
    backend_.wait_for_copies();
    char *from = is_staged() ? pinned_.get() : send(), *to = is_staged() ? pinned_.get() + capacity_ : ghosts();
    for (const Face& face : faces_) {
        if (backend_.profile) {
            KernelTotals& totals =
                (*backend_.profile)[is_direct(face) ? "faces written directly" : "faces sent by MPI"];
            totals.calls += 1;
            totals.bytes += double(face.bytes);
        }
        grid_.comm.receive(to + face.offset, arrives_directly(face) ? 0 : face.bytes,
                           grid_.neighbour(face.mu, face.step), face.zone());
        grid_.comm.send(from + face.offset, is_direct(face) ? 0 : face.bytes, grid_.neighbour(face.mu, -face.step),
                        face.zone());
    }
}

void Exchange::end() {
    if (is_local()) return;
    post();
    backend_.catch_up();
    grid_.comm.wait();
    for (const Face& face : faces_)
        if (is_staged() && !arrives_directly(face))
            backend_.copy_aside(ghosts() + face.offset, pinned_.get() + capacity_ + face.offset, face.bytes);
    backend_.end_copies();
}

} // namespace qslash
