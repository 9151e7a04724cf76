#include "field/codec.hpp"
#include "field/field_kernels.hpp"

namespace qslash {
inline namespace QS_TARGET {

template <int N, class Real, class T>
QS_INLINE void add_term(Vector<N, Real>& sum, const Complex<T>& c, const Scaled<N, Real>& term) {
    if (c.im == 0)
        sum.add(term.scale * Scalar<Real>(c.re), term.v);
    else
        sum.add(term.scale * splat<Real>(c), term.v);
}

// 1 on the sites in the range, and 0 on the others.
template <class Real>
QS_INLINE Real indicator(const SiteRange& range, const Team<Real>& team) {
    return select((team.sites() >= range.begin) & (team.sites() < range.end), splat<Real>(1), Real{});
}

template <Precision Out, Precision In, int N, bool two, class Real>
QS_INLINE void combine(const Combine& a, const Team<Real>& team) {
    // Terms are added in their own arithmetic, because converting each would take longer than reading it. A GPU reads
    // several small ones at a time.
    using TermReal = Like<ScalarOf<In>, Real>;
    constexpr int at_once = this_target == Target::cuda ? std::max(1, 104 / record_bytes(In, N)) : 1;
    team.each([&](const Member& m) QS_LAMBDA {
        Vector<N, TermReal> terms{}, second{};
        for (const auto& series : a.terms) {
            View view = series.first;
            for (int first = 0; first < series.count; first += at_once) {
                Complex<Scalar<TermReal>> c[at_once][2] = {};
                Record<In, N, true, TermReal> records[at_once];
                bool wanted[at_once];
                QS_UNROLL
                for (int k = 0; k < at_once; ++k, view.base += series.step) {
                    if (first + k < series.count) {
                        c[k][0] = splat<Scalar<TermReal>>(series.coefficient.of(m.column, first + k));
                        if constexpr (two) c[k][1] = splat<Scalar<TermReal>>(series.in_second.of(m.column, first + k));
                    }
                    wanted[k] = c[k][0].re != 0 || c[k][0].im != 0 || c[k][1].re != 0 || c[k][1].im != 0;
                    if (!wanted[k]) continue;
                    records[k].prefetch(view, m, team.site);
                    records[k].read(view, m, team.site);
                }
                QS_UNROLL
                for (int k = 0; k < at_once; ++k) {
                    if (!wanted[k]) continue;
                    const Scaled<N, TermReal> term{records[k].unpack(), records[k].scale()};
                    add_term(terms, c[k][0], term);
                    if constexpr (two) add_term(second, c[k][1], term);
                }
            }
        }
        if constexpr (two) store<In>(a.second, m, team.site, second);
        Vector<N, Real> sum;
        QS_UNROLL
        for (int i = 0; i < N; ++i) sum[i] = {convert<Scalar<Real>>(terms[i].re), convert<Scalar<Real>>(terms[i].im)};
        if (const Complex64 keep = a.keep.of(m.column); keep != Complex64{})
            add_term(sum, keep, load_scaled<Out, N, Real>(a.out.view, m, team.site));
        if (a.range.end != 0) sum.scale(indicator(a.range, team));
        if (a.sums) team.accumulate(a.sums, m, 0, norm2(sum));
        if (a.partner) {
            const auto overlap = dot(load<Out, N, Real>(a.partner, m, team.site), sum);
            team.accumulate(a.sums, m, 1, overlap.re);
            team.accumulate(a.sums, m, 2, overlap.im);
        }
        store<Out>(a.out.view, m, team.site, sum);
    });
}

// Clover terms are only ever rounded. Rough fields come from, and go back to, the precisions of iterations.
constexpr bool is_used(Precision out, Precision in, int components) {
    if (components == 18) return in == Precision::fp64 || (in == Precision::half && out == Precision::rough);
    return (out != Precision::rough && in != Precision::rough) || (out != in && std::min(out, in) != Precision::fp64);
}

void execute(const Combine& a, const Launch& launch) {
    with_any_precision(a.out.precision, [&]<Precision Out>() {
        with_any_precision(a.precision, [&]<Precision In>() {
            using Real = Native<std::common_type_t<ScalarOf<Out>, ScalarOf<In>>>;
            with_constant<3, 12, 18>(a.out.components, [&]<int N>() {
                if constexpr (N != 18 && Out != Precision::rough && In != Precision::rough &&
                              (Out == Precision::fp64 || Out > In))
                    if (a.second) return for_each<Real, combine<Out, In, N, true, Real>>(a, launch);
                if constexpr (is_used(Out, In, N)) for_each<Real, combine<Out, In, N, false, Real>>(a, launch);
            });
        });
    });
}

template <Precision P, int N>
QS_INLINE void sum_products(const Dot& a, const Team<RealOf<P>>& team) {
    team.each([&](const Member& m) QS_LAMBDA {
        const auto left = load<P, N>(a.a.view, m, team.site);
        Complex<RealOf<P>> sum{};
        if (a.b) {
            sum = dot(left, load<P, N>(a.b, {m.column % a.b_columns, m.slice}, team.site));
            team.accumulate(a.sums, m, 1, sum.im);
        } else {
            QS_UNROLL
            for (int i = 0; i < N; ++i) sum.re += magnitude(left[i].re) + magnitude(left[i].im);
        }
        team.accumulate(a.sums, m, 0, sum.re);
    });
}

void execute(const Dot& a, const Launch& launch) {
    with_precision(a.a.precision, [&]<Precision P>() {
        with_constant<3, 12>(a.a.components, [&]<int N>() { for_each<RealOf<P>, sum_products<P, N>>(a, launch); });
    });
}

template <int N, class Real>
QS_INLINE void heavy_quark(const HeavyQuark& a, const Team<Real>& team) {
    team.each([&](const Member& m) QS_LAMBDA {
        Real r2{}, x2{};
        for (int slice = 0; slice < a.slices; ++slice) {
            r2 += norm2(load<Precision::fp64, N>(a.r.view, {m.column, slice}, team.site));
            x2 += norm2(load<Precision::fp64, N>(a.x, {m.column, slice}, team.site));
        }
        // A site that the solution has not reached counts as 1.
        const Real unreached = a.range.end != 0 ? indicator(a.range, team) : splat<Real>(1);
        team.accumulate(a.sums, m, 0, select(x2 > 0, r2 / x2, unreached));
    });
}

void execute(const HeavyQuark& a, const Launch& launch) {
    using Real = Native<double>;
    with_constant<3, 12>(a.r.components, [&]<int N>() { for_each<Real, heavy_quark<N, Real>>(a, launch); });
}

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::Combine);
QS_EXPORT_KERNEL(qslash::Dot);
QS_EXPORT_KERNEL(qslash::HeavyQuark);
