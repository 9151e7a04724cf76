#include "handles.hpp"

using namespace qslash;

namespace {

// A field on a coarse level that goes to and from the host as a Field does.
struct OnLevel : CoarseField {
    OnLevel(const CoarseLattice& lattice, int count) : CoarseField(lattice, Sites::all, count), box(lattice.box) {}
    void load(const void* host) const { CoarseField::load(box, static_cast<const double*>(host)); }
    void store(void* host) const { CoarseField::store(box, static_cast<double*>(host)); }
    Box box;
};

HostPieces pieces_on(const Multigrid& setup, int level, const void* host, int columns) {
    if (level == 0) return host_pieces(setup.dirac().lattice(), {.columns = columns}, host);
    const CoarseLattice& lattice = setup.lattice(level);
    const std::size_t bytes = sizeof(Complex64) * lattice.box.size() * lattice.components * columns;
    return {std::span(static_cast<char*>(const_cast<void*>(host)), bytes)};
}

template <class Vector, class Finer>
void transfer(const Prolongator<Vector>& p, bool prolong, const Finer& finer, void* out, const void* in) {
    const OnLevel coarse(p.coarse, finer.columns());
    const auto work = p.workspace(Sites::all, finer.columns());
    if (prolong) {
        coarse.load(in);
        p.prolong(finer, coarse, work);
        finer.store(out);
    } else {
        finer.load(in);
        p.restrict(coarse, finer, work);
        coarse.store(out);
    }
}

} // namespace

void qslash_multigrid_options_init_sized(qslash_multigrid_options* options, size_t size) {
    initialise(options, size, default_multigrid_options());
}

qslash_status qslash_multigrid_create(qslash_operator op, const qslash_multigrid_options* options,
                                      qslash_multigrid* multigrid) {
    const qslash_multigrid_options all = completed(options, default_multigrid_options());
    qslash_multigrid_options alike = all; // each rank has its own callback
    alike.progress = nullptr;
    alike.user = nullptr;
    return create(multigrid, op, {options}, {{"options", alike}}, [&] {
        // Solvers share the set-up, and through it the operator.
        const std::shared_ptr<Multigrid> made(new Multigrid(*op->dirac, all),
                                              [kept = *op](const Multigrid* dead) { delete dead; });
        made->refresh();
        op->lattice->backend.synchronize();
        return qslash_multigrid_s{*op, made};
    });
}

qslash_status qslash_multigrid_refresh(qslash_multigrid multigrid) {
    return guarded(multigrid, {}, [&] {
        multigrid->multigrid->refresh();
        multigrid->lattice->backend.synchronize();
    });
}

qslash_status qslash_multigrid_get_info(qslash_multigrid multigrid, qslash_multigrid_info* info) {
    return guarded(multigrid, {info}, [&] { *info = multigrid->multigrid->info(); });
}

qslash_status qslash_multigrid_apply(qslash_multigrid multigrid, qslash_multigrid_part part, int level, void* out,
                                     const void* in, int columns) {
    return guarded(multigrid, {out, in}, {{"part", part}, {"level", level}, {"columns", columns}}, [&] {
        Multigrid& setup = *multigrid->multigrid;
        Dirac& dirac = setup.dirac();
        require(unsigned(part) <= QSLASH_COARSE_OPERATOR, "the part of multigrid, {}, is unknown", int(part));
        require(level >= 1 && level <= std::ssize(setup.steps()), "the coarse levels are 1 to {}, not {}",
                setup.steps().size(), level);
        require_columns(columns);
        setup.refresh();
        const HostPieces written = pieces_on(setup, part == QSLASH_PROLONGATOR ? level - 1 : level, out, columns);
        require_apart(dirac.lattice().comm, written,
                      pieces_on(setup, part == QSLASH_RESTRICTOR ? level - 1 : level, in, columns));
        if (part == QSLASH_COARSE_OPERATOR) {
            const Hierarchy hierarchy(setup, dirac, symmetric_even, chain_of(dirac, symmetric_even));
            const OnLevel source(setup.lattice(level), columns), result(setup.lattice(level), columns);
            source.load(in);
            hierarchy.coarse(level).with_columns(columns).apply(result, source);
            result.store(out);
        } else if (level == 1) {
            const Field fine(dirac.lattice(), {.precision = Precision::half, .columns = columns});
            transfer(setup.first(), part == QSLASH_PROLONGATOR, fine, out, in);
        } else {
            const OnLevel finer(setup.lattice(level - 1), columns);
            transfer(setup.deeper(level - 1), part == QSLASH_PROLONGATOR, finer, out, in);
        }
    });
}

void qslash_multigrid_destroy(qslash_multigrid* multigrid) { destroy(multigrid); }
