// What lasts from qudaInit to qudaFinalize. MILC passes its links anew in every call and does not always say when it
// has changed them, so what is on the back end is recognised by a hash of every byte.
#pragma once

#include "base/error.hpp"
#include "qslash.hpp"
#include "quda_milc_interface.h"

#include <deque>
#include <optional>

namespace qslash::milc {

// Links on the back end, and the operator on them if there is one.
struct Resident {
    std::optional<std::uint64_t> hash;
    GaugeHandle gauge;
    OperatorHandle op;
    qslash_action action{};
};

struct Session {
    Session(MPI_Comm communicator, const QudaInitArgs_t& args);

    // Says how the arrays of this call are laid out.
    void use(const qslash_layout& layout) const { check(qslash_context_set_layout(context, &layout)); }
    // Of arrays with 72 reals on each site, like links and the clover term. They may be NULL.
    std::uint64_t hash(int precision, std::initializer_list<const void*> arrays, double extra = 0) const;
    // Whether every rank has that content there.
    bool holds(const Resident& resident, std::uint64_t hash) const;
    GaugeHandle new_gauge() const;
    void log(QudaVerbosity level, std::string_view text) const;

    MPI_Comm comm;
    int rank = 0;
    QudaVerbosity verbosity;
    ContextHandle context;
    qslash_context_info info{};

    std::deque<Resident> staggered; // the last used first
    Resident clover, smearing;
    GaugeHandle unit_links; // every operator needs a gauge field, even one that has fat links from the host
};

Session& session();
qslash_layout layout(int precision);

[[noreturn]] void abort_job(std::string_view call, std::string_view why);

// The body of each of MILC's calls.
template <class Work>
auto serve(std::string_view call, const Work& work) {
    try {
        return work();
    } catch (const std::exception& error) {
        abort_job(call, error.what());
    }
}

} // namespace qslash::milc
