#include "comm/sums.hpp"

namespace qslash {

Sums::Sums(Backend& backend, int columns, int count)
    : backend_(backend), columns_(columns), count_(count),
      bins_(backend, std::size_t(columns) * count * backend.sum_replicas() * SumView::bins),
      folded_(backend, backend.comm.size() > 1 ? std::size_t(columns) * count * SumView::bins : 0),
      totals_(backend, columns) {}

// A GPU works through its queue while the host waits for MPI, so only a CPU needs to start the sum early.
void Sums::when_combined(const std::function<void(SumView)>& use) const {
    if (backend_.comm.size() == 1) return use(view());
    const SumView folded{folded_.data(), count_, 1};
    backend_.launch(FoldSums{view(), folded}, {.sites = count_ * SumView::bins, .columns = columns_, .small = true},
                    {"fold sums"});
    const std::size_t bytes = folded_.size() * sizeof(std::int64_t);
    const bool gpu = backend_.is_gpu();
    const std::span bins(gpu ? reinterpret_cast<std::int64_t*>(backend_.mailbox(bytes)) : folded.data, folded_.size());
    backend_.begin_copies();
    backend_.copy_aside(bins.data(), folded.data, bytes);
    if (!gpu) backend_.comm.begin_sum(bins);
    backend_.postponed = [=, &backend = backend_] {
        backend.wait_for_copies();
        gpu ? backend.comm.sum(bins) : backend.comm.end_sum(bins);
        backend.copy_aside(folded.data, bins.data(), bytes);
        backend.end_copies();
        use(folded);
    };
}

SumView Sums::combined() const {
    SumView result;
    when_combined([&](SumView sums) { result = sums; });
    backend_.catch_up();
    return result;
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
