#include "solver/trail.hpp"

namespace qslash {
namespace {

// Short stretches tell more modes apart, but each costs a product. A full trail joins them in pairs.
constexpr int most_stretches = 24;

} // namespace

Trail::Trail(Lattice& lattice, const Layout& layout, int steps_in_stretch)
    : latest_(lattice, layout), stretches_(lattice, layout.with_columns(most_stretches * layout.columns)),
      records_(layout.columns), steps_in_stretch_(steps_in_stretch) {
    latest_.zero();
}

void Trail::count(int column, double energy) {
    Record& record = records_[column];
    record.energy += energy;
    if (++record.steps >= steps_in_stretch_ << record.merges) end_stretch(column);
}

void Trail::end_stretch(int k) {
    const int n = latest_.columns();
    Record& record = records_[k];
    if (std::ssize(record.energies) == most_stretches) {
        const auto stretch = [&](int j) { return stretches_.columns(j * n + k, 1); };
        for (int j = 0; j < most_stretches / 2; ++j) {
            combine(stretch(j), {{1, stretch(2 * j)}, {1, stretch(2 * j + 1)}});
            record.energies[j] = record.energies[2 * j] + record.energies[2 * j + 1];
        }
        record.energies.resize(most_stretches / 2);
        ++record.merges;
    }
    if (const int kept = int(record.energies.size()); kept < most_stretches && record.energy > 0) {
        if (kept == groups_) stretches_.columns(groups_++ * n, n).zero();
        copy(stretches_.columns(kept * n + k, 1), latest_.columns(k, 1));
        record.energies.push_back(record.energy);
    }
    latest_.columns(k, 1).zero();
    record.energy = record.steps = 0;
}

void Trail::correction(const Field& out, const Field& residual, const std::vector<int>& skip) const {
    const int n = latest_.columns();
    if (groups_ == 0) return out.zero();
    const std::vector<Complex64> overlaps = dots(stretches_.columns(0, groups_ * n), residual);
    std::vector<Complex64> weights(overlaps.size());
    for (int k = 0; k < n; ++k)
        for (int j = 0; skip[k] == 0 && j < std::ssize(records_[k].energies); ++j)
            weights[k * groups_ + j] = (1 / records_[k].energies[j]) * overlaps[j * n + k];
    combine(out, {{Table(out.lattice(), weights, groups_), stretches_.columns(0, n), groups_}});
}

} // namespace qslash
