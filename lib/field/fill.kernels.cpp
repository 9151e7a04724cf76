#include "field/codec.hpp"
#include "field/field_kernels.hpp"
#include "field/site.hpp"

namespace qslash {
inline namespace QS_TARGET {

template <bool to_host, int N>
QS_INLINE void change_basis(const Transfer& a, Vector<N, double>& v) {
    if constexpr (N == 12) {
        if (!a.rotate) return;
        const Vector<12, double> old = v;
        QS_UNROLL
        for (int i = 0; i < 12; ++i) {
            v[i] = {};
            QS_UNROLL
            for (int s = 0; s < 4; ++s) v[i].add(to_host ? a.basis[i / 3][s] : a.basis[s][i / 3], old[3 * s + i % 3]);
        }
    }
}

template <Precision P, int N, class Host>
QS_INLINE void transfer(const Transfer& a, const Team<double>& team) {
    const Site<int> here(a.geometry, team.site, a.parity);
    int site = 0;
    QS_UNROLL
    for (int mu = 0; mu < 4; ++mu) site += here.x[mu] * a.sites.stride[mu];
    if (a.sites.split) site = a.sites.first[a.parity] + site / 2;
    team.each([&](const Member& m) QS_LAMBDA {
        // Hosts align their arrays for reals only.
        Host* flat = static_cast<Host*>(a.flat) + 2 * (m.slice * a.slice_stride + std::int64_t(site) * a.site_stride);
        const auto number = [&](int i, int part) QS_LAMBDA -> Host& {
            return flat[2 * (N == 12 ? i / 3 * a.spin_stride + i % 3 * a.colour_stride : i) + part];
        };
        Vector<N, double> v;
        if (a.not_finite == nullptr) {
            v = load<P, N, double>(a.field.view, m, team.site);
            change_basis<true>(a, v);
            QS_UNROLL
            for (int i = 0; i < N; ++i) number(i, 0) = Host(v[i].re), number(i, 1) = Host(v[i].im);
            return;
        }
        ScalarOf<P> zero = 0;
        QS_UNROLL
        for (int i = 0; i < N; ++i) {
            v[i] = {number(i, 0), number(i, 1)};
            zero += 0 * ScalarOf<P>(v[i].re) + 0 * ScalarOf<P>(v[i].im);
        }
        if (zero != 0) raise_to(a.not_finite, 1);
        change_basis<false>(a, v);
        store<P>(a.field.view, m, team.site, v);
    });
}

void execute(const Transfer& a, const Launch& launch) {
    with_precision(a.field.precision, [&]<Precision P>() {
        with_constant<3, 12, 18>(a.field.components, [&]<int N>() {
            if (a.single) return for_each<double, transfer<P, N, float>>(a, launch);
            for_each<double, transfer<P, N, double>>(a, launch);
        });
    });
}

template <Precision P, int N>
QS_INLINE void fill_formula(const FillFormula& a, const Team<double>& team) {
    const int* l = a.geometry.global;
    const std::uint64_t volume = std::uint64_t(l[0]) * l[1] * l[2] * l[3];
    const std::uint64_t site = global_index(a.geometry, Site<int>(a.geometry, team.site, a.parity).x);
    team.each([&](const Member& m) {
        Vector<N, double> v;
        for (int i = 0; i < N; ++i) v[i] = formula(a.seed + m.column, (m.slice * volume + site) * N + i);
        store<P>(a.field.view, m, team.site, v);
    });
}

void execute(const FillFormula& a, const Launch& launch) {
    with_precision(a.field.precision, [&]<Precision P>() {
        with_constant<3, 12>(a.field.components, [&]<int N>() { for_each<double, fill_formula<P, N>>(a, launch); });
    });
}

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::Transfer);
QS_EXPORT_KERNEL(qslash::FillFormula);
