#include "field/codec.hpp"
#include "field/field_kernels.hpp"
#include "field/site.hpp"

namespace qslash {
inline namespace QS_TARGET {

template <Precision P, int N>
QS_INLINE void transfer(const Transfer& a, const Team<double>& team) {
    const int site = a.both_parities ? Site<int>(a.geometry, team.site, a.parity).lexicographic : team.site;
    team.each([&](const Member& m) {
        // Hosts align their arrays for doubles only.
        auto* flat = reinterpret_cast<double*>(a.flat + m.slice * a.slice_stride + std::int64_t(site) * a.site_stride);
        const auto number = [&](int i, int part) -> double& { return flat[2 * i + part]; };
        Vector<N, double> v;
        if (a.not_finite == nullptr) {
            v = load<P, N, double>(a.field.view, m, team.site);
            QS_UNROLL
            for (int i = 0; i < N; ++i) number(i, 0) = v[i].re, number(i, 1) = v[i].im;
            return;
        }
        ScalarOf<P> zero = 0;
        QS_UNROLL
        for (int i = 0; i < N; ++i) {
            v[i] = {number(i, 0), number(i, 1)};
            zero += 0 * ScalarOf<P>(v[i].re) + 0 * ScalarOf<P>(v[i].im);
        }
        if (zero != 0) raise_to(a.not_finite, 1);
        store<P>(a.field.view, m, team.site, v);
    });
}

void execute(const Transfer& a, const Launch& launch) {
    with_precision(a.field.precision, [&]<Precision P>() {
        with_constant<3, 12, 18>(a.field.components, [&]<int N>() { for_each<double, transfer<P, N>>(a, launch); });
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
