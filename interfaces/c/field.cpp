#include "handles.hpp"

using namespace qslash;

namespace {

std::string describe(const Layout& l) {
    constexpr std::array<std::string_view, 3> sites = {"even", "odd", "all"};
    return fmt::format("{} sites, {} precision, {} components, {} slices and {} columns", sites[int(l.sites)],
                       precision_name[int(l.precision)], l.components, l.slices, l.columns);
}

} // namespace

void qslash::require_layout(std::string_view role, const qslash_field_s& field, const Lattice& lattice,
                            const Layout& wanted) {
    require(field.lattice.get() == &lattice, "the {} field belongs to another context", role);
    if (field.field.layout() != wanted)
        fail(Fault::invalid_argument, "the {} field has {}, but needs {}", role, describe(field.field.layout()),
             describe(wanted));
}

void qslash::require_apart(const Communicator& comm, const HostPieces& written, HostPieces read) {
    const auto start = [](std::span<char> piece) { return reinterpret_cast<std::uintptr_t>(piece.data()); };
    const auto end = [&](std::span<char> piece) { return start(piece) + piece.size(); };
    // There may be very many pieces. They have one size, so their ends are sorted too.
    std::ranges::sort(read, {}, start);
    const bool overlap = std::ranges::any_of(written, [&](std::span<char> piece) {
        const auto next = std::ranges::upper_bound(read, start(piece), {}, end);
        return next != read.end() && start(*next) < end(piece);
    });
    require(!comm.any(overlap), "the input and output arrays overlap");
}

void qslash::require_apart(const Lattice& lattice, const void* out, const Layout& out_layout, const void* in,
                           const Layout& in_layout) {
    const HostPieces written = host_pieces(lattice, out_layout, out);
    require_apart(lattice.comm, written, host_pieces(lattice, in_layout, in));
}

qslash_status qslash_field_create(qslash_operator op, qslash_sites sites, int columns, qslash_precision precision,
                                  qslash_field* field) {
    return create(field, op, {}, {{"sites", sites}, {"columns", columns}, {"precision", precision}}, [&] {
        require(unsigned(sites) <= QSLASH_ALL_SITES, "the choice of sites, {}, is unknown", int(sites));
        require(unsigned(precision) <= QSLASH_DOUBLE, "the precision, {}, is unknown", int(precision));
        require_columns(columns);
        const Precision format =
            precision == QSLASH_PRECISION_AUTO ? Precision::fp64 : Precision(precision - QSLASH_HALF);
        const Field made(*op->lattice, op->dirac->layout().on(Sites(sites)).in(format).with_columns(columns));
        made.zero();
        return qslash_field_s{{op->lattice}, made};
    });
}

qslash_status qslash_field_load(qslash_field field, const void* data) {
    return guarded(field, {data}, [&] { field->field.load(data); });
}

qslash_status qslash_field_store(qslash_field field, void* data) {
    return guarded(field, {data}, [&] { field->field.store(data); });
}

qslash_status qslash_field_formula(qslash_field field, uint64_t seed) {
    return guarded(field, {}, {{"seed", seed}}, [&] { field->field.fill_formula(seed); });
}

void qslash_field_destroy(qslash_field* field) { destroy(field); }
