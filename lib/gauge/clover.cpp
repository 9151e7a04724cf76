#include "gauge/clover.hpp"

#include "comm/sums.hpp"
#include "field/blas.hpp"

namespace qslash {

Clover::Clover(Lattice& lattice, Precision precision) : original_(precision) {
    fields_[int(precision)] = Field(lattice, {.precision = precision, .components = 18, .slices = 2});
}

const Field& Clover::field(Precision precision) {
    Field& wanted = fields_[int(precision)];
    if (!wanted) {
        const Field& original = fields_[int(original_)];
        wanted = Field(original.lattice(), original.layout().in(precision));
        copy(wanted, original);
    }
    return wanted;
}

std::shared_ptr<Clover> build_clover(const MatrixField& links, const CloverParameters& p) {
    Lattice& lattice = links.lattice();
    auto clover = std::make_shared<Clover>(lattice);
    const Field& out = clover->field();
    launch_on_sites(lattice,
                    BuildClover{links.view(),
                                lattice.geometry,
                                {out.view(0), out.view(1)},
                                p.diagonal,
                                p.csw_spatial,
                                p.csw_temporal,
                                p.open,
                                p.cf},
                    "build clover", 8, 72);
    return clover;
}

CloverInverse invert_clover(Clover& c, std::optional<double> shift) {
    const Field& in = c.field();
    Lattice& lattice = in.lattice();
    auto inverse = std::make_shared<Clover>(lattice);
    const Field& out = inverse->field();
    const Sums sums(lattice.backend, 2, 1);
    const Array<double> singular(lattice.backend, 1);
    launch_on_sites(lattice,
                    InvertClover{lattice.geometry,
                                 {in.view(0), in.view(1)},
                                 {out.view(0), out.view(1)},
                                 shift.has_value(),
                                 shift.value_or(0),
                                 sums.view(),
                                 singular.data()},
                    "invert clover", 8, 18);
    require(read_maxima(lattice.backend, singular)[0] == 0,
            "the site term is singular: the clover term, with this mass, has no inverse on some site");
    const auto log_det = sums.read();
    return {inverse, {log_det[0][0], log_det[1][0]}};
}

} // namespace qslash
