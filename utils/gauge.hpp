// The gauge field that --gauge names: a file, or one that the library makes.
#pragma once

#include "lattice.hpp"

namespace command {

qslash_file_info probe_file(const std::string& path, const std::optional<Extents>& lattice);
double plaquette(const Gauge& gauge);

// Heatbath sweeps from the field as it is, with progress lines.
void thermalise(const Gauge& gauge, double beta, uint64_t seed, int sweeps);

struct Configuration {
    // A file's own extents are used; any other field needs --lattice.
    Configuration(const CommonOptions& common, const GaugeOptions& options);

    // Reads or makes the links, which can take long.
    void fill() const;

    struct Recipe {
        enum { file, unit, formula, heatbath } kind = file;
        std::string path;
        double beta = 0;
        uint64_t seed = default_seed;
        int sweeps = default_sweeps;
    } recipe;
    Lattice lattice;
    Gauge gauge;
};

} // namespace command
