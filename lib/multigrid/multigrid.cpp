#include "multigrid/multigrid.hpp"

#include "multigrid/near_null.hpp"

namespace qslash {
namespace {

constexpr std::uint64_t seed = 0x3A17;

// A refresh gets a part of the iterations, on level 0 and on the others, whose vectors start from those of level 0.
constexpr std::array<int, 2> refresh_divisor = {8, 3};
// |S v| / |v| is about 1 for vectors that have nothing to do with the links.
constexpr double unrelated = 0.6;

template <class Operator, class Vector>
void fill(const Prolongator<Vector>& p, const Operator& d, const Vector& vectors) {
    const Vector whole = d.make(Sites::all, 1);
    for (int k = 0; k < vectors.columns(); ++k) {
        add(whole.part(Sites::even), 0, 1, vectors.columns(k, 1));
        d.complete(whole);
        p.set_vector(k, whole);
    }
}

} // namespace

Multigrid::Multigrid(Dirac& dirac, const qslash_multigrid_options& options)
    : dirac_(dirac), options_(options), steps_(choose_levels(dirac.lattice(), dirac.action(), options)) {}

void Multigrid::report(int level, int iteration, double residual) const {
    Lattice& lattice = dirac_.lattice();
    lattice.log(Verbosity::verbose, "multigrid set-up, level {}, iteration {}: |S v| / |v| is {:.2e}", level, iteration,
                residual);
    if (lattice.call_host([&] {
            return options_.progress != nullptr ? options_.progress(options_.user, level, iteration, residual) : 0;
        }))
        fail(Fault::not_converged, "the multigrid set-up was cancelled");
}

void Multigrid::refresh() {
    if (gauge_version_ == dirac_.gauge().version()) return;
    bool afresh = !std::exchange(gauge_version_, std::nullopt);
    legs_ = {};
    if (!afresh) {
        const FineOperator s(dirac_, 1);
        const Field product = s.make();
        s.schur(product, vectors_.columns(0, 1));
        afresh = !(norms(product)[0] < unrelated);
    }
    set_up(afresh);
    gauge_version_ = dirac_.gauge().version();
    ++(afresh ? setups_ : refreshes_);
}

CoarseField Multigrid::restricted(const Field& vectors, int level) const {
    const FineOperator d(dirac_, 1);
    const Field whole = d.make(Sites::all, 1);
    const auto work = first_->workspace(Sites::all, 1);
    CoarseField result(lattices_[level - 1], Sites::even, steps_[level].vectors);
    for (int k = 0; k < result.columns(); ++k) {
        if (k < vectors.columns())
            copy(whole.part(Sites::even), vectors.columns(k, 1));
        else
            whole.fill_formula(seed + k);
        d.complete(whole);
        CoarseField v(lattices_[0], Sites::all, 1);
        first_->restrict(v, whole, work);
        for (int finer = 1; finer < level; ++finer) {
            const CoarseField above = std::exchange(v, {lattices_[finer], Sites::all, 1});
            deeper(finer).restrict(v, above, deeper(finer).workspace(Sites::all, 1));
        }
        add(result.columns(k, 1), 0, 1, v.part(Sites::even));
    }
    return result;
}

void Multigrid::set_up(bool afresh) {
    Lattice& lattice = dirac_.lattice();
    const Action& action = dirac_.action();
    const int count = int(steps_.size());
    while (std::ssize(lattices_) < count)
        lattices_.emplace_back(lattice, steps_[lattices_.size()].local, 2 * steps_[lattices_.size()].vectors);
    const auto improve = [&](int level, const auto& s, const auto& vectors) {
        const int divisor = afresh ? 1 : refresh_divisor[std::min(level, 1)];
        find_near_null(s, vectors, (steps_[level].setup_iterations - 1) / divisor + 1,
                       [&](int iteration, double residual) { report(level, iteration, residual); });
    };

    const FineOperator fine(dirac_, 1);
    if (!vectors_) vectors_ = fine.make(Sites::even, steps_[0].vectors);
    if (afresh) vectors_.fill_formula(seed);
    impose_boundaries(action, vectors_);
    improve(0, fine, vectors_);
    if (!first_) first_.emplace(Box{lattice.grid.local, lattice.grid.position}, 12, lattices_[0]);
    fill(*first_, fine, vectors_);
    CoarseTerms terms = coarsen(fine, dirac_.blocks().hop);

    // The singular vectors of D do not depend on mu, and without it the coarse operators are gamma5-Hermitian.
    for (int level = 1; level < count; ++level) {
        const CoarseLattice& here = lattices_[level - 1];
        const CoarseOperator d(here, terms, level == 1 ? -normalisation(action) * action.mu : 0);
        const CoarseField vectors = restricted(vectors_, level);
        improve(level, d, vectors);
        if (std::ssize(deeper_) < level) deeper_.emplace_back(here.box, here.components, lattices_[level]);
        fill(deeper(level), d, vectors);
        if (level + 1 < count) terms = coarse_terms(d, deeper(level), coarse_legs(d, deeper(level)));
    }
}

CoarseTerms Multigrid::coarsen(const FineOperator& d, const Hop& hop) {
    if (!legs_ || hop.weight != hop_of_legs_.weight || hop.boundary_sign != hop_of_legs_.boundary_sign ||
        hop.near->phases() != phases_of_legs_) {
        legs_ = {};
        legs_ = coarse_legs(d, *first_);
        hop_of_legs_ = {nullptr, nullptr, hop.weight, hop.boundary_sign};
        phases_of_legs_ = hop.near->phases();
    }
    return coarse_terms(d, *first_, legs_);
}

qslash_multigrid_info Multigrid::info() const {
    const ProcessGrid& grid = dirac_.lattice().grid;
    qslash_multigrid_info info{};
    info.levels = int(steps_.size()) + 1;
    for (int level = 0; level < info.levels; ++level) {
        for (int mu = 0; mu < 4; ++mu)
            info.lattice[level][mu] = level == 0 ? grid.global[mu] : steps_[level - 1].local[mu] * grid.ranks[mu];
        info.components[level] = level == 0 ? 12 : 2 * steps_[level - 1].vectors;
    }
    info.coarse_mu = coarsest_mu(dirac_.action(), options_, info.levels);
    info.setups = setups_;
    info.refreshes = refreshes_;
    return info;
}

} // namespace qslash
