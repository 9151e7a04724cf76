#include "dirac/chain.hpp"

#include "dslash/dslash.hpp"

namespace qslash {
namespace {

DslashParam make_param(const Field& out, int parity, const Epilogue& e) {
    DslashParam p{};
    p.geometry = out.lattice().geometry;
    p.precision = out.layout().precision;
    p.components = out.layout().components;
    p.slices = out.layout().slices;
    p.columns = out.columns();
    p.parity = parity;
    p.out = out.view(parity);
    p.z = e.z.view(parity);
    p.w = e.w.view(parity);
    p.of_y = e.of_y;
    p.of_z = e.of_z;
    p.of_w = e.of_w;
    p.keep_w = e.keep_w;
    p.sums = e.sums;
    p.sum_count = e.sum_count;
    return p;
}

Legs make_legs(const DslashParam& p, const Hop& hop, Links& links, double factor) {
    const Geometry& g = p.geometry;
    Legs legs{};
    legs.links = links.view(p.precision, p.slices);
    for (int mu = 0; mu < 4; ++mu) {
        // Three steps round a lattice of extent 2 end where one does.
        legs.set_reach(g, mu, g.extent[mu] == 2 ? 1 : links.phases().reach);
        const double weight = factor * links.scale() * hop.weight[mu], signed_weight = weight * hop.boundary_sign[mu];
        legs.weight[mu] = weight;
        legs.edge_weight[mu][0] = g.origin[mu] + g.extent[mu] == g.global[mu] ? signed_weight : weight;
        legs.edge_weight[mu][1] = g.origin[mu] == 0 ? signed_weight : weight;
    }
    return legs;
}

void add_hop(DslashParam& p, const Chain& chain, double factor, const SiteMatrix& after, const Field& in) {
    const Hop& hop = chain.hop;
    p.in = in.view(1 - p.parity);
    p.sign = chain.hop_adjoint ? -1 : 1;
    p.depth = hop.far ? 3 : 1;
    p.near = make_legs(p, hop, *hop.near, factor);
    if (hop.far) p.far = make_legs(p, hop, *hop.far, 1 / hop.near->scale());
    p.on_hop = after.term(p.precision, p.parity);
}

// Numbers pass through the hop, and cost nothing in its weights.
Chain simplified(Chain chain) {
    for (SiteMatrix* matrix : {&chain.first, &chain.last, chain.middle ? &*chain.middle : &chain.last})
        if (const auto number = matrix->as_number()) {
            chain.factor *= *number;
            *matrix = {};
        }
    return chain;
}

} // namespace

Chain Chain::adjoint() const {
    const auto of = [](const std::optional<SiteMatrix>& m) { return m ? std::optional(m->adjoint()) : std::nullopt; };
    return {hop, !hop_adjoint, out, in, of(diagonal), factor, first.adjoint(), of(middle), last.adjoint()};
}

Chain Chain::in_gauge(TemporalGauge& gauge) const {
    Chain chain = *this;
    chain.hop.near = gauge.links();
    for (SiteMatrix* matrix :
         {&chain.first, &chain.last, middle ? &*chain.middle : nullptr, diagonal ? &*chain.diagonal : nullptr}) {
        if (matrix == nullptr) continue;
        matrix->clover = gauge.clover(matrix->clover);
        matrix->factor = gauge.clover(matrix->factor);
    }
    return chain;
}

void apply(const SiteMatrix& matrix, const Field& out, const Field& in, const Epilogue& epilogue) {
    for (const int parity : parities(in.layout().sites)) {
        DslashParam p = make_param(out, parity, epilogue);
        p.x = in.view(parity);
        p.on_x = matrix.term(p.precision, parity);
        dslash(out.lattice(), p, epilogue.skip);
    }
}

Map::Map(Lattice& lattice, const Chain& chain, bool normal, const Layout& layout, const Field& out)
    : chain_(simplified(chain)), adjoint_(chain_.adjoint()), normal_(normal),
      runs_ahead_(normal && !chain_.middle && chain_.last.is_identity() && chain.out != Sites::all &&
                  lattice.comm.size() > 1) {
    if (!chain_.first.is_identity()) prepared_ = Field(lattice, layout.on(chain.in));
    if (chain_.middle || runs_ahead_)
        between_ = Field(lattice, layout.on(chain_.middle ? opposite(chain.out) : chain.out));
    if (normal) half_way_ = out && chain.middle ? out : Field(lattice, layout.on(chain.out));
    // With two hops, the input is spent before the output is written.
    if (normal && !chain_.last.is_identity())
        half_way_prepared_ = prepared_ && chain_.middle ? prepared_ : Field(lattice, layout.on(chain.out));
}

Map Map::narrowed(int columns) const {
    Map map = *this;
    map.most_columns_ = columns;
    return map;
}

Field Map::prepare(const Field& in, PerColumn<int> skip) const {
    if (!prepared_) return in;
    apply(chain_.first, prepared_, in.part(chain_.in), {.skip = skip});
    return prepared_;
}

// The chain, or in the second half its adjoint, on a source that already has its first matrix.
void Map::run(Half half, const Field& out, const Field& source, const Field& on_diagonal, const Epilogue& epilogue,
              const Field& out2, const SiteMatrix& on_out2) const {
    const Chain& chain = half == Half::second ? adjoint_ : chain_;
    const auto launch = [&](DslashParam& p) {
        p.columns = std::min(p.columns, most_columns_);
        dslash(out.lattice(), p, epilogue.skip);
    };
    for (const int parity : parities(chain.out)) {
        if (chain.middle) {
            DslashParam p = make_param(between_, 1 - parity, {});
            add_hop(p, chain, 1, *chain.middle, source);
            p.follows = half == Half::second;
            p.next_sign = p.sign;
            launch(p);
        }
        DslashParam p = make_param(out, parity, epilogue);
        add_hop(p, chain, chain.factor, chain.last, chain.middle ? between_ : source);
        p.follows = bool(chain.middle);
        if (chain.middle && half == Half::first) p.next_sign = -p.sign.fp64;
        if (chain.diagonal) {
            p.x = on_diagonal.view(parity);
            p.on_x = chain.diagonal->term(p.precision, parity);
        }
        if (out2) {
            p.out2 = out2.view(parity);
            p.on_out2 = on_out2.term(p.precision, parity);
        }
        launch(p);
    }
}

void Map::first_half(const Field& in, const Coefficient& keep, SumView norm, PerColumn<int> skip) const {
    const Epilogue epilogue{.of_z = keep,
                            .z = keep.value != 0 ? half_way_ : Field(),
                            .sums = norm,
                            .sum_count = norm ? 1 : 0,
                            .skip = skip};
    const Field& source = prepared_ ? prepared_ : in;
    if (!runs_ahead_ || !keep.table)
        return run(Half::first, half_way_, source, in, epilogue, half_way_prepared_, adjoint_.first);
    run(Half::first, between_, source, in, {.skip = skip});
    apply({}, half_way_, between_, epilogue);
}

void Map::second_half(const Field& out, const Epilogue& epilogue, bool prepare_out) const {
    run(Half::second, out, half_way_prepared_ ? half_way_prepared_ : half_way_, half_way_, epilogue,
        prepare_out ? prepared_ : Field(), chain_.first);
}

void Map::operator()(const Field& out, const Field& in, const Field& on_diagonal, const Epilogue& epilogue) const {
    run(Half::none, out, prepare(in, epilogue.skip), on_diagonal, epilogue);
}

void Map::operator()(const Field& out, const Field& in, const Epilogue& epilogue) const {
    if (!normal_) return (*this)(out, in, in, epilogue);
    prepare(in, epilogue.skip);
    first_half(in, 0, {}, epilogue.skip);
    second_half(out, epilogue, false);
}

} // namespace qslash
