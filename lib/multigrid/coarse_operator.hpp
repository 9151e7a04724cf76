// A coarse operator D = X + Y, with a dense site term X and dense links Y, and its Schur form on even sites,
// S = 1 - X^-1 Y X^-1 Y.
#pragma once

#include "multigrid/matrices.hpp"

namespace qslash {

// The matrices of all sites, as the columns of fields: D = site + factor legs, with one leg after another.
struct CoarseTerms {
    CoarseField site, legs;
    double factor;
};

// A handle, like a field. Copies share the matrices, and only those made by with_columns have workspace of their own.
class CoarseOperator {
public:
    using Vector = CoarseField;
    static constexpr int legs_in_a_hop = 1;

    // Adds i twist gamma5.
    CoarseOperator(const CoarseLattice& lattice, const CoarseTerms& terms, double twist);
    CoarseOperator with_columns(int columns) const;

    int columns() const { return odd_.columns(); }
    static Sites sites() { return Sites::even; }
    static bool is_adjoint() { return false; }
    CoarseField make(Sites sites, int columns) const { return {*lattice_, sites, columns}; }
    CoarseField make() const { return make(Sites::even, columns()); }

    // `out` may be z or w.
    void schur(const CoarseField& out, const CoarseField& in, const Update<CoarseField>& update = {}) const;
    // (gamma5 X S)^2, which is the normal matrix of X S if D has no twist.
    void normal(const CoarseField& out, const CoarseField& in, const Update<CoarseField>& update = {}) const;
    CoarseField source_of_d(const CoarseField& spare, const CoarseField& source) const;
    static void solution_of_s(const CoarseField&) {}

    // For D x = b on all sites: the even sites of `reduced` become the source of S, and its odd sites what `complete`
    // needs to find those of x. Without that, b is 0.
    void reduce(const CoarseField& reduced, const CoarseField& b) const;
    void complete(const CoarseField& x, const CoarseField& reduced = {}) const;

    // On all sites: D, and one leg of Y.
    void apply(const CoarseField& out, const CoarseField& in) const;
    void hop(const CoarseField& out, const CoarseField& in, int leg) const;
    static double factor() { return 1; }

private:
    struct OfParity {
        Matrices site, inverse, legs; // X, X^-1 and X^-1 Y
    };
    // out = of_y X^-1 Y in + of_x x + of_z z + of_w w, on the sites `to`.
    void run_hop(Sites to, const CoarseField& out, const CoarseField& in, const Update<CoarseField>& update,
                 double of_x = 0, const CoarseField& x = {}, int leg = -1) const;
    void run_site(Sites on, const CoarseField& out, const CoarseField& in, const Update<CoarseField>& update = {},
                  bool gamma5 = false) const;

    const CoarseLattice* lattice_;
    std::vector<OfParity> matrices_;
    CoarseField odd_, even_, half_way_;
};

} // namespace qslash
