#include "dslash/dslash.hpp"

#include "comm/sums.hpp"
#include "field/field.hpp"

namespace qslash {
namespace {

constexpr std::array<std::string_view, 3> region_name = {"whole", "interior", "boundary"};

std::string kernel_name(const DslashParam& p) {
    const auto reals = [](const Legs& legs) { return 2 * std::min(int(legs.links.form), 9); };
    const std::string hop = !p.in                ? "site term"
                            : p.components == 12 ? fmt::format("wilson-{}", reals(p.near))
                            : p.far.links.view   ? fmt::format("staggered-{}-{}", reals(p.near), reals(p.far))
                                                 : fmt::format("staggered-{}", reals(p.near));
    return fmt::format("{}{}{} {}{}", hop, p.has_clover() ? " clover" : "", p.couples_slices() ? " slices" : "",
                       precision_name[int(p.precision)],
                       p.region == Region::whole ? "" : fmt::format(" {}", region_name[int(p.region)]));
}

std::string partitioned_directions(const Geometry& g) {
    std::string names;
    for (int mu = 0; mu < 4; ++mu)
        if (g.partitioned[mu]) names += direction_name[mu];
    return names.empty() ? "none" : names;
}

// Interior and boundary launches each get their share of the sites.
Cost cost(const DslashParam& p, double sites) {
    const int members = p.slices * p.columns, n = p.components;
    double vectors = 0, bytes = 0;
    for (const LinkView& links : {p.near.links, p.far.links})
        bytes +=
            (6 + 2.0 * (links.t_end - links.t_begin) / p.geometry.sites) * int(links.form) * complex_bytes(p.precision);
    double flops = !p.in ? 0 : n == 12 ? 1320 : p.far.links.view ? 1146 : 570;
    for (const View& view : {p.in, p.x, p.w, p.z, p.out, p.out2}) vectors += view ? 1 : 0;
    vectors += p.keep_w.table ? 1 : 0;
    for (const View& view : {p.x, p.w, p.z}) flops += view ? 4 * n : 0;
    for (const SiteTerm& term : {p.on_hop, p.on_x, p.on_out2}) {
        const int clovers = (term.clover ? 1 : 0) + (term.factor ? 1 : 0);
        bytes += 2 * clovers * record_bytes(p.precision, 18);
        flops += 504 * clovers + (term.has_diagonal ? 6 * n : 0) + (term.slices != nullptr ? 36 * n : 0);
    }
    return {{}, sites * (bytes + members * vectors * record_bytes(p.precision, n)), sites * members * flops};
}

template <class F>
void with_kernel(const DslashParam& p, F&& f) {
    if (p.precision == Precision::half) f(Stencil<Precision::half>{p});
    if (p.precision == Precision::single) f(Stencil<Precision::single>{p});
    if (p.precision == Precision::fp64) f(Stencil<Precision::fp64>{p});
    if (p.precision == Precision::rough) f(Stencil<Precision::rough>{p});
}

// Trials read the caller's fields, but write to their own.
struct Rehearsal {
    Rehearsal(Lattice& lattice, const DslashParam& real)
        : p(real), scratch(lattice, {Sites::even, p.precision, p.components, p.slices, p.columns}),
          sums(lattice.backend, p.columns, SumView::max_count) {
        for (View* out : {&p.out, &p.out2})
            if (*out) *out = scratch.view(0);
        if (p.keep_w.table) p.w = scratch.view(0);
        p.out.streamed = real.out.streamed;
        p.out2.streamed = real.out2.streamed;
        scratch.zero();
        p.sums = sums.view();
    }
    DslashParam p;
    Field scratch;
    Sums sums;
};

std::string tuning_key(const DslashParam& p, std::string_view name) {
    return fmt::format("{}; {} slices, {} columns; {}; halos {}", name, p.slices, p.columns,
                       to_string(std::to_array(p.geometry.extent)), partitioned_directions(p.geometry));
}

Domain whole_domain(const DslashParam& p, PerColumn<int> skip) {
    const Geometry& g = p.geometry;
    return {.sites = g.sites,
            .slices = p.slices,
            .columns = p.columns,
            .skip = skip,
            .coupled = p.couples_slices(),
            .nz = g.extent[2],
            .nt = g.extent[3],
            .ahead = !p.z && !p.w && p.sum_count == 0};
}

// Found by a few numbers, since formatting a tuning key for every launch would slow small lattices down.
const TunedKernel& tuned(Lattice& lattice, const DslashParam& p, const Domain& domain) {
    const KernelKey key = {bool(p.in),
                           int(p.precision),
                           p.components,
                           int(p.near.links.form),
                           int(p.far.links.form),
                           p.has_clover(),
                           p.couples_slices(),
                           int(p.region),
                           p.slices,
                           p.columns};
    if (const auto found = lattice.stencils.find(key); found != lattice.stencils.end()) return found->second;

    std::function<Tuner::Trial()> prepare;
    if (p.in)
        prepare = [&]() -> Tuner::Trial {
            Domain all = domain;
            all.skip = {};
            return [&lattice, all, trial = Rehearsal(lattice, p)](const Shape& shape) {
                with_kernel(trial.p, [&](const auto& kernel) { lattice.backend.start(kernel, all, shape); });
            };
        };
    const int several = p.reads_ghosts() ? 1
                                         : shared_members(p.precision, p.components, p.near.links.form, p.has_clover(),
                                                          p.couples_slices());
    const std::string name = kernel_name(p);
    const Tuner::Work work{domain, word_bytes(p.precision), several, record_bytes(p.precision, p.components)};
    const Shape shape = lattice.tuner.shape(tuning_key(p, name), work, prepare);
    return lattice.stencils[key] = {name, shape};
}

const void* step_table(Lattice& lattice, const DslashParam& p, const Legs& legs) {
    const LinkView& links = legs.links;
    if (!links.view) return nullptr;
    auto& table = lattice.step_tables[{word_bytes(p.precision), p.components, p.parity, p.depth,
                                       std::ranges::max(legs.reach), links.identity, links.t_begin, links.t_end}];
    if (!table) lattice.backend.start(TabulateSteps{p, legs, table}, {}, {});
    return table.get();
}

// An output that is only written goes past the cache, if the launch moves too much for it to stay there.
void choose_streaming(DslashParam& p, double bytes_per_thread) {
    constexpr double most_cache = 12e6; // that any CPU has for a core
    for (View* out : {&p.out, &p.out2})
        out->streamed = bytes_per_thread > most_cache && out->base != p.x.base && out->base != p.z.base;
}

void launch(Lattice& lattice, DslashParam& p, const Domain& domain, double sites) {
    Cost work = cost(p, sites);
    if (!lattice.backend.is_gpu()) {
        p.step_tables[0] = step_table(lattice, p, p.near);
        p.step_tables[1] = step_table(lattice, p, p.far);
        choose_streaming(p, work.bytes / lattice.backend.threads());
    }
    const TunedKernel& choice = tuned(lattice, p, domain);
    work.name = choice.name;
    if (lattice.verbosity == Verbosity::debug) lattice.log(Verbosity::debug, "{}", to_string(p));
    with_kernel(p, [&](const auto& kernel) { lattice.backend.launch(kernel, domain, work, choice.shape); });
}

// A CPU gains nothing by scattering the lanes of its vectors, and staggered faces are too deep.
bool packs_ahead(const Lattice& lattice, const DslashParam& p) {
    return lattice.backend.is_gpu() && p.components == 12;
}

// Packs the faces and starts to send them. A face holds the whole batch, so it is one message. Without a transport, the
// last hop has packed them, for its own.
void begin_halos(Lattice& lattice, DslashParam& p, PerColumn<int> skip, std::optional<Transport> transport) {
    const Geometry& g = p.geometry;
    const Surface& surface = lattice.surface(1 - p.parity, p.depth);
    const int record = record_bytes(p.precision, p.components == 12 ? 6 : 3);
    const std::size_t site_bytes = std::size_t(record) * p.slices * p.columns, bytes = surface.ghost_sites * site_bytes;
    const int block = block_sites(lattice.backend.target, word_bytes(p.precision));
    transport ? lattice.exchange.reserve(bytes, *transport) : lattice.exchange.follow(bytes);
    p.ghosts = {lattice.exchange.ghosts(), block * record * p.slices, int(block * site_bytes)};

    PackFaces pack{p.precision, p.components, p.sign, p.in, p.ghosts, surface.sent.data(), {}, {}};
    std::vector<Face> faces;
    for (int mu = 0; mu < 4; ++mu)
        for (int side = 0; side < 2 && g.partitioned[mu]; ++side) {
            pack.ghost_offset[mu][side] = p.ghost_offset[mu][side] = surface.offset[mu][side];
            const Face face{mu, side == 0 ? +1 : -1, surface.offset[mu][side] * site_bytes,
                            padded(p.depth * g.face(mu)) * site_bytes};
            pack.buffers[face.zone()] = lattice.exchange.send(face);
            if (p.next_sign.fp64 != 0 && packs_ahead(lattice, p))
                p.next_faces[face.zone()] = lattice.exchange.send_next(face);
            faces.push_back(face);
        }
    const Domain domain{.sites = surface.ghost_sites,
                        .slices = p.slices,
                        .columns = p.columns,
                        .skip = skip,
                        .ahead = true,
                        .small = true};
    if (transport) lattice.backend.launch(pack, domain, {"pack faces", double(bytes) * (p.components == 12 ? 3 : 2)});
    lattice.exchange.begin(std::move(faces));
}

void launch_with_halos(Lattice& lattice, DslashParam p, PerColumn<int> skip, std::optional<Transport> transport) {
    Domain domain = whole_domain(p, skip);
    const Array<int>& boundary = lattice.surface(p.parity, p.depth).boundary;
    begin_halos(lattice, p, skip, transport);
    if (lattice.exchange.is_local()) return launch(lattice, p, domain, domain.sites);

    // If the interior must wait for a global sum, the faces can travel meanwhile.
    if (!domain.ahead && lattice.backend.postponed) lattice.exchange.post();
    p.region = Region::interior;
    launch(lattice, p, domain, double(domain.sites - boundary.size()));
    lattice.exchange.end();
    p.region = Region::boundary;
    domain.list = boundary.data();
    domain.listed = int(boundary.size());
    domain.small = true;
    launch(lattice, p, domain, domain.listed);
}

} // namespace

void dslash(Lattice& lattice, DslashParam p, PerColumn<int> skip) {
    if (!p.in || !lattice.has_halos()) return launch(lattice, p, whole_domain(p, skip), p.geometry.sites);
    if (p.follows && packs_ahead(lattice, p)) return launch_with_halos(lattice, p, skip, {});

    const std::vector<Transport>& transports = lattice.exchange.transports();
    const auto prepare = [&] {
        return
            [&, trial = Rehearsal(lattice, p)](int way) { launch_with_halos(lattice, trial.p, {}, transports[way]); };
    };
    const auto work = [&] { return "the transports of " + tuning_key(p, kernel_name(p)); };
    const int way = lattice.tuner.fastest(work, int(transports.size()), prepare);
    launch_with_halos(lattice, p, skip, transports[way]);
}

std::string to_string(const DslashParam& p) {
    const auto legs = [](const Legs& l) -> std::string {
        if (!l.links.view) return "none";
        std::string text = fmt::format("time links stored for sites {} to {}", l.links.t_begin, l.links.t_end);
        for (int mu = 0; mu < 4; ++mu)
            text += fmt::format(", {} (reach {}, weight {}, at edges {} {})", direction_name[mu], l.reach[mu],
                                l.weight[mu].fp64, l.edge_weight[mu][0].fp64, l.edge_weight[mu][1].fp64);
        return text;
    };
    const auto term = [](const SiteTerm& t) {
        const auto& d = t.diagonal;
        const std::string sum = (t.has_diagonal ? fmt::format(" diag({}{:+}i, {}{:+}i)", d[0][0].fp64, d[0][1].fp64,
                                                              d[1][0].fp64, d[1][1].fp64)
                                                : "") +
                                (t.slices != nullptr ? " slices" : "") + (t.clover ? " clover" : "");
        return (sum.empty() ? " 1" : sum) + (t.factor ? ", times a clover factor" : "");
    };
    std::string offsets;
    for (const auto& [forward, backward] : p.ghost_offset) offsets += fmt::format(" {} {}", forward, backward);
    const auto used = [](const View& view, std::string_view name) { return view ? name : ""; };
    const Geometry& g = p.geometry;
    return fmt::format(
        "DslashParam {}: extents {}, partitioned {}, parity {}, region {}, {} slices, {} columns, sign {}\n"
        "    near legs: {}\n    far legs: {}\n    ghost depth {}, offsets{}; follows {}, next sign {}\n"
        "    on hop:{}; on x:{}; on out2:{}\n    operands:{}{}{}{}{}{}; {} sums",
        kernel_name(p), to_string(std::to_array(g.extent)), partitioned_directions(g), p.parity,
        region_name[int(p.region)], p.slices, p.columns, p.sign.fp64, legs(p.near), legs(p.far), p.depth, offsets,
        p.follows, p.next_sign.fp64, term(p.on_hop), term(p.on_x), term(p.on_out2), used(p.in, " in"), used(p.x, " x"),
        used(p.w, " w"), used(p.z, " z"), used(p.out, " out"), used(p.out2, " out2"), p.sum_count);
}

} // namespace qslash
