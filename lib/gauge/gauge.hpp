// A gauge field. Whatever is derived from it keeps the version it saw, and so can tell when it is stale.
#pragma once

#include "gauge/links.hpp"

namespace qslash {

class Gauge {
public:
    // Unit links.
    explicit Gauge(Lattice& lattice);

    Lattice& lattice() const { return field_.lattice(); }
    const MatrixField& field() const { return field_; }
    std::uint64_t version() const { return version_; }

    void replace(const MatrixField& field);
    void project();
    void fill_formula(std::uint64_t seed);
    // Each sweep is one heatbath and four overrelaxation passes.
    void heatbath(double beta, std::uint64_t seed, int first_sweep, int sweeps);

    // Operators that want the same phases share their links.
    std::shared_ptr<Links> links(const LinkPhases& phases);

private:
    void changed();

    MatrixField field_;
    std::uint64_t version_ = 0;
    std::vector<std::weak_ptr<Links>> links_;
};

// The mean of Re tr P / 3: over all planes, and over the spatial and the temporal ones.
double plaquette(const MatrixField& links);
std::pair<double, double> plaquette_parts(const MatrixField& links);

} // namespace qslash
