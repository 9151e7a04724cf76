#include "multigrid/hierarchy.hpp"

#include "field/replay.hpp"

namespace qslash {

Hierarchy::Hierarchy(Multigrid& multigrid, Dirac& dirac, const qslash_matrix& matrix, const Chain& schur)
    : multigrid_(multigrid), fine_(dirac, matrix, schur, 1), action_(dirac.action()), dirac_version_(dirac.version()),
      multigrid_version_(multigrid.version()) {
    const int count = int(multigrid.steps().size());
    const double added_mu = coarsest_mu(action_, multigrid.options(), count + 1) - action_.mu;
    const double twist = normalisation(action_) * (fine_.is_adjoint() ? -added_mu : added_mu);
    CoarseTerms terms = multigrid.coarsen(fine_, schur.hop);
    for (int level = 1; level <= count; ++level) {
        const Prolongator<CoarseField>* p = level < count ? &multigrid.deeper(level) : nullptr;
        const CoarseOperator d(multigrid.lattice(level), terms, p == nullptr ? twist : 0);
        below_.push_back({multigrid.steps()[level - 1], d, p});
        if (p != nullptr) terms = coarse_terms(d, *p, coarse_legs(d, *p));
    }
    fit();
}

// A solver's residuals soon consist of what the cycle is worst at, so the polynomials are fitted again to what it
// leaves of a random source.
void Hierarchy::fit() {
    const Cycle<FineOperator> cycle(fine_, multigrid_.first(), below_, 1);
    const Field r = fine_.make();
    r.fill_formula(0xF17);
    impose_boundaries(action_, r);
    cycle.fit(r);
    fine_.schur(r, cycle(r), {-1, 1, r});
    cycle.fit(r);
    for (std::size_t k = 0; k < below_.size(); ++k)
        r.lattice().log(
            Verbosity::verbose,
            "multigrid: {} smoothing steps on level {} gain {:.1e}, and {} iterations on level {} gain {:.1e}",
            below_[k].smoother.degree, k, below_[k].smoother.reduction, below_[k].solver.degree, k + 1,
            below_[k].solver.reduction);
}

// The cycle is recorded once it has run, and so is tuned.
std::function<void(const Field&, const Field&)> Hierarchy::preconditioner(int columns) {
    struct State {
        Cycle<FineOperator> cycle;
        Field b, x = {};
        Replay replay = {};
    };
    const auto state = std::make_shared<State>(
        State{{fine_, multigrid_.first(), below_, columns}, fine_.make(fine_.sites(), columns)});
    return [state, this](const Field& out, const Field& in) {
        copy(state->b, in);
        state->replay(in.lattice(), [&] { state->x = state->cycle(state->b); });
        combine(out, {{1, state->x}}, {.clear_end_slices = action_.open_boundaries != 0});
    };
}

} // namespace qslash
