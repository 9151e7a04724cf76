#include "gauge/temporal_gauge.hpp"

namespace qslash {

TemporalGauge::TemporalGauge(const MatrixField& field, const LinkPhases& phases, int slices)
    : rows_(field.lattice(), {.precision = Precision::single, .components = 6}) {
    Lattice& lattice = field.lattice();
    const Geometry& geometry = lattice.geometry;
    const MatrixField g(lattice, 1, 1);
    rows_.zero();
    lattice.backend.launch(FixTemporalGauge{field[3], g[0], {rows_.view(0), rows_.view(1)}, geometry},
                           {.sites = geometry.face(3), .columns = 2},
                           {"fix temporal gauge", 4.0 * geometry.sites * sizeof(Matrix)});
    g.exchange(0, 1);
    links_ = Links::rotated(field, phases, g[0], slices);
}

std::shared_ptr<Clover> TemporalGauge::clover(const std::shared_ptr<Clover>& original) const {
    if (!original) return nullptr;
    if (original->rotated_for.lock() == links_) return original->rotated;
    Lattice& lattice = rows_.lattice();
    const auto rotated = std::make_shared<Clover>(lattice, Precision::half);
    const Field &in = original->field(), &out = rotated->field(Precision::half);
    for (const int parity : {0, 1})
        lattice.backend.launch(RotateClover{rows_.view(parity), in.view(parity), out.view(parity)}, in.domain(),
                               {"rotate clover", in.bytes() + out.bytes()});
    original->rotated_for = links_;
    return original->rotated = rotated;
}

void TemporalGauge::rotate(const Field& out, const Field& in, bool adjoint, PerColumn<int> skip) const {
    const bool add = in.layout().precision == Precision::single;
    for (const int parity : parities(out.layout().sites))
        out.lattice().backend.launch(RotateField{rows_.view(parity), in.view(parity), out.view(parity), adjoint, add},
                                     out.domain(skip), {"rotate field", in.bytes() + (add ? 2 : 1) * out.bytes()});
}

} // namespace qslash
