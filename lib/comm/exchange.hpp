// Moves faces in back-end memory to the neighbouring ranks' ghost buffers, over MPI. Every call is collective.
#pragma once

#include "backend/backend.hpp"
#include "comm/process_grid.hpp"

namespace qslash {

// Bytes [offset, offset + bytes) of the send buffer of the neighbour at `step` in direction mu arrive at the same
// place in this rank's ghost buffer.
struct Face {
    int mu, step;
    std::size_t offset, bytes;
};

class Exchange {
public:
    Exchange(Backend& backend, const ProcessGrid& grid) : backend_(backend), grid_(grid) {}

    // Makes both buffers at least this large.
    void reserve(std::size_t bytes);
    void release();
    char* send() const { return send_.get(); }
    char* ghosts() const { return ghosts_.get(); }

    // Work launched between these two calls overlaps the messages, and may not touch the buffers.
    void begin(std::vector<Face> faces);
    void end();

private:
    void post(const char* send, char* receive);
    std::size_t used() const { return faces_.back().offset + faces_.back().bytes; }

    Backend& backend_;
    const ProcessGrid& grid_;
    std::size_t capacity_ = 0;
    Memory send_, ghosts_, pinned_;
    std::vector<Face> faces_;
};

} // namespace qslash
