// A Hermitian matrix on each chirality of each site. Lower precisions are made on first use. Collective.
#pragma once

#include "field/field.hpp"
#include "gauge/matrix_field.hpp"

namespace qslash {

class Links;

class Clover {
public:
    explicit Clover(Lattice& lattice, Precision precision = Precision::fp64);
    const Field& field(Precision precision = Precision::fp64);

    // The same term in the gauge of those links.
    std::shared_ptr<Clover> rotated;
    std::weak_ptr<Links> rotated_for;

private:
    Precision original_;
    std::array<Field, 4> fields_;
};

struct CloverParameters {
    double diagonal, csw_spatial, csw_temporal;
    bool open;
    double cf;

    bool operator==(const CloverParameters&) const = default;
};

// diagonal - (c_sw / 2) sum of gamma_mu gamma_nu F_mu,nu.
std::shared_ptr<Clover> build_clover(const MatrixField& links, const CloverParameters& parameters);

struct CloverInverse {
    std::shared_ptr<Clover> inverse;
    std::array<double, 2> log_det; // of what was inverted, on each parity
};

// C^-1 or, given a shift, (C^2 + shift)^-1. Refuses a singular one.
CloverInverse invert_clover(Clover& c, std::optional<double> shift);

} // namespace qslash
