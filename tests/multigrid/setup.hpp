// A multigrid set-up, and its parts on global arrays.
#pragma once

#include "support/solver.hpp"

namespace test {

// Few vectors and iterations, which is enough for anything but a count of iterations.
inline qslash_multigrid_options cheap_multigrid(int levels = 2) {
    qslash_multigrid_options options;
    qslash_multigrid_options_init(&options);
    options.levels = levels;
    std::fill_n(options.vectors, QSLASH_MAX_LEVELS - 1, 8);
    std::fill_n(options.setup_iterations, QSLASH_MAX_LEVELS - 1, 4);
    return options;
}

class Multigrid {
public:
    Multigrid(const Dirac& dirac, const qslash_multigrid_options& options) : dirac_(&dirac) {
        REQUIRE_OK(qslash_multigrid_create(dirac, &options, handle_.out()));
    }

    operator qslash_multigrid() const { return handle_; }
    qslash_multigrid_info info() const {
        qslash_multigrid_info result{};
        REQUIRE_OK(qslash_multigrid_get_info(handle_, &result));
        return result;
    }
    Shape shape(int level) const { return {std::to_array(info().lattice[level]), info().components[level]}; }

    qslash_solver_options solver(const qslash_matrix& matrix = full) const {
        qslash_solver_options options = solver_options(matrix);
        options.multigrid = handle_;
        return options;
    }

    Array prolong(int level, const Array& in) const { return apply(QSLASH_PROLONGATOR, level, level - 1, level, in); }
    Array restrict(int level, const Array& in) const { return apply(QSLASH_RESTRICTOR, level, level, level - 1, in); }
    Array coarse(int level, const Array& in) const { return apply(QSLASH_COARSE_OPERATOR, level, level, level, in); }

private:
    // The places in a global array of the numbers that this rank has.
    std::vector<std::size_t> local_places(int level, int columns) const {
        const qslash_context_info& context = dirac_->lattice().info();
        const Shape global = shape(level);
        Extents local{};
        for (int mu = 0; mu < 4; ++mu) local[mu] = global.extents[mu] / context.grid[mu];
        std::vector<std::size_t> places;
        for (int column = 0; column < columns; ++column)
            for (std::size_t site = 0; site < volume(local); ++site) {
                Coordinates x = coordinates_of(local, site);
                for (int mu = 0; mu < 4; ++mu) x[mu] += context.origin[mu] / context.local[mu] * local[mu];
                for (int k = 0; k < global.components; ++k)
                    places.push_back(global.index(column, site_at(global.extents, x), k));
            }
        return places;
    }

    Array apply(qslash_multigrid_part part, int level, int to, int from, const Array& in) const {
        const int columns = column_count(shape(from), in);
        const std::vector<std::size_t> places = local_places(to, columns);
        Array local_in, local_out(places.size(), NAN), out(columns * shape(to).size());
        for (const std::size_t place : local_places(from, columns)) local_in.push_back(in[place]);
        REQUIRE_OK(qslash_multigrid_apply(handle_, part, level, reals(local_out), reals(local_in), columns));
        for (std::size_t i = 0; i < places.size(); ++i) out[places[i]] = local_out[i];
        MPI_Allreduce(MPI_IN_PLACE, reals(out), int(2 * out.size()), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        return out;
    }

    const Dirac* dirac_;
    qslash::MultigridHandle handle_;
};

} // namespace test
