// Linear algebra on coarse fields, and the steps that turn their columns into matrices.
#include "multigrid/strip.hpp"

namespace qslash {
inline namespace QS_TARGET {

// Runs the body on the threads of so many strips for each site of the domain.
template <auto body, class Args>
void for_each_strip(const Args& args, Launch launch, int strips) {
    launch.domain.sites *= strips * strip_threads;
    for_each<float, body>(args, launch);
}

QS_INLINE void pack_matrices(const PackMatrices& a, const Team<float>& team) {
    const bool one_row = a.only_row >= 0;
    const int matrix = one_row ? team.site : team.site / a.matrices.rows;
    const int row = one_row ? a.only_row : team.site % a.matrices.rows, length = a.matrices.strips * strip_length;
    const auto entry = [&](int k) QS_LAMBDA {
        return one_row ? conj(a.in.get(0, std::int64_t(matrix) * length + k)) : a.in.get(k, team.site);
    };
    float largest = FixedPoint::least_scale;
    for (int k = 0; k < length; ++k) largest = larger(larger(fabsf(entry(k).re), fabsf(entry(k).im)), largest);
    // A scale of few bits has an exact product with the bias. Rounding it up keeps the codes in range.
    const auto scale = bits_as<float>((bits_as<unsigned>(largest) + 0x20000U) & 0xffff0000U);
    a.matrices.scale(matrix, row) = scale;
    const float inverse = FixedPoint::one / scale;
    for (int k = 0; k < length; ++k)
        a.matrices.strip(matrix, k / strip_length, row)[k % strip_length] =
            FixedPoint::encode(entry(k).re, entry(k).im, inverse);
}
void execute(const PackMatrices& a, const Launch& launch) { for_each<float, pack_matrices>(a, launch); }

QS_INLINE void normalise_sites(const NormaliseSites& a, const Team<float>& team) {
    const int thread = team.site % strip_threads;
    const auto strip = [&](int n) QS_LAMBDA { return a.field.strip(0, team.site / strip_threads * a.strips + n); };
    Float sum{};
    for (int n = 0; n < a.strips; ++n) sum += norm2(load_strip(strip(n), thread));
    const float norm = sqrtf(strip_total(sum));
    for (int n = 0; n < a.strips; ++n) {
        Strip value = load_strip(strip(n), thread);
        value.scale(splat<Float>(norm > a.least ? 1 / norm : 0));
        store_strip(strip(n), thread, value);
    }
}
void execute(const NormaliseSites& a, const Launch& launch) { for_each_strip<normalise_sites>(a, launch, 1); }

QS_INLINE void combine(const CombineCoarse& a, const Team<float>& team) {
    const int thread = team.site % strip_threads, n = team.site / strip_threads;
    team.each([&](const Member& m) QS_LAMBDA {
        Strip sum{};
        if (a.keep != 0) sum.add(splat<Float>(float(a.keep)), load_strip(a.out.strip(m.column, n), thread));
        for (int k = 0; k < a.count; ++k)
            sum.add(splat<Float>(a.coefficient.of(m.column, k)),
                    load_strip(a.in.strip(m.column + k * a.step, n), thread));
        store_strip(a.out.strip(m.column, n), thread, sum);
    });
}
void execute(const CombineCoarse& a, const Launch& launch) { for_each_strip<combine>(a, launch, 1); }

QS_INLINE void sum_products(const DotCoarse& a, const Team<float>& team) {
    const int thread = team.site % strip_threads, first = team.site / strip_threads * a.strips;
    team.each([&](const Member& m) QS_LAMBDA {
        Complex<Float> sum{};
        for (int n = first; n < first + a.strips; ++n)
            sum = sum + dot(load_strip(a.a.strip(m.column, n), thread),
                            load_strip(a.b.strip(m.column % a.b_columns, n), thread));
        const Complex<float> total{strip_total(sum.re), strip_total(sum.im)};
        team.accumulate(a.sums, m, 0, thread == 0 ? total.re : 0);
        team.accumulate(a.sums, m, 1, thread == 0 ? total.im : 0);
    });
}
void execute(const DotCoarse& a, const Launch& launch) { for_each_strip<sum_products>(a, launch, 1); }

QS_INLINE void add_diagonal(const AddDiagonal& a, const Team<float>& team) {
    team.each([&](const Member& m) QS_LAMBDA {
        const int component = a.first + m.column;
        const std::int64_t i = std::int64_t(team.site) * a.components + component;
        a.field.set(m.column, i, a.field.get(m.column, i) + (2 * component < a.components ? a.z : conj(a.z)));
    });
}
void execute(const AddDiagonal& a, const Launch& launch) { for_each<float, add_diagonal>(a, launch); }

// The Hermitian part of a site term is positive, so there is no search for a pivot. One of 0 belongs to a component
// that no vector uses, and counts as 1.
QS_INLINE void eliminate(const Eliminate& a, const Team<float>& team) {
    const int pivot_row = team.site - team.site % a.components + a.pivot;
    const Complex<float> one{1, 0}, pivot = a.in.get(a.pivot, pivot_row);
    const Complex<float> inverse = norm2(pivot) > 1e-30F ? one / pivot : one;
    const bool on_pivot = team.site == pivot_row;
    const Complex<float> factor = on_pivot ? inverse : -(a.in.get(a.pivot, team.site) * inverse);
    for (int column = 0; column < a.components; ++column) {
        Complex<float> entry = on_pivot ? Complex<float>{} : a.in.get(column, team.site);
        entry.add(factor, a.in.get(column, pivot_row));
        a.out.set(column, team.site, column == a.pivot ? factor : entry);
    }
}
void execute(const Eliminate& a, const Launch& launch) { for_each<float, eliminate>(a, launch); }

QS_INLINE void pack_faces(const PackCoarseFaces& a, const Team<float>& team) {
    const int thread = team.site % strip_threads, item = team.site / strip_threads;
    const int ghost = item / a.strips, n = item % a.strips;
    team.each([&](const Member& m) QS_LAMBDA {
        store_strip(a.out.strip(m.column, ghost * a.ghost_strips + n), thread,
                    load_strip(a.in.strip(m.column, a.sites[ghost] * a.strips + n), thread));
    });
}
void execute(const PackCoarseFaces& a, const Launch& launch) { for_each_strip<pack_faces>(a, launch, a.strips); }

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::PackMatrices);
QS_EXPORT_KERNEL(qslash::NormaliseSites);
QS_EXPORT_KERNEL(qslash::CombineCoarse);
QS_EXPORT_KERNEL(qslash::DotCoarse);
QS_EXPORT_KERNEL(qslash::AddDiagonal);
QS_EXPORT_KERNEL(qslash::Eliminate);
QS_EXPORT_KERNEL(qslash::PackCoarseFaces);
