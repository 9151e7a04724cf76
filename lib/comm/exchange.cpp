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
    grid_.comm.wait();
    if (pinned_) backend_.copy_in(ghosts(), pinned_.get() + capacity_, used());
}

void Exchange::post(const char* send, char* receive) {
    for (const Face& face : faces_)
        grid_.comm.pass(send + face.offset, grid_.neighbour(face.mu, -face.step), receive + face.offset,
                        grid_.neighbour(face.mu, face.step), face.bytes, 2 * face.mu + (face.step > 0 ? 1 : 0));
}

} // namespace qslash
