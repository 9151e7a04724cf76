#include "comm/communicator.hpp"

#include <algorithm>
#include <cstdlib>
#include <omp.h>
#include <thread>

namespace qslash {
namespace {

constexpr int alarm_tag = 32767;

std::string_view line_at(std::string_view text, std::size_t at) {
    text.remove_prefix(text.substr(0, at).rfind('\n') + 1);
    return text.substr(0, text.find('\n'));
}

} // namespace

bool mpi_is_running() {
    int started = 0, finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started != 0 && finished == 0;
}

Communicator::Communicator(MPI_Comm parent, int place) {
    require(parent != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
    int joins_groups = 0;
    MPI_Comm_test_inter(parent, &joins_groups);
    require(joins_groups == 0, "the communicator is an intercommunicator");
    MPI_Comm_split(parent, 0, place, &comm_);
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &size_);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &node_rank_);
    MPI_Comm_size(node, &node_size_);
    MPI_Allreduce(&rank_, &node_, 1, MPI_INT, MPI_MIN, node);
    MPI_Comm_free(&node);
}

// Messages may be left over from a breakdown, and would reach the next communicator to get this one's number.
Communicator::~Communicator() {
    if (!mpi_is_running() || breakdown_) return;
    forget_messages();
    MPI_Comm_free(&comm_);
}

// Ranks that are not bound to cores would each start a thread on every core of the node.
int Communicator::threads() const {
    if (std::getenv("OMP_NUM_THREADS") != nullptr) return omp_get_max_threads();
    return std::clamp(int(std::thread::hardware_concurrency()) / node_size_, 1, omp_get_max_threads());
}

void Communicator::throw_if_broken() const {
    if (breakdown_) throw Breakdown(*breakdown_);
}

void Communicator::meet(std::span<std::int64_t> values, const std::optional<Cause>& failure) const {
    throw_if_broken();
    if (size_ == 1 && !failure) return;
    // Ranks that wait for a halo come to the meeting only if they are called.
    for (int rank = 0; failure && rank < size_; ++rank) {
        MPI_Request alarm = MPI_REQUEST_NULL;
        MPI_Isend(nullptr, 0, MPI_BYTE, rank, alarm_tag, comm_, &alarm);
        MPI_Request_free(&alarm);
    }
    close(early_, failure);
    Meeting meeting;
    open(meeting, values, failure.has_value());
    close(meeting, failure);
    std::copy_n(meeting.words.begin() + 1, values.size(), values.begin());
}

void Communicator::open(Meeting& meeting, std::span<const std::int64_t> values, bool failed) const {
    meeting.words = {failed ? 1 : 0};
    std::ranges::copy(values, meeting.words.begin() + 1);
    MPI_Iallreduce(MPI_IN_PLACE, meeting.words.data(), 1 + meeting_values, MPI_INT64_T, MPI_SUM, comm_,
                   &meeting.request);
}

void Communicator::close(Meeting& meeting, const std::optional<Cause>& failure) const {
    MPI_Wait(&meeting.request, MPI_STATUS_IGNORE);
    if (meeting.words[0] > 0) break_down(failure);
}

void Communicator::begin_sum(std::span<const std::int64_t> values) const {
    throw_if_broken();
    close(early_, {});
    open(early_, values.first(std::min(values.size(), meeting_values)), false);
}

void Communicator::end_sum(std::span<std::int64_t> values) const {
    throw_if_broken();
    close(early_, {});
    const std::size_t done = std::min(values.size(), meeting_values);
    std::copy_n(early_.words.begin() + 1, done, values.begin());
    if (done < values.size()) sum(values.subspan(done));
}

void Communicator::break_down(const std::optional<Cause>& failure) const {
    for (MPI_Request& request : receives_)
        if (request != MPI_REQUEST_NULL) MPI_Cancel(&request);
    MPI_Waitall(int(receives_.size()), receives_.data(), MPI_STATUSES_IGNORE);
    for (MPI_Request& request : sends_)
        if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);

    int first = failure ? rank_ : size_;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm_);
    const Cause cause = failure.value_or(Cause{Fault::internal, ""});
    Breakdown shared(cause.fault, "rank {} failed, and the context can only be destroyed: {}", rank_, cause.text);
    MPI_Bcast(&shared.fault, sizeof shared.fault, MPI_BYTE, first, comm_);
    MPI_Bcast(shared.text, sizeof shared.text, MPI_CHAR, first, comm_);
    throw Breakdown(breakdown_.emplace(shared));
}

void Communicator::sum(std::span<std::int64_t> values) const {
    if (values.size() <= meeting_values) return meet(values);
    reduce(values.data(), int(values.size()), MPI_INT64_T, MPI_SUM);
}

void Communicator::reduce(void* values, int count, MPI_Datatype type, MPI_Op op) const {
    meet();
    if (size_ > 1) MPI_Allreduce(MPI_IN_PLACE, values, count, type, op, comm_);
}

double Communicator::max(double value) const {
    reduce(&value, 1, MPI_DOUBLE, MPI_MAX);
    return value;
}

bool Communicator::any(bool value) const {
    std::int64_t count = value ? 1 : 0;
    meet({&count, 1});
    return count > 0;
}

std::string Communicator::broadcast(std::string text, int root) const {
    std::int64_t length = rank_ == root ? std::ssize(text) : 0;
    meet({&length, 1});
    text.resize(length);
    meet();
    if (size_ > 1) MPI_Bcast(text.data(), int(length), MPI_CHAR, root, comm_);
    return text;
}

void Communicator::agree(const std::string& lines) const {
    const auto hash = std::int64_t(std::hash<std::string>()(lines) >> 24); // which leaves room for the sum
    std::int64_t total = hash;
    meet({&total, 1});
    if (total == hash * size_) return;
    const std::string first = broadcast(lines);
    together([&] {
        const std::size_t at = std::ranges::mismatch(lines, first).in1 - lines.begin();
        require(lines == first, "the ranks disagree: {} on rank 0, but {} on rank {}", line_at(first, at),
                line_at(lines, at), rank_);
    });
}

void Communicator::start(bool sending, const char* data, std::size_t bytes, int rank, int tag) const {
    throw_if_broken();
    constexpr std::size_t longest = 1 << 30; // MPI counts in int
    for (std::size_t at = 0; at == 0 || at < bytes; at += longest) {
        const int count = int(std::min(longest, bytes - at));
        const auto [entry, fresh] = persistent_.try_emplace({sending, data + at, count, rank, tag});
        MPI_Request* request = &entry->second;
        if (fresh && sending) MPI_Send_init(data + at, count, MPI_BYTE, rank, tag, comm_, request);
        if (fresh && !sending) MPI_Recv_init(const_cast<char*>(data + at), count, MPI_BYTE, rank, tag, comm_, request);
        (sending ? sends_ : receives_).push_back(*request);
        MPI_Start(request);
    }
}

void Communicator::forget_messages() const {
    for (auto& [message, request] : persistent_) MPI_Request_free(&request);
    persistent_.clear();
}

void Communicator::wait() const {
    for (std::vector<MPI_Request>* requests : {&receives_, &sends_}) {
        for (int done = 0, alarm = 0; done == 0;) {
            MPI_Testall(int(requests->size()), requests->data(), &done, MPI_STATUSES_IGNORE);
            if (done == 0) MPI_Iprobe(MPI_ANY_SOURCE, alarm_tag, comm_, &alarm, MPI_STATUS_IGNORE);
            if (alarm != 0) meet();
        }
        requests->clear();
    }
}

void Communicator::share(const std::optional<Error>& error) const {
    if (!any(error.has_value())) return;
    const int first = -int(max(error ? -rank_ : -size_));
    const auto fault = Fault(int(max(rank_ == first ? int(error->fault) : 0)));
    throw Error(fault, broadcast(error ? error->what() : "", first));
}

} // namespace qslash
