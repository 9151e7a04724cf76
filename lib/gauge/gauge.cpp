#include "gauge/gauge.hpp"

#include "comm/sums.hpp"
#include "gauge/smear.hpp"

#include <climits>
#include <cmath>

namespace qslash {
namespace {

void fill(const MatrixField& field, bool unit, std::uint64_t seed) {
    launch_on_sites(field.lattice(), FillLinks{field.view(), field.lattice().geometry, unit, seed}, "fill links", 4, 0);
    field.exchange();
}

} // namespace

Gauge::Gauge(Lattice& lattice) : field_(lattice) { fill(field_, true, 0); }

void Gauge::changed() {
    ++version_;
    links_.clear();
}

void Gauge::replace(const MatrixField& field) {
    changed();
    field_ = field;
}

void Gauge::project() {
    changed();
    project_unitary(field_);
}

void Gauge::fill_formula(std::uint64_t seed) {
    changed();
    fill(field_, false, seed);
}

void Gauge::heatbath(double beta, std::uint64_t seed, int first_sweep, int sweeps) {
    require(std::isfinite(beta) && beta >= 0, "beta is {}; it must be finite and not negative", beta);
    require(first_sweep >= 0 && sweeps >= 0, "sweep numbers may not be negative");
    require(sweeps <= INT_MAX - first_sweep, "sweep numbers may not pass {}", INT_MAX);
    changed();
    const Geometry& g = lattice().geometry;
    for (int sweep = 0; sweep < sweeps; ++sweep)
        for (int pass = 0; pass < 5; ++pass)
            for (int mu = 0; mu < 4; ++mu)
                for (int parity = 0; parity < 2; ++parity) {
                    lattice().backend.launch(
                        UpdateLinks{field_.view(), g, mu, parity, pass > 0, beta, seed, first_sweep + sweep},
                        {.sites = g.sites},
                        {pass > 0 ? "overrelaxation" : "heatbath", 9.0 * sizeof(Matrix) * g.sites,
                         13.0 * 198 * g.sites});
                    field_.exchange(mu, 1);
                }
}

std::shared_ptr<Links> Gauge::links(const LinkPhases& phases) {
    std::erase_if(links_, [](const auto& known) { return known.expired(); });
    const auto found = std::ranges::find(links_, phases, [](const auto& known) { return known.lock()->phases(); });
    // Some ranks may have destroyed the last operator that used them.
    if (!lattice().comm.any(found == links_.end())) return found->lock();
    if (found != links_.end()) links_.erase(found);
    auto made = std::make_shared<Links>(field_, phases);
    links_.push_back(made);
    return made;
}

std::pair<double, double> plaquette_parts(const MatrixField& links) {
    Lattice& lattice = links.lattice();
    const Sums sums(lattice.backend, 1, 2);
    launch_on_sites(lattice, Plaquette{links.view(), lattice.geometry, sums.view()}, "plaquette", 4, 12);
    const auto totals = sums.read()[0];
    const double terms = 9 * double(volume(lattice.grid.global));
    return {totals[0] / terms, totals[1] / terms};
}

double plaquette(const MatrixField& links) {
    const auto [spatial, temporal] = plaquette_parts(links);
    return (spatial + temporal) / 2;
}

} // namespace qslash
