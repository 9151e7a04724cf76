// The ranks of a job. Every member function but the accessors is collective.
//
// Every collective starts with a meeting: one MPI_Iallreduce, always of the same size. So a rank that has broken down
// can join whichever one the others are in, and tell them.
#pragma once

#include "base/error.hpp"

#include <array>
#include <cstdint>
#include <map>
#include <mpi.h>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace qslash {

class Communicator {
public:
    // Works on a copy, so that our messages never meet the host's. Its ranks are in the order of their places, and then
    // in the parent's. It allocates nothing, since it could not yet tell the others of a failure.
    explicit Communicator(MPI_Comm parent, int place = 0);
    ~Communicator();
    Communicator(const Communicator&) = delete;
    Communicator& operator=(const Communicator&) = delete;

    int rank() const { return rank_; }
    int size() const { return size_; }
    int node() const { return node_; } // its lowest rank
    int node_rank() const { return node_rank_; }
    int node_size() const { return node_size_; }
    // For this rank's loops on the host.
    int threads() const;
    // How often `call` has been entered, which is the same on all ranks.
    std::int64_t calls() const { return calls_; }

    void sum(std::span<std::int64_t> values) const;
    // The same in two steps. Other calls may come between them.
    void begin_sum(std::span<const std::int64_t> values) const;
    void end_sum(std::span<std::int64_t> values) const;
    void reduce(void* values, int count, MPI_Datatype type, MPI_Op op) const;
    double max(double value) const;
    bool any(bool value) const;
    std::string broadcast(std::string text, int root = 0) const;
    // Refuses text that is not the same on all ranks, and quotes the first line that differs.
    void agree(const std::string& lines) const;

    // Start a message, with a request that is kept for the next like it. `wait` ends all that have been started.
    void send(const char* data, std::size_t bytes, int to, int tag) const { start(true, data, bytes, to, tag); }
    void receive(char* data, std::size_t bytes, int from, int tag) const { start(false, data, bytes, from, tag); }
    void forget_messages() const;
    void wait() const;

    // Runs work that holds no collective call and may fail on some ranks only. If it does, all ranks throw the error
    // of the lowest such rank, so that none is left waiting for the others.
    template <class Work>
    void together(Work&& work) const {
        std::optional<Error> error;
        try {
            work();
        } catch (const std::exception&) {
            const Cause cause = current_cause();
            error.emplace(cause.fault, cause.text);
        }
        share(error);
    }

    // Runs a whole call of the API. Any exception but an Error may be this rank's alone, and may have left a cache half
    // built. So all ranks throw the same Breakdown, now and in every later call.
    template <class Work>
    void call(Work&& work) const {
        throw_if_broken();
        ++calls_;
        try {
            work();
        } catch (const Error&) {
            meet();
            throw;
        } catch (...) {
            meet({}, current_cause());
        }
        meet();
    }

private:
    // Enough for the sums of one column, so that an iteration of a solver needs no second message.
    static constexpr std::size_t meeting_values = 288;
    struct Meeting {
        MPI_Request request = MPI_REQUEST_NULL;
        std::array<std::int64_t, 1 + meeting_values> words{}; // the first counts failures
    };

    void throw_if_broken() const;
    void start(bool sending, const char* data, std::size_t bytes, int rank, int tag) const;
    void open(Meeting& meeting, std::span<const std::int64_t> values, bool failed) const;
    void close(Meeting& meeting, const std::optional<Cause>& failure) const;
    // Sums the values, which must be few. Throws if any rank brings a failure.
    void meet(std::span<std::int64_t> values = {}, const std::optional<Cause>& failure = {}) const;
    [[noreturn]] void break_down(const std::optional<Cause>& failure) const;
    void share(const std::optional<Error>& error) const;

    MPI_Comm comm_ = MPI_COMM_NULL;
    int rank_ = 0, size_ = 1, node_ = 0, node_rank_ = 0, node_size_ = 1;
    mutable std::int64_t calls_ = 0;
    mutable std::vector<MPI_Request> receives_, sends_; // in flight
    mutable std::map<std::tuple<bool, const char*, int, int, int>, MPI_Request> persistent_;
    mutable Meeting early_; // of a sum in two steps
    mutable std::optional<Breakdown> breakdown_;
};

// Between MPI_Init and MPI_Finalize.
bool mpi_is_running();

} // namespace qslash
