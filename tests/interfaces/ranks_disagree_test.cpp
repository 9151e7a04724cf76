// Ranks that pass different arguments all get a refusal that names the argument, and can go on.
#include <functional>
#include <optional>

#include "support/folders.hpp"
#include "support/solver.hpp"

#define EXPECT_DISAGREEMENT(call, name) EXPECT_REFUSED(call, std::string("the ranks disagree: ") + (name))

namespace test {
namespace {

template <class T>
T on_last(T other, T usual) {
    return on_last_rank() ? other : usual;
}

class RanksDisagree : public testing::Test {
protected:
    void SetUp() override {
        if (rank_count() == 1) GTEST_SKIP() << "needs several ranks";
    }
    void TearDown() override { problem.solve(solver_options(), problem.source()); }

    const Problem problem{best_cpu, sample_action("clover")};
    const Dirac& op = problem.dirac;
    const qslash_context context = problem.lattice.context();
    const qslash_gauge gauge = problem.lattice.gauge();
    const int one_or_two = on_last(2, 1);
    Array out = Array(problem.lattice.info().local_volume * link_entries), in = out;
    double *const x = reals(out), *const b = reals(in), *const b_or_null = on_last<double*>(nullptr, b);
};

TEST_F(RanksDisagree, OnTheCallOrItsHandles) {
    EXPECT_DISAGREEMENT(on_last_rank() ? qslash_gauge_project(gauge) : qslash_gauge_plaquette(gauge, x), "the call");
    const Dirac other(problem.lattice, sample_action("wilson"));
    EXPECT_DISAGREEMENT(qslash_apply(on_last<qslash_operator>(other, op), full, x, b, 1), "the first argument");
    const FieldHandle one = op.field(QSLASH_ALL_SITES, 1), two = op.field(QSLASH_ALL_SITES, 1);
    const FieldHandle three = op.field(QSLASH_ALL_SITES, 1);
    EXPECT_DISAGREEMENT(qslash_apply_field(op, full, one, on_last<qslash_field>(two, three)), "in ");
    EXPECT_DISAGREEMENT(qslash_apply_field(op, full, on_last<qslash_field>(two, three), one), "out ");
    EXPECT_REFUSED(qslash_apply(op, full, on_last(b, x), b, 1), "overlap");
}

TEST_F(RanksDisagree, OnAContext) {
    using Options = qslash_context_options;
    const auto create = [](void (*change)(Options&)) {
        Options options = context_options(best_cpu, small_extents());
        if (on_last_rank()) change(options);
        ContextHandle made;
        return qslash_context_create(MPI_COMM_WORLD, &options, made.out());
    };
    EXPECT_DISAGREEMENT(create([](Options& o) { o.size = 0; }), "size");
    EXPECT_DISAGREEMENT(create([](Options& o) { o.lattice[2] += 1; }), "lattice[2]");
    EXPECT_DISAGREEMENT(create([](Options& o) { o.grid[0] = 1; }), "grid[0]");
    EXPECT_DISAGREEMENT(create([](Options& o) { o.backend = QSLASH_BACKEND_AUTO; }), "backend");
    EXPECT_DISAGREEMENT(create([](Options& o) { o.tune = 1; }), "tune");
    EXPECT_DISAGREEMENT(create([](Options& o) { o.self_exchange[3] = 1; }), "self_exchange[3]");
    EXPECT_REFUSED(create([](Options& o) { o.position[0] = 0; }), "position");
    REQUIRE_OK(create([](Options& o) { o.verbosity = QSLASH_DEBUG, o.device = 0, o.tune_cache = nullptr; }));
    EXPECT_REFUSED(qslash_context_create(MPI_COMM_WORLD, nullptr, nullptr), "NULL");

    qslash_layout layout;
    qslash_layout_init(&layout, QSLASH_HOST_DEFAULT);
    layout.fermions.separate = one_or_two - 1;
    EXPECT_DISAGREEMENT(qslash_context_set_layout(context, &layout), "separate");
}

TEST_F(RanksDisagree, OnLinksOrFiles) {
    EXPECT_DISAGREEMENT(qslash_gauge_formula(gauge, one_or_two), "seed is 1 on rank 0, but seed is 2 on rank");
    EXPECT_DISAGREEMENT(qslash_gauge_heatbath(gauge, one_or_two, 1, 0, 1), "beta");
    EXPECT_DISAGREEMENT(qslash_gauge_heatbath(gauge, 6, one_or_two, 0, 1), "seed");
    EXPECT_DISAGREEMENT(qslash_gauge_heatbath(gauge, 6, 1, one_or_two, 1), "first_sweep");
    EXPECT_DISAGREEMENT(qslash_gauge_heatbath(gauge, 6, 1, 0, one_or_two), "sweeps");
    GaugeHandle other;
    EXPECT_REFUSED(qslash_gauge_create(context, on_last<qslash_gauge*>(nullptr, other.out())), "NULL");
    EXPECT_EQ(other, nullptr);
    REQUIRE_OK(qslash_gauge_create(context, other.out()));
    const qslash_paths paths{1, 0, 0, 0, 0, 1}, own_paths{1, 0, 0, 0, 0, 1.0 * one_or_two};
    EXPECT_DISAGREEMENT(qslash_gauge_smear(gauge, &own_paths, other, nullptr), "naik");
    EXPECT_DISAGREEMENT(qslash_gauge_smear(gauge, &paths, on_last<qslash_gauge>(gauge, other), nullptr), "fat");
    EXPECT_DISAGREEMENT(qslash_gauge_smear(gauge, &paths, other, on_last<qslash_gauge>(gauge, nullptr)), "lng");

    const TemporaryFolder folder;
    const std::string same = folder.file("1"), own = folder.file(std::to_string(one_or_two));
    qslash_file_info info;
    const Extents extents = small_extents();
    EXPECT_DISAGREEMENT(qslash_gauge_write(gauge, own.c_str(), QSLASH_FILE_ILDG), "path");
    EXPECT_DISAGREEMENT(qslash_gauge_write(gauge, same.c_str(), on_last(QSLASH_FILE_NERSC, QSLASH_FILE_ILDG)),
                        "format");
    EXPECT_DISAGREEMENT(qslash_gauge_read(gauge, own.c_str()), "path");
    EXPECT_DISAGREEMENT(qslash_file_probe(MPI_COMM_WORLD, own.c_str(), nullptr, &info), "path");
    EXPECT_DISAGREEMENT(qslash_file_probe(MPI_COMM_WORLD, "", on_last<const int*>(nullptr, extents.data()), &info),
                        "lattice");
    EXPECT_DISAGREEMENT(qslash_file_probe(MPI_COMM_WORLD, "", on_last(Extents{}, extents).data(), &info), "lattice[0]");
    EXPECT_REFUSED(qslash_file_probe(MPI_COMM_WORLD, on_last<const char*>(nullptr, ""), nullptr, &info), "NULL");
    EXPECT_DISAGREEMENT(qslash_scidac_write(context, own.c_str(), b, 1, 1, ""), "path");
    EXPECT_DISAGREEMENT(qslash_scidac_write(context, same.c_str(), b, one_or_two, 1, ""), "components");
    EXPECT_DISAGREEMENT(qslash_scidac_write(context, same.c_str(), b, 1, one_or_two, ""), "records");
    EXPECT_DISAGREEMENT(qslash_scidac_read(context, own.c_str(), x, 1, 1), "path");
    EXPECT_DISAGREEMENT(qslash_scidac_read(context, same.c_str(), x, one_or_two, 1), "components");
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(RanksDisagree, OnAnOperatorOrAField) {
    qslash_action action = sample_action("clover");
    action.mass = on_last(std::nextafter(action.mass, 1), action.mass);
    EXPECT_DISAGREEMENT(qslash_operator_update(op, &action), "mass");
    action = sample_action("mobius");
    action.c5[3][1] = one_or_two;
    OperatorHandle made;
    EXPECT_DISAGREEMENT(qslash_operator_create(gauge, &action, made.out()), "c5[3][1]");
    EXPECT_DISAGREEMENT(qslash_operator_set_clover(op, b_or_null), "clover");
    EXPECT_DISAGREEMENT(qslash_operator_set_fat_links(op, b_or_null, b), "fat");
    EXPECT_DISAGREEMENT(qslash_operator_set_fat_links(op, b, b_or_null), "lng");
    const qslash_matrix matrix = on_last(matrix_of(QSLASH_FULL, QSLASH_EVEN, QSLASH_ADJOINT), full);
    EXPECT_DISAGREEMENT(qslash_apply(op, matrix, x, b, 1), "variant");
    EXPECT_DISAGREEMENT(qslash_apply(op, full, x, b, one_or_two), "columns");

    FieldHandle field;
    EXPECT_DISAGREEMENT(qslash_field_create(op, on_last(QSLASH_ODD, QSLASH_EVEN), 1, QSLASH_HALF, field.out()),
                        "sites");
    EXPECT_DISAGREEMENT(qslash_field_create(op, QSLASH_ODD, one_or_two, QSLASH_HALF, field.out()), "columns");
    EXPECT_DISAGREEMENT(qslash_field_create(op, QSLASH_ODD, 1, on_last(QSLASH_HALF, QSLASH_SINGLE), field.out()),
                        "precision");
    field = op.field(QSLASH_ALL_SITES, 1);
    EXPECT_DISAGREEMENT(qslash_field_formula(field, one_or_two), "seed");
    EXPECT_DISAGREEMENT(qslash_apply_field(op, matrix, op.field(QSLASH_ALL_SITES, 1), field), "variant");
}

TEST_F(RanksDisagree, OnASolver) {
    using Options = qslash_solver_options;
    const auto create = [&](const std::function<void(Options&)>& change) {
        Options options = solver_options();
        if (on_last_rank()) change(options);
        SolverHandle made;
        return qslash_solver_create(op, &options, made.out());
    };
    EXPECT_DISAGREEMENT(create([](Options& o) { o.matrix.parity = QSLASH_ODD; }), "parity");
    EXPECT_DISAGREEMENT(create([](Options& o) { o.tolerance *= 2; }), "tolerance");
    EXPECT_DISAGREEMENT(create([](Options& o) { o.max_batch = 1; }), "max_batch");
    const qslash_preconditioner nothing = [](void*, qslash_field, qslash_field) { return 0; };
    EXPECT_DISAGREEMENT(create([&](Options& o) { o.preconditioner = nothing; }), "preconditioner");
    REQUIRE_OK(create([&](Options& o) { o.user = x; }));

    qslash_multigrid_options levels;
    qslash_multigrid_options_init(&levels);
    levels.vectors[0] = 8;
    levels.setup_iterations[0] = one_or_two;
    qslash::MultigridHandle setup;
    EXPECT_DISAGREEMENT(qslash_multigrid_create(op, &levels, setup.out()), "setup_iterations[0]");
    levels.setup_iterations[0] = 1;
    REQUIRE_OK(qslash_multigrid_create(op, &levels, setup.out()));
    EXPECT_DISAGREEMENT(qslash_multigrid_apply(setup, QSLASH_RESTRICTOR, one_or_two, x, b, 1), "level");
    EXPECT_DISAGREEMENT(create([&](Options& o) { o.multigrid = setup; }), "multigrid");

    const Solver solver(op, solver_options());
    const FieldHandle one = op.field(QSLASH_ALL_SITES, 1), two = op.field(QSLASH_ALL_SITES, 1);
    EXPECT_DISAGREEMENT(qslash_solve(solver, x, b, one_or_two, nullptr), "columns");
    EXPECT_DISAGREEMENT(qslash_solve_field(solver, on_last<qslash_field>(one, two), one, nullptr), "x ");
    EXPECT_DISAGREEMENT(qslash_solve_field(solver, one, on_last<qslash_field>(one, two), nullptr), "b ");
    EXPECT_DISAGREEMENT(qslash_solve_4d(solver, x, b_or_null, b, 1, nullptr), "midpoint");
    EXPECT_DISAGREEMENT(qslash_solve_4d(solver, x, nullptr, b, one_or_two, nullptr), "columns");
    const std::array<double, 2> own{1, 1.0 * one_or_two};
    EXPECT_DISAGREEMENT(qslash_solve_shifted(solver, x, b, one_or_two, b, nullptr, nullptr), "count");
    EXPECT_DISAGREEMENT(qslash_solve_shifted(solver, x, b, 2, own.data(), nullptr, nullptr), "shifts[1]");
    EXPECT_DISAGREEMENT(qslash_solve_shifted(solver, x, b, 2, b, own.data(), nullptr), "tolerances[1]");
    EXPECT_DISAGREEMENT(qslash_solve_shifted(solver, x, b, 2, b, b_or_null, nullptr), "tolerances");
    EXPECT_DISAGREEMENT(qslash_solver_find_eigenpairs(solver, one_or_two, 0.1, x, nullptr), "count");
    EXPECT_DISAGREEMENT(qslash_solver_find_eigenpairs(solver, 1, 0.1 * one_or_two, x, nullptr), "tolerance");
    EXPECT_DISAGREEMENT(qslash_solver_find_eigenpairs(solver, 1, 0.1, x, b_or_null), "vectors");
    EXPECT_DISAGREEMENT(qslash_solver_set_eigenvectors(solver, one_or_two - 1, b), "count");
}

// As a host with a garbage collector does. Operators share their links while they live.
TEST_F(RanksDisagree, OnWhenToDestroyAHandle) {
    qslash_action action = sample_action("wilson");
    set_boundary(action, 0, {0, 1});
    std::optional<Dirac> early(std::in_place, problem.lattice, action);
    const Array expected = early->apply(full, problem.source());
    if (on_last_rank()) early.reset();
    EXPECT_EQ(distance(Dirac(problem.lattice, action).apply(full, problem.source()), expected), 0);
}

} // namespace
} // namespace test
