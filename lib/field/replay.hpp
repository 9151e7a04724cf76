// Launches that are the same every time. Once they have run, and so are tuned, a GPU replays a recording of them.
#pragma once

#include "field/lattice.hpp"

namespace qslash {

class Replay {
public:
    void operator()(Lattice& lattice, const std::function<void()>& work) {
        recording_ ? recording_() : work();
        // The GPU is busy meanwhile.
        if (!std::exchange(has_run_, true) && lattice.can_record()) recording_ = lattice.backend.record(work);
    }

private:
    bool has_run_ = false;
    std::function<void()> recording_;
};

} // namespace qslash
