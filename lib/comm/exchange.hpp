// Moves faces in back-end memory to the neighbouring ranks' ghost buffers. Every call is collective.
#pragma once

#include "backend/backend.hpp"
#include "comm/process_grid.hpp"

namespace qslash {

enum class Transport {
    staged, // a GPU's faces pass through pinned host memory
    mpi,    // MPI gets the back end's own buffers
    direct  // kernels write into the ghost buffers that they can reach, and the other faces go by MPI
};

// Bytes [offset, offset + bytes) of the send buffer of the neighbour at `step` in direction mu arrive at the same
// place in this rank's ghost buffer.
struct Face {
    int mu, step;
    std::size_t offset, bytes;

    int zone() const { return 2 * mu + (step > 0 ? 0 : 1); }
};

class Exchange {
public:
    // Refuses a transport that this back end and this MPI do not have.
    Exchange(Backend& backend, const ProcessGrid& grid, std::optional<Transport> wanted);

    // Those that are worth timing, the likeliest first.
    const std::vector<Transport>& transports() const { return transports_; }
    // On one rank faces are packed straight into the ghost buffer, and the host has nothing to do.
    bool is_local() const { return grid_.comm.size() == 1 && transports_[0] == Transport::direct; }

    // Starts an exchange by MPI, with both buffers at least this large.
    void reserve(std::size_t bytes) { reserve(bytes, by_mpi_); }
    char* send() const { return send_.get(); }
    // One that may be direct must move both faces of every partitioned direction, each from its own send buffer.
    void reserve(std::size_t bytes, Transport transport);
    char* send(const Face& face) const { return send(face, turn_); }
    char* ghosts() const { return ghosts_.get() + part(turn_); }
    // Once this exchange has ended, the faces of the next may be written here. That one then starts with `follow`
    // instead of `reserve`, and has the same size and transport.
    char* send_next(const Face& face);
    void follow(std::size_t bytes);
    void release();

    // Work launched between these calls overlaps the messages, and may not touch the buffers. A GPU's messages leave
    // at `end`, or at `post` if that comes first.
    void begin(std::vector<Face> faces);
    void post();
    void end();

private:
    void connect();
    bool is_direct(const Face& face) const { return now_ == Transport::direct && peers_[face.zone()] != nullptr; }
    bool arrives_directly(const Face& face) const { return now_ == Transport::direct && reached_[face.zone()] != 0; }
    bool is_staged() const { return (now_ == Transport::direct ? by_mpi_ : now_) == Transport::staged; }
    // Direct exchanges use the second and third parts of the ghost buffer in turn. A neighbour that has sent one
    // exchange's signal has finished with the exchange before it, so that part is free again.
    std::size_t part(int turn) const { return now_ == Transport::direct ? (1 + turn) * capacity_ : 0; }
    char* send(const Face& face, int turn) const {
        return is_direct(face) ? peers_[face.zone()].get() + part(turn) : send();
    }

    Backend& backend_;
    const ProcessGrid& grid_;
    std::vector<Transport> transports_;
    Transport by_mpi_, now_;
    int turn_ = 0;
    bool posted_ = false;
    bool written_ahead_ = false;
    std::size_t bytes_ = 0, capacity_ = 0;
    Memory send_, ghosts_, pinned_;
    std::array<Memory, 8> peers_;   // for each zone, the ghost buffer that this rank fills, if it can reach it
    std::array<char, 8> reached_{}; // and whether the neighbour can reach ours
    std::vector<Face> faces_;
};

} // namespace qslash
