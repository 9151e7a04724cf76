// Every form of every operator is a chain of one or two hops with site matrices between them.
#pragma once

#include "dirac/site_matrix.hpp"
#include "gauge/temporal_gauge.hpp"

#include <limits>

namespace qslash {

// H. Real boundary signs and the anisotropy stay outside Wilson links, which therefore compress.
struct Hop {
    std::shared_ptr<Links> near, far = {};
    std::array<double, 4> weight = {1, 1, 1, 1}, boundary_sign = {1, 1, 1, 1};
};

// diagonal + factor last H [middle H] first, from the sites `in` to the sites `out`.
struct Chain {
    Hop hop;
    bool hop_adjoint = false;
    Sites in = Sites::all, out = Sites::all;
    std::optional<SiteMatrix> diagonal = {};
    double factor = 1;
    SiteMatrix last = {};
    std::optional<SiteMatrix> middle = {};
    SiteMatrix first = {};

    Chain adjoint() const;
    Chain in_gauge(TemporalGauge& gauge) const;
};

// What becomes of y, the product: out = of_y y + of_z z + of_w w, if there is a z or a w.
struct Epilogue {
    Coefficient of_y = 1, of_z = 0;
    Field z = {};
    Coefficient of_w = 0;
    Field w = {};
    Coefficient keep_w = 0; // if it has a table, w first becomes z + keep_w w
    SumView sums = {};
    int sum_count = 0; // 0; 1 for |out|^2; or 3 for Re <z, out> and Im <z, out> too
    PerColumn<int> skip = {};
};

void apply(const SiteMatrix& matrix, const Field& out, const Field& in, const Epilogue& epilogue = {});

// A chain F, or F^dagger F, with the workspace to apply it to fields of one layout. `out` may be z or w. It may be `in`
// only if the chain has two hops.
class Map {
public:
    // If all products go to one field, which is neither z nor w, it can be lent as workspace.
    Map(Lattice& lattice, const Chain& chain, bool normal, const Layout& layout, const Field& out = {});

    // The same map on the first columns alone.
    Map narrowed(int columns) const;

    void operator()(const Field& out, const Field& in, const Epilogue& epilogue = {}) const;
    // For a chain whose diagonal acts on another field than its hop does.
    void operator()(const Field& out, const Field& in, const Field& on_diagonal, const Epilogue& epilogue) const;

    // F^dagger F in steps, for CG. The first half sets q = F in + keep q, and the second applies F^dagger to q. Its
    // input must have been prepared, which a second half can do for its own output. No halos may be exchanged between
    // the halves, since the first leaves the faces for the second.
    Field prepare(const Field& in, PerColumn<int> skip) const;
    void first_half(const Field& in, const Coefficient& keep, SumView norm, PerColumn<int> skip) const;
    void second_half(const Field& out, const Epilogue& epilogue, bool prepare_out) const;

private:
    enum class Half { none, first, second };
    void run(Half half, const Field& out, const Field& source, const Field& on_diagonal, const Epilogue& epilogue,
             const Field& out2 = {}, const SiteMatrix& on_out2 = {}) const;

    Chain chain_, adjoint_;
    bool normal_;
    bool runs_ahead_; // a single hop goes to between_ first, so that it need not wait for the sum behind `keep`
    int most_columns_ = std::numeric_limits<int>::max();
    Field prepared_, between_, half_way_, half_way_prepared_;
};

} // namespace qslash
