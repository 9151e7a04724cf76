// Solves on the lattice types of QDP++, in the form that Chroma's solver classes need. It is C++14 and only a header.
// Calls are collective, and throw std::runtime_error on every rank together.
#pragma once

#include "qslash.hpp"

#include <cstring>
#include <qdp.h>
#include <type_traits>
#include <vector>

#if defined(QDP_IS_QDPJIT) || !(defined(QDP_USE_CB2_LAYOUT) || defined(QDP_USE_LEXICO_LAYOUT))
#error "qslash needs a QDP++ with the cb2 or the lexico layout, and not QDP-JIT"
#endif

namespace qslash {
namespace qdp {

// The lattice and process grid of QDP::Layout, with the other options at their defaults.
inline qslash_context_options context_options() {
    static_assert(QDP::Nd == 4 && QDP::Nc == 3 && QDP::Ns == 4, "qslash needs Nd = 4, Nc = 3 and Ns = 4");
    qslash_context_options options;
    qslash_context_options_init(&options);
    for (int mu = 0; mu < 4; ++mu) {
        options.lattice[mu] = QDP::Layout::lattSize()[mu];
        options.grid[mu] = QDP::Layout::logicalSize()[mu];
        options.position[mu] = QDP::Layout::nodeCoord()[mu];
    }
    return options;
}

// A Wilson, clover or twisted-mass operator as Chroma preconditions it: M = A_oo - H_oe A_ee^-1 H_eo / 4. Fields may
// have single or double precision, and only their odd sites, rb[1], are read and written.
class SchurOperator {
public:
    // The links include the boundary phases, as those of a FermState do. Stating the same ones in the action lets
    // qslash compress the links further; the operator is that of the links either way.
    template <class Links>
    SchurOperator(qslash_context context, const QDP::multi1d<Links>& links, const qslash_action& action)
        : context_(context), action_(action) {
        qslash_solver_options_init(&options);
        if (action.kind > QSLASH_TWISTED_CLOVER)
            throw std::runtime_error("SchurOperator takes Wilson, clover, twisted-mass and twisted-clover actions");
        check(qslash_gauge_create(context, gauge_.out()));
        load_links(links);
        check(qslash_operator_create(gauge_, &action, op_.out()));
    }

    template <class Links>
    void load_links(const QDP::multi1d<Links>& links) {
        if (links.size() != 4) throw std::runtime_error("a gauge field needs four directions");
        check(qslash_gauge_load(gauge_, describe<9>(links).data()));
    }

    // Uses the host's A, mass included, as its packForQUDA leaves it once both checkerboards are packed.
    template <class Word>
    void set_clover(const Word* packed) {
        use_layout<Word>();
        check(qslash_operator_set_clover(op_, packed));
    }

    // out = M in, M^dagger in or M^dagger M in.
    template <class Fermion>
    void apply(Fermion& out, const Fermion& in, qslash_variant variant = QSLASH_PLAIN) const {
        auto outputs = describe<12>(out), inputs = describe<12>(in);
        check(qslash_apply(op_, matrix(variant), outputs.data(), inputs.data(), count(outputs, inputs)));
    }

    // Solves M psi = chi, or the same for M^dagger or M^dagger M. Arrays of fermions are solved together, which is
    // faster. There is a result for each, and a miss shows there and is not thrown.
    template <class Fermion>
    std::vector<qslash_result> solve(Fermion& psi, const Fermion& chi, qslash_variant variant = QSLASH_PLAIN) const {
        auto solutions = describe<12>(psi), sources = describe<12>(chi);
        std::vector<qslash_result> results(solutions.size());
        allow_miss(
            qslash_solve(solver(variant), solutions.data(), sources.data(), count(solutions, sources), results.data()));
        return results;
    }

    // Solves (M^dagger M + shifts[k]) psi[k] = chi, each to its own relative tolerance.
    template <class Fermion, class Real>
    std::vector<qslash_result> solve_shifted(QDP::multi1d<Fermion>& psi, const QDP::multi1d<Real>& shifts,
                                             const QDP::multi1d<Real>& tolerances, const Fermion& chi) const {
        const int n = shifts.size();
        if (tolerances.size() != n) throw std::runtime_error("each shift needs a tolerance");
        if (psi.size() < n) psi.resize(n);
        std::vector<double> sigma(n), tolerance(n);
        for (int k = 0; k < n; ++k) {
            sigma[k] = QDP::toDouble(shifts[k]);
            tolerance[k] = QDP::toDouble(tolerances[k]);
        }
        std::vector<qslash_result> results(n);
        allow_miss(qslash_solve_shifted(solver(QSLASH_NORMAL), describe<12>(psi).data(), describe<12>(chi).data(), n,
                                        sigma.data(), tolerance.data(), results.data()));
        return results;
    }

    // For every solve, but for its matrix.
    qslash_solver_options options;

private:
    template <class Word>
    void use_layout() const {
        static_assert(std::is_floating_point<Word>::value && sizeof(Word) <= 8, "qslash needs floats or doubles");
        qslash_layout layout;
        qslash_layout_init(&layout, QSLASH_HOST_QDP);
        layout.precision = sizeof(Word) == 4 ? QSLASH_SINGLE : QSLASH_DOUBLE;
#ifdef QDP_USE_LEXICO_LAYOUT
        layout.links.order = layout.fermions.order = QSLASH_LEXICOGRAPHIC;
#endif
        std::memcpy(layout.links.boundary, action_.boundary, sizeof action_.boundary);
        check(qslash_context_set_layout(context_, &layout));
    }

    // Sets the layout for fields with so many complex numbers on a site, and lists where they are.
    template <int numbers, class Site>
    std::vector<const void*> describe(const QDP::OLattice<Site>* fields, int count) const {
        using Word = typename QDP::WordType<Site>::Type_t;
        static_assert(sizeof(Site) == 2 * numbers * sizeof(Word), "this is no LatticeFermion or LatticeColorMatrix");
        use_layout<Word>();
        std::vector<const void*> pointers(count);
        for (int k = 0; k < count; ++k) pointers[k] = &fields[k].elem(0);
        return pointers;
    }
    template <int numbers, class Site>
    std::vector<const void*> describe(const QDP::OLattice<Site>& field) const {
        return describe<numbers>(&field, 1);
    }
    template <int numbers, class Field>
    std::vector<const void*> describe(const QDP::multi1d<Field>& fields) const {
        return describe<numbers>(fields.slice(), fields.size());
    }

    static int count(const std::vector<const void*>& out, const std::vector<const void*>& in) {
        if (out.size() != in.size()) throw std::runtime_error("the arrays of fermions differ in size");
        return int(out.size());
    }

    static qslash_matrix matrix(qslash_variant variant) { return {QSLASH_SCHUR_ASYMMETRIC, QSLASH_ODD, variant, 0, 0}; }

    SolverHandle solver(qslash_variant variant) const {
        qslash_solver_options chosen = options;
        chosen.matrix = matrix(variant);
        SolverHandle made;
        check(qslash_solver_create(op_, &chosen, made.out()));
        return made;
    }

    static void allow_miss(qslash_status status) {
        if (status != QSLASH_NOT_CONVERGED) check(status);
    }

    qslash_context context_; // the host's, which must outlive this
    qslash_action action_;
    GaugeHandle gauge_;
    OperatorHandle op_;
};

} // namespace qdp
} // namespace qslash
