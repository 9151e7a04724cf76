#pragma once

#include "backend/launch.hpp"

namespace qslash {

// Moves the replicas of each bin into one. The domain's sites are the bins of a column.
struct FoldSums {
    SumView from, to;
};

// Empties the sums into totals[column][SumView::max_count].
struct TotalSums {
    SumView sums;
    double* totals;
};

} // namespace qslash
