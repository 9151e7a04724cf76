// Products with dense 16-bit matrices: the coarse hop, restriction and prolongation. A thread takes several columns of
// a batch, and so unpacks each matrix once for them all. A column's sums are in the same order in any batch.
#include "multigrid/strip.hpp"

namespace qslash {
inline namespace QS_TARGET {

inline constexpr Tile single = tile_for(this_target, false), batch = tile_for(this_target, true);

template <int R>
QS_INLINE void finish_rows(const Multiply& a, const Complex<Float> (&sums)[R], int matrix, int first_row, int column,
                           int thread, bool idle) {
    Complex<float> totals[R];
    QS_UNROLL
    for (int r = 0; r < R; ++r) totals[r] = {strip_total(sums[r].re), strip_total(sums[r].im)};
    for (int r = thread; r < R && !idle; r += strip_threads) {
        Complex<float> y = totals[0];
        QS_UNROLL
        for (int k = 1; k < R; ++k) y = k == r ? totals[k] : y; // an index would move a GPU's registers to memory
        const int row = first_row + r;
        const std::int64_t i = std::int64_t(matrix) * a.matrices.rows + row;
        y.scale(a.of_product[2 * row < a.matrices.rows ? 0 : 1]);
        QS_UNROLL
        for (const auto& term : a.terms)
            if (term.field) y.add(term.coefficient, term.field.get(column, i));
        a.out.set(column, i, y);
    }
}

// R rows times C columns.
template <int R, int C>
QS_INLINE void multiply(const Multiply& a, const Team<float>& team) {
    const int thread = team.site % strip_threads, item = team.site / strip_threads;
    const int matrix = item / (a.rows / R), row = item % (a.rows / R) * R;
    team.each([&](const Member& m) QS_LAMBDA {
        Complex<Float> sums[C][R] = {};
        const unsigned* words = a.matrices.strip(matrix, a.first_strip, row);
        const auto add_strip = [&](int leg, int strip) QS_LAMBDA {
            const int site = a.neighbours != nullptr ? a.neighbours[8 * matrix + leg] : matrix;
            const bool ghost = a.ghosts && site >= a.in_sites;
            const CoarseView in = ghost ? a.ghosts : a.in;
            const int n = strip + (ghost ? (site - a.in_sites) * a.ghost_strips : site * a.in_strips);
            Strip entries[R];
            QS_UNROLL
            for (int r = 0; r < R; ++r)
                entries[r] = load_strip(words + r * strip_length, thread, a.matrices.scale(matrix, row + r));
            QS_UNROLL
            for (int c = 0; c < C; ++c) {
                const Strip x = load_strip(in.strip(C * m.column + c < a.columns ? C * m.column + c : 0, n), thread);
                QS_UNROLL
                for (int k = 0; k < R * strip_parts; ++k) sums[c][k % R].add(entries[k % R][k / R], x[k / R]);
            }
        };
        // One loop over legs and strips, so that a GPU has the loads of several legs in flight.
        int leg = a.first_leg, strip = 0;
#ifdef __CUDACC__
#pragma unroll(C == 1 ? 4 : 1)
#endif
        for (int left = a.strips; left > 0; --left, words += a.matrices.rows * strip_length) {
            add_strip(leg, strip++);
            leg += strip == a.in_strips ? 1 : 0;
            strip = strip == a.in_strips ? 0 : strip;
        }
        QS_UNROLL
        for (int c = 0; c < C; ++c)
            finish_rows(a, sums[c], matrix, row, C * m.column + c, thread, C * m.column + c >= a.columns);
    });
}

void execute(const Multiply& a, const Launch& launch) {
    if (a.columns == 1) return for_each<float, multiply<single.rows, 1>, 1, true>(a, launch);
    for_each<float, multiply<batch.rows, batch.columns>, 1, true>(a, launch);
}

template <int C>
QS_INLINE void multiply_adjoint(const MultiplyAdjoint& a, const Team<float>& team) {
    const int thread = team.site % strip_threads, item = team.site / strip_threads, matrix = item / a.strips;
    const unsigned* words = a.matrices.strip(matrix, a.first_strip + item % a.strips, 0);
    team.each([&](const Member& m) QS_LAMBDA {
        Strip sums[C] = {};
        for (int first = 0; first < a.rows; first += 8) { // eight rows never straddle a strip of the input
            const float* in[C];
            QS_UNROLL
            for (int c = 0; c < C; ++c)
                in[c] = a.in.real(C * m.column + c < a.columns ? C * m.column + c : 0,
                                  std::int64_t(matrix) * a.matrices.rows + first);
            QS_UNROLL
            for (int r = 0; r < 8; ++r) {
                const Strip entries =
                    load_strip(words + (first + r) * strip_length, thread, a.matrices.scale(matrix, first + r));
                QS_UNROLL
                for (int c = 0; c < C; ++c) {
                    const Complex<Float> x{splat<Float>(in[c][r]), splat<Float>(in[c][strip_length + r])};
                    QS_UNROLL
                    for (int i = 0; i < strip_parts; ++i) sums[c][i].add(conj(entries[i]), x);
                }
            }
        }
        QS_UNROLL
        for (int c = 0; c < C; ++c) {
            if (C * m.column + c >= a.columns) continue;
            float* out = a.out.strip(C * m.column + c, item);
            sums[c].scale(splat<Float>(a.of_product));
            if (a.keep != 0) sums[c].add(splat<Float>(a.keep), load_strip(out, thread));
            store_strip(out, thread, sums[c]);
        }
    });
}

void execute(const MultiplyAdjoint& a, const Launch& launch) {
    if (a.columns == 1) return for_each<float, multiply_adjoint<1>, 1, true>(a, launch);
    for_each<float, multiply_adjoint<batch.columns>, 1, true>(a, launch);
}

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::Multiply);
QS_EXPORT_KERNEL(qslash::MultiplyAdjoint);
