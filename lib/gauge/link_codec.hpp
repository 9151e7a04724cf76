// Link compression, for kernels.
#pragma once

#include "field/codec.hpp"
#include "gauge/link_view.hpp"

namespace qslash {
inline namespace QS_TARGET {

// Completes a link whose first numbers are the stored ones.
template <LinkForm form, class Real>
QS_INLINE void expand_link(Vector<9, Real>& u) {
    if constexpr (form != LinkForm::full) {
        Vector<3, Real> last = third_row(u);
        if constexpr (form == LinkForm::u3) last.scale(u[6]);
        QS_UNROLL
        for (int i = 0; i < 3; ++i) u[6 + i] = last[i];
    }
}

template <LinkForm form>
QS_INLINE Matrix compress_link(Matrix u) {
    if constexpr (form == LinkForm::u3) u[6] = dot(third_row(u), Vector<3, double>{{u[6], u[7], u[8]}});
    return u;
}

template <Precision P, LinkForm form, class Where>
QS_INLINE Vector<9, RealOf<P>> load_link(const View& view, int parity, int mu, const Where& where) {
    if constexpr (form == LinkForm::wide) {
        return load_link<Precision::single, LinkForm::full>(view, parity, mu, where);
    } else {
        Record<P, int(form), false, RealOf<P>> record;
        record.read(view, {parity, mu}, where);
        Vector<9, RealOf<P>> u;
        QS_UNROLL
        for (int i = 0; i < int(form); ++i) u[i] = record.get(i);
        expand_link<form>(u);
        return u;
    }
}

} // namespace QS_TARGET
} // namespace qslash
