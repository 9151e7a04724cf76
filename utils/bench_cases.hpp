// The benchmark cases. A name composes an action, a task and a size: hisq-cg-32, wilson-hop-half-batch-16.
#pragma once

#include "options.hpp"

namespace command {

enum class Task {
    hop,        // H from odd to even sites, on resident fields
    apply,      // the symmetric Schur operator, on resident fields
    setup,      // new links from the host, and all that S derives from them
    cg,         // the positive even-site system, for random sources
    multishift, // the same with ten shifts
    propagator, // D, for the point sources at the origin
    multigrid   // the same by multigrid, for the first of those sources or for all
};

struct Case {
    std::string name;
    Task task = Task::hop;
    ActionOptions action;
    Extents lattice{};
    qslash_precision precision = QSLASH_PRECISION_AUTO;
    int columns = 1;
    bool cpu_case = false; // runs on the CPU unless --backend is given, and times its hop as well

    bool point_sources() const { return task == Task::propagator || task == Task::multigrid; }
    bool solves() const { return task != Task::hop && task != Task::apply && task != Task::setup; }
};

// The cases and groups that the words name, in their order, with the command line's overrides in place.
std::vector<Case> select_cases(const std::vector<std::string>& words, const Options& options);

void list_cases(const Options& options);

} // namespace command
