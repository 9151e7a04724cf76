// Global sums, a few for each column. Kernels add to them; reading them, which is collective, empties them.
#pragma once

#include "backend/backend.hpp"
#include "comm/sum_kernels.hpp"

namespace qslash {

class Sums {
public:
    Sums(Backend& backend, int columns, int count);

    SumView view() const { return {bins_.data(), count_, backend_.sum_replicas()}; }
    // The sums over all ranks, for a kernel to read. On one rank this neither waits nor launches anything.
    SumView combined() const;
    // The same, postponed on several ranks, so that a stencil can run meanwhile.
    void when_combined(const std::function<void(SumView)>& use) const;
    // Entry [column][k].
    std::vector<std::array<double, SumView::max_count>> read() const;

private:
    Backend& backend_;
    int columns_, count_;
    Array<std::int64_t> bins_, folded_;
    Array<std::array<double, SumView::max_count>> totals_;
};

// The largest values that kernels on any rank have raised the entries to.
std::vector<double> read_maxima(const Backend& backend, const Array<double>& maxima);

} // namespace qslash
