// The way that CG has come, as a few stretches: each is the sum of some consecutive steps. In exact arithmetic they are
// conjugate, and every later residual is orthogonal to them. Rounding spoils that, and so brings back the low modes
// that CG has removed. The stretches consist mostly of those modes, so projecting on them removes the modes again.
#pragma once

#include "field/blas.hpp"

namespace qslash {

class Trail {
public:
    Trail(Lattice& lattice, const Layout& layout, int steps_in_stretch);

    // Adds each column's step, which must then be counted, with its <step, matrix step>.
    void extend(const Term& step, PerColumn<int> skip) const { combine(latest_, {step}, {.keep = 1, .skip = skip}); }
    void count(int column, double energy);
    bool is_between_stretches(int column) const { return records_[column].steps == 0; }
    // Sets `out` to the sum of stretches that leaves the least error, in the columns whose flag in `skip` is 0.
    void correction(const Field& out, const Field& residual, const std::vector<int>& skip) const;

private:
    struct Record {
        std::vector<double> energies; // of the stretches that are kept
        double energy = 0;            // of the latest
        int steps = 0, merges = 0;
    };
    void end_stretch(int column);

    Field latest_, stretches_;
    std::vector<Record> records_;
    int steps_in_stretch_;
    int groups_ = 0; // of stretches_ that are in use
};

} // namespace qslash
