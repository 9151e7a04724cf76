#include "comm/sums.hpp"

namespace qslash {

Sums::Sums(Backend& backend, int columns, int count)
    : backend_(backend), columns_(columns), count_(count),
      bins_(backend, std::size_t(columns) * count * backend.sum_replicas() * SumView::bins),
      folded_(backend, backend.comm.size() > 1 ? std::size_t(columns) * count * SumView::bins : 0),
      totals_(backend, columns) {}

SumView Sums::combined() const {
    if (backend_.comm.size() == 1) return view();
    const SumView folded{folded_.data(), count_, 1};
    backend_.launch(FoldSums{view(), folded}, {.sites = count_ * SumView::bins, .columns = columns_}, {"fold sums"});
    std::vector<std::int64_t> bins = folded_.read();
    backend_.comm.sum(bins);
    folded_.write(bins);
    return folded;
}

std::vector<std::array<double, SumView::max_count>> Sums::read() const {
    backend_.launch(TotalSums{combined(), totals_.data()}, {.columns = columns_}, {"total sums"});
    return totals_.read();
}

std::vector<double> read_maxima(const Backend& backend, const Array<double>& maxima) {
    std::vector<double> values = maxima.read();
    for (double& value : values) value = backend.comm.max(value);
    return values;
}

} // namespace qslash
