#include "backend/kernel.hpp"
#include "comm/sum_kernels.hpp"

namespace qslash {
inline namespace QS_TARGET {

QS_INLINE void fold(const FoldSums& a, const Team<double>& team) {
    const int k = team.site / SumView::bins, bin = team.site % SumView::bins;
    team.each([&](const Member& m) { a.to.of(m.column, k)[bin] = take_bin(a.from, m.column, k, bin); });
}
void execute(const FoldSums& a, const Launch& launch) { for_each<double, fold>(a, launch); }

QS_INLINE void keep(const TotalSums&, Totals& kept, const double* totals) {
    for (int k = 0; k < SumView::max_count; ++k) kept[k] = totals[k];
}
void execute(const TotalSums& a, const Launch& launch) { for_each_column<keep>(a, a.sums, a.totals, launch); }

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::FoldSums);
QS_EXPORT_KERNEL(qslash::TotalSums);
