// Everything that the command prints. Only the root rank writes.
#pragma once

#include "lattice.hpp"

#include <cstdio>
#include <nlohmann/json_fwd.hpp>

namespace command {

using Json = nlohmann::ordered_json;

void print_line(std::FILE* stream, const std::string& line);
void print_json(const Json& report);
// The report as JSON or, for people, as a table of its entries followed by its correlator and its profile.
void print_report(const CommonOptions& options, Json report, const Profile& profile);
void print_profile(std::FILE* stream, const Profile& profile);

Json describe(const Lattice& lattice);
Json describe(const Profile& profile);
// The worst column's iterations and residual, how the solve started, and what it fell back to.
Json describe(const std::vector<qslash_result>& results);

// Lines on standard error, at most one every few seconds, so that short work stays quiet.
class Progress {
public:
    void update(const std::string& line);

private:
    double last = MPI_Wtime();
};

} // namespace command
