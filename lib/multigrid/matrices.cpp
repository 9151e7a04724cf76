#include "multigrid/matrices.hpp"

namespace qslash {

Matrices::Matrices(Lattice& lattice, int count, int rows, int columns)
    : lattice_(&lattice), count_(count), words_(lattice.backend, std::size_t(count) * rows * columns),
      scales_(lattice.backend, std::size_t(count) * rows),
      view_{words_.data(), scales_.data(), rows, columns / strip_length} {}

Matrices::Matrices(const CoarseField& columns)
    : Matrices(columns.lattice(), columns.sites(), columns.components(), columns.columns()) {
    lattice_->backend.launch(PackMatrices{view_, columns.view()}, {.sites = count_ * view_.rows},
                             {"pack matrices", 1.5 * columns.bytes()});
}

void Matrices::set_row(int row, const CoarseField& vector) const {
    lattice_->backend.launch(PackMatrices{view_, vector.view(), row}, {.sites = count_},
                             {"pack row", 1.5 * vector.bytes()});
}

Multiply Matrices::product(const CoarseField& out, const CoarseField& in) const {
    return {view_, view_.rows, 0, in.strips(), out.view(), in.view(), in.columns(), in.strips()};
}

template <class Kernel>
void Matrices::launch(const Kernel& kernel, int items, int components, std::string_view name, bool tune) const {
    const int columns = kernel.columns, length = kernel.strips * strip_length;
    const int per_thread = tile_for(lattice_->backend.target, columns > 1).columns;
    const Domain domain{.sites = count_ * items * threads_of_strip(lattice_->backend.target),
                        .columns = (columns + per_thread - 1) / per_thread};
    std::function<Tuner::Trial()> prepare;
    if (tune)
        prepare = [&]() -> Tuner::Trial {
            const CoarseField scratch(*lattice_, count_ / 2 + 1, 2 * components, columns); // in whole strips
            Kernel trial = kernel;
            trial.out = scratch.view();
            return
                [this, trial, domain, scratch](const Shape& shape) { lattice_->backend.start(trial, domain, shape); };
        };
    const std::string key = fmt::format("{}; {} matrices of {} x {}; {} columns{}", name, count_, kernel.rows, length,
                                        columns, tune ? "" : "; not tuned");
    const double entries = 1.0 * count_ * kernel.rows * length,
                 numbers = 1.0 * count_ * columns * (kernel.rows + length);
    lattice_->backend.launch(kernel, domain, {name, 4 * entries + 8 * numbers, 8 * entries * columns},
                             lattice_->tuner.shape(key, {domain, 4, 1}, prepare));
}

void Matrices::run(const Multiply& kernel, std::string_view name, bool tune) const {
    launch(kernel, kernel.rows / tile_for(lattice_->backend.target, kernel.columns > 1).rows, view_.rows, name, tune);
}

void Matrices::run(const MultiplyAdjoint& kernel, std::string_view name, bool tune) const {
    launch(kernel, kernel.strips, kernel.strips * strip_length, name, tune);
}

// Steps go from the field to a spare one and back. Their number is even.
void invert(const CoarseField& columns) {
    const int n = columns.components();
    CoarseField in = columns, out(columns.lattice(), columns.sites(), n, n);
    for (int pivot = 0; pivot < n; ++pivot, std::swap(in, out))
        columns.lattice().backend.launch(Eliminate{out.view(), in.view(), n, pivot}, {.sites = columns.sites() * n},
                                         {"invert coarse site terms", 2 * columns.bytes(), columns.bytes()});
}

} // namespace qslash
