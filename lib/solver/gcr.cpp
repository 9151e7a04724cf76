// Flexible GCR: each step takes z from the preconditioner, and makes w = A z orthogonal to the earlier ones.
#include "solver/krylov.hpp"

#include <cmath>

namespace qslash {
namespace {

constexpr int restart_length = 16;

class Gcr final : public Krylov {
public:
    Gcr(System& system, Precision precision, Preconditioner preconditioner)
        : Krylov(system, precision, 1, restart_length),
          map_(system.iterated(system.square(), system.is_normal(), precision)),
          preconditioner_(std::move(preconditioner)), z_(make_field(restart_length)), w_(make_field(restart_length)),
          r_(make_field()) {}

    void round(const Field& x) override {
        const int n = layout_.columns, k = steps_++;
        const Field z = group(z_, k), w = group(w_, k);
        if (preconditioner_)
            preconditioner_(z, r_);
        else
            copy(z, r_);
        map_(w, z, {.skip = paused()});

        if (k > 0) {
            const std::vector<Complex64> along = dots(w_.columns(0, k * n), w);
            std::vector<Complex64> by_column(along.size());
            for (int i = 0; i < k * n; ++i) by_column[i % n * k + i / n] = along[i] / Complex64{w2_[i], 0};
            const Table table(lattice_, by_column, k);
            combine(w, {{table.times(-1), group(w_, 0), k}}, {.keep = 1, .skip = paused()});
            combine(z, {{table.times(-1), group(z_, 0), k}}, {.keep = 1, .skip = paused()});
        }

        const std::vector<Complex64> w2 = dots(w, w);
        std::vector<Complex64> alpha = dots(w, r_);
        for (int i = 0; i < n; ++i) {
            w2_.push_back(w2[i].re);
            alpha[i] = alpha[i] / w2[i];
            if (columns[i].paused == 0 && !is_finite(alpha[i])) columns[i].paused = columns[i].broken = 1;
            if (columns[i].paused != 0) alpha[i] = {};
        }
        const Table table(lattice_, alpha);
        combine(x, {{table, z}}, {.keep = 1, .skip = paused()});
        combine(r_, {{table.times(-1), w}}, {.keep = 1, .skip = paused(), .sums = sums_.view()});

        const auto totals = sums_.read();
        for (int i = 0; i < n; ++i)
            if (columns[i].paused == 0) count_iteration(columns[i], totals[i][0], false);
        state_.write(columns);
    }

private:
    std::vector<Taken> take_residual(const Field&, const Field& residual, const std::vector<Plan>&) override {
        combine(r_, {{1, residual}}, {.sums = sums_.view()});
        steps_ = 0;
        w2_.clear();
        return read_sums();
    }
    void turn(Column&, const Taken&, bool) override {}

    Map map_;
    Preconditioner preconditioner_;
    Field z_, w_, r_;
    std::vector<double> w2_;
    int steps_ = 0;
};

} // namespace

std::unique_ptr<Krylov> make_gcr(System& system, Precision precision, const Preconditioner& preconditioner) {
    return std::make_unique<Gcr>(system, precision, preconditioner);
}

} // namespace qslash
