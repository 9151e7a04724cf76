#include "gauge/links.hpp"

#include "comm/sums.hpp"
#include "gauge/temporal_gauge.hpp"

#include <cmath>

namespace qslash {
namespace {

// The error that compression may add to a link, in half, single and double precision: about that of rounding it.
constexpr std::array<double, 3> allowed_error = {3e-5, 1e-6, 2e-14};

// Many slices share each link, so its bytes matter less than unpacking it, and than what rounding it costs a solver.
constexpr int few_slices = 4;
bool is_wide(Precision precision, int slices) { return precision == Precision::half && slices > few_slices; }

} // namespace

Links::Links(const MatrixField& field, const LinkPhases& phases, LinkForm least, const MatrixView& rotation)
    : field_(field), phases_(phases), rotation_(rotation) {
    Lattice& lattice = field.lattice();
    const double unit_error = rotation.data != nullptr ? allowed_error[0] / 10 : allowed_error[2] / 2;
    std::vector<double> found;
    const auto inspect = [&] {
        const Array<double> maxima(lattice.backend, InspectLinks::count);
        launch_on_sites(lattice, InspectLinks{source(), scale_, unit_error, maxima.data()}, "inspect links", 4, 4);
        const std::vector<double> here = maxima.read();
        t_begin_ = lattice.geometry.extent[3] - int(here[InspectLinks::t_from_end]);
        t_count_ = std::max(0, int(here[InspectLinks::t_from_start]) - t_begin_);
        found = read_maxima(lattice.backend, maxima);
    };
    inspect();
    // Fixed point needs entries within [-1, 1], and long links are unitary only once their coefficient is taken out.
    if (const double largest = found[InspectLinks::largest_norm]; largest > 0 && std::abs(largest - 1) > 1e-5) {
        require(largest < 1e30, "the links have entries of size {:.1e}", largest);
        scale_ = largest;
        inspect();
    }
    if (phases.staggered) least = std::max(least, LinkForm::u3);
    for (int p = 0; p < 3; ++p) {
        const auto fits = [&](LinkForm form, int error) { return least <= form && found[error] <= allowed_error[p]; };
        form_[p] = fits(LinkForm::su3, InspectLinks::su3_error) ? LinkForm::su3
                   : fits(LinkForm::u3, InspectLinks::u3_error) ? LinkForm::u3
                                                                : LinkForm::full;
    }
    worth_fixing_ = form_[0] != LinkForm::full && !phases.staggered && lattice.comm.any(t_count_ > 1) &&
                    lattice.geometry.extent[3] > 2;
}

std::shared_ptr<Links> Links::rotated(const MatrixField& field, const LinkPhases& phases, const MatrixView& g,
                                      int slices) {
    auto links = std::make_shared<Links>(field, phases, LinkForm::su3, g);
    // Links that stay in cache are not worth compressing.
    if (!field.lattice().backend.is_gpu() && field.lattice().geometry.sites <= cached_sites)
        links->form_[int(Precision::half)] = LinkForm::full;
    links->view(Precision::half, slices);
    if (field.lattice().backend.is_gpu()) links->view(Precision::rough, slices);
    return links;
}

TemporalGauge* Links::to_temporal_gauge(int slices) {
    auto& fixed = fixed_[is_wide(Precision::half, slices) ? 1 : 0];
    if (fixed || !worth_fixing_) return fixed.get();
    const auto made = std::make_shared<TemporalGauge>(field_, phases_, slices);
    // Time links outside SU(3) stay as they are.
    worth_fixing_ = field_.lattice().comm.any(made->links()->temporal_gauge());
    if (worth_fixing_) fixed = made;
    return fixed.get();
}

void Links::accompany(double scale) {
    LinkForm& form = form_[int(Precision::half)];
    form = form == LinkForm::u3 && 16 * scale_ < scale ? LinkForm::coarse : LinkForm::full;
}

LinkView Links::view(Precision precision, int slices) {
    const bool wide = is_wide(precision, slices);
    // Rebuilding the third row of a rough link pays only where it is neither shared nor still in cache.
    const bool from_memory = slices <= few_slices && field_.lattice().geometry.sites > 150000;
    const LinkForm rough = from_memory && form(Precision::half) == LinkForm::su3 ? LinkForm::bytes : LinkForm::coarse;
    const LinkForm stored = wide ? LinkForm::full : precision == Precision::rough ? rough : form(precision);
    if (wide) precision = Precision::single;
    Lattice& lattice = field_.lattice();
    const Geometry& g = lattice.geometry;
    int ghost_sites = 0;
    for (int mu = 0; mu < 4; ++mu)
        if (g.partitioned[mu]) ghost_sites = std::max(ghost_sites, phases_.reach * g.face(mu));
    const int identity = padded(g.sites) + padded(ghost_sites), sites = identity + site_padding;
    const int site_bytes = 4 * int(stored) * complex_bytes(precision);
    const std::int64_t parity_bytes = std::int64_t(sites) * site_bytes;

    Memory& packed = packed_[{precision, stored}];
    const bool fresh = !packed;
    if (fresh) packed = lattice.backend.allocate(2 * parity_bytes);
    const View view{packed.get(), parity_bytes,
                    site_bytes * block_sites(lattice.backend.target, word_bytes(precision))};
    LinkView links{view, stored, padded(g.sites), identity, t_begin_ * g.face(3), (t_begin_ + t_count_) * g.face(3)};
    if (fresh)
        lattice.backend.launch(PackLinks{source(), scale_, precision, links}, {sites, 4, 2},
                               {"pack links", 2.0 * sites * (site_bytes + 4.0 * sizeof(Matrix))});
    if (wide) links.form = LinkForm::wide;
    return links;
}

} // namespace qslash
