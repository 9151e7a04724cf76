// A library context as the command line describes it.
#pragma once

#include "handles.hpp"
#include "options.hpp"

namespace command {

using Profile = std::vector<qslash_profile_entry>;

struct Lattice {
    Lattice(const CommonOptions& options, const Extents& global);

    // The site's number on this rank, if this rank has it.
    std::optional<size_t> local_site(const Extents& coordinates) const;
    // The kernels that have run since `earlier` was taken, longest first. Empty without --profile.
    Profile profile(const Profile& earlier = {}) const;

    Extents extents;
    Context context;
    qslash_context_info info{};
    bool profiling;
};

// The library's defaults, with the user's choices in their place.
qslash_solver_options solver_options(const SolverOptions& chosen);

} // namespace command
