// Site terms: twists, clover terms, and matrices on flavours or on the fifth dimension.
#pragma once

#include "dslash/dslash_param.hpp"
#include "field/codec.hpp"
#include "field/spin.hpp"

namespace qslash {
inline namespace QS_TARGET {

// A site's vector for each member of a team.
template <int N, class Real, int M>
using Vectors = typename Team<Real, M>::template Each<Vector<N, Real>>;

// sum += scale h psi, on one chirality.
template <class Real>
QS_INLINE void add_product(Vector<12, Real>& sum, int chirality, const Scaled<18, Real>& h,
                           const Vector<12, Real>& psi) {
    QS_UNROLL
    for (int i = 0; i < 6; ++i) {
        Complex<Real> row = (i % 2 == 0 ? real(h.v[i / 2]) : imag(h.v[i / 2])) * psi[6 * chirality + i];
        QS_UNROLL
        for (int j = 0; j < 6; ++j)
            if (j != i) row.add(off_diagonal(h.v, i, j), psi[6 * chirality + j]);
        sum[6 * chirality + i].add(h.scale, row);
    }
}

template <Precision P, class Real, int M>
QS_CPU_CALL void add_clover(Vectors<12, Real, M>& sum, const View& clover, Vectors<12, Real, M>& psi,
                            const Team<Real, M>& team) {
    QS_UNROLL
    for (int chirality = 0; chirality < 2; ++chirality) {
        Record<P, 18, true, Real>::prefetch(clover, {0, chirality}, team.site);
        const auto h = load_scaled<P, 18>(clover, {0, chirality}, team.site);
        team.each([&](const Member& m) QS_LAMBDA { add_product(sum[m], chirality, h, psi[m]); });
    }
}

// T is the type of the coefficients: real or complex.
template <class T, class Real, int M>
QS_CPU_CALL void mix_slices_with(Vectors<12, Real, M>& psi, const SiteTerm& term, const Team<Real, M>& team) {
    const int n = team.slices;
    team.along_slices(psi, [&](int component, auto* first, int stride) QS_LAMBDA {
        using Piece = std::remove_pointer_t<decltype(first)>;
        const bool lower = component >= 6;
        const auto* steps = static_cast<const SliceStep<T>*>(term.slices) + (lower ? n : 0);
        if (lower != term.reversed) first += (n - 1) * stride, stride = -stride;
        const auto walk = [&](int from, auto f) QS_LAMBDA {
            const SliceStep<T>* step = steps + from;
            Piece* piece = first + from * stride;
            QS_UNROLL_4
            for (int left = n - from; left > 0; --left, ++step, piece += stride) f(read_often(*step), *piece);
        };
        Piece u{};
        walk(term.first_start, [&](const SliceStep<T>& step, Piece x) QS_LAMBDA { u.add(splat<Real>(step.start), x); });
        walk(0, [&](const SliceStep<T>& step, Piece& x) QS_LAMBDA {
            Piece y = x, next = y;
            y.scale(splat<Real>(step.direct));
            y.add(splat<Real>(step.carried), u);
            next.scale(splat<Real>(step.feed));
            next.add(splat<Real>(step.decay), u);
            x = y;
            u = next;
        });
    });
}

template <class Real, int M>
QS_INLINE void mix_slices(Vectors<12, Real, M>& psi, const SiteTerm& term, const Team<Real, M>& team) {
    if (term.real_slices)
        mix_slices_with<Scalar<Real>>(psi, term, team);
    else
        mix_slices_with<Complex<Scalar<Real>>>(psi, term, team);
}

// psi = term psi.
template <Precision P, bool with_clover, bool with_slices, int N, class Real, int M>
QS_INLINE void apply(const SiteTerm& term, Vectors<N, Real, M>& psi, const Team<Real, M>& team) {
    const auto diagonal = [&](int i) QS_LAMBDA {
        return Complex<Real>{splat<Real>(term.diagonal[i / 6][0]), splat<Real>(term.diagonal[i / 6][1])};
    };
    if constexpr (N == 12 && (with_clover || with_slices)) {
        Vectors<N, Real, M> in;
        if (with_clover && term.factor) {
            team.each([&](const Member& m) QS_LAMBDA { in[m] = psi[m], psi[m] = {}; });
            add_clover<P>(psi, term.factor, in, team);
        }
        const bool slices = with_slices && term.slices != nullptr, clover = with_clover && term.clover;
        if (slices && !clover && !term.has_diagonal) return mix_slices(psi, term, team);
        if (slices || clover) {
            team.each([&](const Member& m) QS_LAMBDA { in[m] = psi[m]; });
            if (slices)
                mix_slices(psi, term, team);
            else
                team.each([&](const Member& m) QS_LAMBDA { psi[m] = {}; });
            if (clover) add_clover<P>(psi, term.clover, in, team);
            if (term.has_diagonal)
                team.each([&](const Member& m) QS_LAMBDA {
                    QS_UNROLL
                    for (int i = 0; i < N; ++i) psi[m][i].add(diagonal(i), in[m][i]);
                });
            return;
        }
    }
    if (term.has_diagonal)
        team.each([&](const Member& m) QS_LAMBDA {
            QS_UNROLL
            for (int i = 0; i < N; ++i) psi[m][i] = diagonal(i) * psi[m][i];
        });
}

} // namespace QS_TARGET
} // namespace qslash
