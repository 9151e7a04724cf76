#include "comm/exchange.hpp"

namespace qslash {

void Exchange::reserve(std::size_t bytes) {
    if (bytes <= capacity_) return;
    release();
    send_ = backend_.allocate(bytes);
    ghosts_ = backend_.allocate(bytes);
    backend_.comm.together([&] { pinned_ = backend_.allocate_pinned(2 * bytes); });
    capacity_ = bytes;
}

void Exchange::release() {
    backend_.synchronize();
    capacity_ = 0;
    send_ = ghosts_ = pinned_ = nullptr;
}

void Exchange::begin(std::vector<Face> faces) {
    faces_ = std::move(faces);
    if (pinned_)
        backend_.begin_copy_out(pinned_.get(), send(), used());
    else
        post(send(), ghosts());
}

void Exchange::end() {
    if (pinned_) {
        backend_.end_copy_out();
        post(pinned_.get(), pinned_.get() + capacity_);
    }
    MPI_Waitall(int(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    requests_.clear();
    if (pinned_) backend_.copy_in(ghosts(), pinned_.get() + capacity_, used());
}

void Exchange::post(const char* send, char* receive) {
    constexpr std::size_t longest = 1 << 30; // MPI counts in int
    for (const Face& face : faces_) {
        const int tag = 2 * face.mu + (face.step > 0 ? 1 : 0);
        const std::size_t end = face.offset + face.bytes;
        for (std::size_t at = face.offset; at < end; at += longest) {
            const int bytes = int(std::min(longest, end - at));
            MPI_Irecv(receive + at, bytes, MPI_BYTE, grid_.neighbour(face.mu, face.step), tag, grid_.comm.mpi(),
                      &requests_.emplace_back());
            MPI_Isend(send + at, bytes, MPI_BYTE, grid_.neighbour(face.mu, -face.step), tag, grid_.comm.mpi(),
                      &requests_.emplace_back());
        }
    }
}

} // namespace qslash
