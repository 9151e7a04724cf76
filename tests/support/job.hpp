// A host's job that makes every kind of call, for tests of what must hold for all of them.
#pragma once

#include <functional>

#include "solver.hpp"

namespace test {

using Call = std::function<qslash_status()>;
// Is given the text of each call, and must either make it succeed or throw.
using Runner = std::function<void(const char* text, const Call& call)>;

void run_once(const char* text, const Call& call);

// Returns this rank's part of the results, whose bits are always the same. Every input array lies in memory that
// cannot be written, and ends where memory that cannot be read begins. The job writes a file at `path`.
Array whole_job(const Lattice& lattice, const std::string& path, const Runner& run = run_once);

// A small lattice that has halos even on one rank.
qslash_context_options job_options(const Backend& backend);

} // namespace test
