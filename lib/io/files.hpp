// Gauge and SciDAC files. Every function is collective, and throws the same error on all ranks.
// Arrays hold this rank's sites in lexicographic order; links are [site][mu][row][column][re, im].
#pragma once

#include "comm/process_grid.hpp"

namespace qslash {

struct GaugeFileInfo {
    std::string format; // "nersc", "ildg", "scidac", "milc" or "openqcd"
    Extents lattice{};
    int bits = 0;
    bool has_checksum = false;
    std::optional<double> plaquette; // as the file states it, normalised to 1
    double plaquette_tolerance = 0;  // what the file's precision and the stated digits allow
};

// Reads the header alone. `lattice` is needed if the file states no extents, and must match if it does.
GaugeFileInfo probe_gauge_file(const Communicator& comm, const std::string& path,
                               const std::optional<Extents>& lattice);

// Verifies the checksum. The caller measures the plaquette and passes it to verify_plaquette.
GaugeFileInfo read_gauge_file(const ProcessGrid& grid, const std::string& path, double* links);
void verify_plaquette(const GaugeFileInfo& info, const std::string& path, double measured);

void write_ildg(const ProcessGrid& grid, const std::string& path, const double* links, double plaquette);
void write_nersc(const ProcessGrid& grid, const std::string& path, const double* links, double plaquette);

// Fields are [record][site][component][re, im].
void write_scidac(const ProcessGrid& grid, const std::string& path, const double* data, int components, int records,
                  const std::string& description);
void read_scidac(const ProcessGrid& grid, const std::string& path, double* data, int components, int records);

} // namespace qslash
