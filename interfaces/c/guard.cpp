// What every call does before and after its work.
#include "handles.hpp"

using namespace qslash;

namespace {

// Not a string, since a message must be kept when memory has run out. There is room for the longest path.
thread_local char last_error[5000];

} // namespace

qslash_status qslash::report_error() noexcept {
    const Cause cause = current_cause();
    *fmt::format_to_n(last_error, sizeof last_error - 1, "{}", cause.text).out = 0;
    return qslash_status(cause.fault);
}

const char* qslash_last_error(void) { return last_error; }

void qslash::check_arguments(const Communicator& comm, const char* call, const qslash_context_s* handle,
                             Pointers pointers, Shares shared) {
    const bool complete = !std::ranges::contains(pointers, nullptr);
    if (comm.size() > 1) {
        Lines lines;
        lines.add("the call", call);
        lines.add("the first argument", handle);
        lines.text += complete ? "all is given\n" : "an argument is NULL\n";
        for (const Shared& argument : shared) argument.add(lines, argument);
        comm.agree(lines.text);
    }
    require(complete, "an argument is NULL");
}
