#include "handles.hpp"

using namespace qslash;

void qslash_action_init_sized(qslash_action* action, qslash_action_kind kind, size_t size) {
    initialise(action, size, default_action(kind));
}

qslash_status qslash_operator_create(qslash_gauge gauge, const qslash_action* action, qslash_operator* op) {
    const Action all = completed(action, default_action(QSLASH_WILSON));
    return create(op, gauge, {action}, {{"action", all}},
                  [&] { return qslash_operator_s{*gauge, std::make_shared<Dirac>(*gauge->gauge, all)}; });
}

qslash_status qslash_operator_update(qslash_operator op, const qslash_action* action) {
    const Action all = completed(action, default_action(QSLASH_WILSON));
    return guarded(op, {action}, {{"action", all}}, [&] { op->dirac->update(all); });
}

qslash_status qslash_operator_get_info(qslash_operator op, qslash_operator_info* info) {
    return guarded(op, {info}, [&] {
        const Links& links = *op->dirac->blocks().hop.near;
        *info = {op->dirac->layout().components, op->dirac->layout().slices, {}, links.temporal_gauge()};
        for (int p = 0; p < 3; ++p) info->link_reals[p] = 2 * int(links.form(Precision(p)));
    });
}

qslash_status qslash_operator_set_clover(qslash_operator op, const void* clover) {
    return guarded(op, {}, {{"clover", clover}}, [&] { op->dirac->set_clover(clover); });
}

qslash_status qslash_operator_trace_log(qslash_operator op, double trace_log[2]) {
    return guarded(op, {trace_log}, [&] {
        const Action& action = op->dirac->action();
        require(!is_staggered(action) && !is_domain_wall(action), "the {} action has no trace of log A", name(action));
        std::ranges::copy(op->dirac->blocks().trace_log, trace_log);
    });
}

qslash_status qslash_operator_set_fat_links(qslash_operator op, const void* fat, const void* lng) {
    return guarded(op, {}, {{"fat", fat}, {"lng", lng}}, [&] { op->dirac->set_fat_links(fat, lng); });
}

qslash_status qslash_operator_get_fat_links(qslash_operator op, void* fat, void* lng) {
    return guarded(op, {fat, lng}, [&] {
        const Hop& hop = op->dirac->blocks().hop;
        require(hop.far != nullptr, "the {} action has no fat links", name(op->dirac->action()));
        require(!op->lattice->comm.any(fat == lng), "the fat and long links are the same array");
        hop.near->store(fat);
        hop.far->store(lng);
    });
}

void qslash_operator_destroy(qslash_operator* op) { destroy(op); }

qslash_status qslash_apply(qslash_operator op, qslash_matrix matrix, void* out, const void* in, int columns) {
    return guarded(op, {out, in}, {{"matrix", matrix}, {"columns", columns}}, [&] {
        Dirac& dirac = *op->dirac;
        validate(dirac.action(), matrix);
        require_columns(columns);
        // Copies to and from the host cost far more than the links do, so columns go one by one.
        const Field source(*op->lattice, dirac.layout().on(input_sites(matrix)));
        const Field result(*op->lattice, dirac.layout().on(output_sites(matrix)));
        require_apart(*op->lattice, out, result.layout().with_columns(columns), in,
                      source.layout().with_columns(columns));
        for (int k = 0; k < columns; ++k) {
            source.load(in, k);
            apply(dirac, matrix, result, source);
            result.store(out, k);
        }
    });
}

qslash_status qslash_apply_field(qslash_operator op, qslash_matrix matrix, qslash_field out, qslash_field in) {
    return guarded(op, {out, in}, {{"matrix", matrix}, {"out", out}, {"in", in}}, [&] {
        Dirac& dirac = *op->dirac;
        validate(dirac.action(), matrix);
        const Layout layout = dirac.layout().in(in->field.layout().precision).with_columns(in->field.columns());
        require_layout("input", *in, *op->lattice, layout.on(input_sites(matrix)));
        require_layout("output", *out, *op->lattice, layout.on(output_sites(matrix)));
        require(out != in, "the input and output are the same field");
        apply(dirac, matrix, out->field, in->field);
    });
}
