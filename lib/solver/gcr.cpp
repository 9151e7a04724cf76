// Flexible GCR: each step takes z from the preconditioner, and makes w = A z orthogonal to the earlier ones. The z
// are left as they are, and added to the solution once in a round.
#include "solver/refinement.hpp"

#include <cmath>

namespace qslash {
namespace {

constexpr int restart_length = 16, round_length = 8;

class Gcr final : public Krylov {
public:
    Gcr(System& system, Precision precision, Preconditioner preconditioner)
        : Krylov(system, precision, 3, restart_length),
          map_(system.iterated(system.square(), system.is_normal(), precision)),
          preconditioner_(std::move(preconditioner)), z_(make_field(restart_length)), w_(make_field(restart_length)),
          r_(make_field()) {}

    void round(const Field& x) override {
        try {
            for (int k = 0; k < round_length && !std::ranges::all_of(columns, &Column::paused); ++k) iterate();
        } catch (const Cancelled&) {
            add_steps(x);
            throw;
        }
        add_steps(x);
    }

private:
    // What an iteration found, for each column.
    struct Direction {
        std::vector<Complex64> removed; // [column][earlier direction]: the multiples of those that w has lost
        std::vector<Complex64> step;    // along it, until that is added to the solution
        std::vector<double> w2;
    };

    void iterate() {
        const int n = layout_.columns, k = int(directions_.size());
        const Field z = group(z_, k), w = group(w_, k);
        if (preconditioner_)
            preconditioner_(z, r_);
        else
            copy(z, r_);
        map_(w, z, {.skip = paused()});

        Direction now{std::vector<Complex64>(k * n), std::vector<Complex64>(n), {}};
        const std::vector<Complex64> along = k > 0 ? dots(w_.columns(0, k * n), w) : now.removed;
        for (int i = 0; i < k * n; ++i) now.removed[i % n * k + i / n] = (1 / directions_[i / n].w2[i % n]) * along[i];
        combine(w, {{Table(lattice_, now.removed, k).times(-1), group(w_, 0), k}},
                {.keep = 1, .skip = paused(), .sums = sums_.view(), .partner = r_});

        const std::vector<Taken> sums = read_sums();
        for (int i = 0; i < n; ++i) {
            now.w2.push_back(sums[i].r2);
            const Complex64 step = (1 / sums[i].r2) * conj(sums[i].overlap);
            if (columns[i].paused == 0 && !is_finite(step)) columns[i].paused = columns[i].broken = 1;
            if (columns[i].paused == 0) now.step[i] = step;
        }
        combine(r_, {{Table(lattice_, now.step).times(-1), w}}, {.keep = 1, .skip = paused(), .sums = sums_.view()});
        directions_.push_back(std::move(now));

        const auto totals = sums_.read();
        for (int i = 0; i < n; ++i)
            if (columns[i].paused == 0) count_iteration(columns[i], totals[i][0], false);
        state_.write(columns);
    }

    // A direction is its z less the multiples of earlier directions, so the weights of the z follow from the last back.
    void add_steps(const Field& x) {
        const int count = int(directions_.size());
        std::vector<Complex64> weights(columns.size() * count);
        for (int i = 0; i < layout_.columns; ++i)
            for (int k = count - 1; k >= 0; --k) {
                const Complex64 weight = weights[i * count + k] = std::exchange(directions_[k].step[i], {});
                for (int j = 0; j < k && weight != Complex64{}; ++j)
                    directions_[j].step[i].add(-weight, directions_[k].removed[i * k + j]);
            }
        combine(x, {{Table(lattice_, weights, count), group(z_, 0), count}}, {.keep = 1});
    }

    std::vector<Taken> take_residual(const Field&, const Field& residual, const std::vector<Plan>&) override {
        combine(r_, {{1, residual}}, {.sums = sums_.view()});
        directions_.clear();
        return read_sums();
    }
    void turn(Column&, const Taken&, bool) override {}

    Map map_;
    Preconditioner preconditioner_;
    Field z_, w_, r_;
    std::vector<Direction> directions_;
};

} // namespace

std::unique_ptr<Krylov> make_gcr(System& system, Precision precision, const Preconditioner& preconditioner) {
    return std::make_unique<Gcr>(system, precision, preconditioner);
}

} // namespace qslash
