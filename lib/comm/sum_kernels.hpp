#pragma once

#include "backend/launch.hpp"

#include <array>

namespace qslash {

// Moves the replicas of each bin into one. The domain's sites are the bins of a column.
struct FoldSums {
    SumView from, to;
};

using Totals = std::array<double, SumView::max_count>;

// Empties the sums into each column's totals.
struct TotalSums {
    SumView sums;
    Totals* totals;
};

} // namespace qslash
