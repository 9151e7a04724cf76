#include "job.hpp"

#include <cstring>
#include <memory>
#include <sys/mman.h>
#include <unistd.h>

#define RUN(call) run_(#call, [&] { return call; })

namespace test {
namespace {

class Job {
public:
    Job(const Lattice& lattice, const Runner& run)
        : context_(lattice.context()), gauge_(lattice.gauge()), sites_(lattice.info().local_volume), run_(run) {}

    void links(const char* path) {
        GaugeHandle fat, lng;
        Array u(sites_ * link_entries);
        RUN(qslash_gauge_create(context_, fat.out()));
        RUN(qslash_gauge_create(context_, lng.out()));
        RUN(qslash_gauge_formula(gauge_, 1));
        RUN(qslash_context_release_workspace(context_));
        RUN(qslash_gauge_heatbath(gauge_, 6, 1, 0, 1));
        const qslash_paths* paths = constant(qslash_paths{0.6, 0.06, 0, 0, 0, -0.04});
        RUN(qslash_gauge_smear(gauge_, paths, fat, lng));
        RUN(qslash_context_release_workspace(context_));
        RUN(qslash_gauge_project(fat));
        RUN(qslash_gauge_plaquette(fat, reals(u)));
        keep(u);
        RUN(qslash_gauge_write(gauge_, path, QSLASH_FILE_NERSC));
        RUN(qslash_gauge_read(fat, path));
        RUN(qslash_gauge_store(fat, reals(u)));
        const double* input = keep(u);
        RUN(qslash_gauge_load(gauge_, input));
        RUN(qslash_scidac_write(context_, path, input, link_entries, 1, "links"));
        RUN(qslash_scidac_read(context_, path, reals(u), link_entries, 1));
        keep(u);
    }

    void clover() {
        qslash_action action = sample_action("twisted_clover");
        action.mass = 3;
        make_operator(action);
        const double* b = source(12, 2);
        Array x(sites_ * 12 * 2);
        RUN(qslash_apply(op_, full, reals(x), b, 2));
        keep(x);
        for (const qslash_method method : {QSLASH_CG, QSLASH_BICGSTAB, QSLASH_GCR}) {
            make_solver(solver_options(full, method));
            RUN(qslash_solve(solver_, reals(x), b, 2, nullptr));
            keep(x);
        }
        action.mu = -action.mu;
        const qslash_action* changed = constant(action);
        RUN(qslash_operator_update(op_, changed));
        Array term(sites_ * 36, 0.01);
        for (std::size_t block = 0; block < term.size(); block += 18) std::fill_n(&term[block], 3, Complex{7, 7});
        const double* input = keep(term);
        RUN(qslash_operator_set_clover(op_, input));
        RUN(qslash_operator_trace_log(op_, reals(x)));
        keep(x);

        FieldHandle in, out;
        RUN(qslash_field_create(op_, QSLASH_ALL_SITES, 2, QSLASH_DOUBLE, in.out()));
        RUN(qslash_field_create(op_, QSLASH_ALL_SITES, 2, QSLASH_DOUBLE, out.out()));
        RUN(qslash_field_load(in, b));
        RUN(qslash_apply_field(op_, full, out, in));
        RUN(qslash_solve_field(solver_, in, out, nullptr));
        RUN(qslash_field_store(in, reals(x)));
        keep(x);

        // A solve that fails late has still added to the history, so these bits are not kept.
        qslash_solver_options from_history = solver_options();
        from_history.history = 2;
        make_solver(from_history);
        for (int repeat = 0; repeat < 2; ++repeat) RUN(qslash_solve(solver_, reals(x), b, 2, nullptr));
    }

    void multigrid() {
        make_operator(action_of(QSLASH_WILSON, 3));
        qslash_multigrid_options options;
        qslash_multigrid_options_init(&options);
        options.vectors[0] = 8;
        options.setup_iterations[0] = 2;
        const qslash_multigrid_options* input = constant(options);
        qslash::MultigridHandle setup;
        RUN(qslash_multigrid_create(op_, input, setup.out()));
        const double* b = source(12, 1);
        Array x(sites_ * 12);
        RUN(qslash_multigrid_apply(setup, QSLASH_RESTRICTOR, 1, reals(x), b, 1));
        keep(x);
        qslash_solver_options with_setup = solver_options();
        with_setup.multigrid = setup;
        make_solver(with_setup);
        RUN(qslash_solve(solver_, reals(x), b, 1, nullptr));
        keep(x);
    }

    void domain_wall() {
        qslash_action action = sample_action("mobius");
        action.ls = 2;
        action.m5 = 0.1;
        action.mass = 0.9;
        make_operator(action);
        make_solver(solver_options());
        const double* b = source(12, 1);
        Array x(sites_ * 12), midpoint(x.size());
        RUN(qslash_solve_4d(solver_, reals(x), reals(midpoint), b, 1, nullptr));
        keep(x);
        keep(midpoint);
    }

    void staggered() {
        make_operator(action_of(QSLASH_HISQ, 1));
        Array fat(sites_ * link_entries), lng(fat.size()), x(sites_ * 3);
        RUN(qslash_operator_get_fat_links(op_, reals(fat), reals(lng)));
        const double *own_fat = keep(fat), *own_long = keep(lng), *b = source(3, 1);
        RUN(qslash_operator_set_fat_links(op_, own_fat, own_long));
        make_solver(solver_options(matrix_of(QSLASH_SCHUR_SYMMETRIC)));
        const double *shifts = keep({{0.5, 0}}), *tolerances = keep({{1e-4, 1e-5}});
        RUN(qslash_solve_shifted(solver_, reals(x), b, 2, shifts, tolerances, nullptr));
        keep(x);
        std::array<double, 2> values{};
        RUN(qslash_solver_find_eigenpairs(solver_, 2, 0.1, values.data(), reals(x)));
        const double* vectors = keep(x);
        RUN(qslash_solver_set_eigenvectors(solver_, 2, vectors));
        RUN(qslash_solve(solver_, reals(x), b, 2, nullptr));
        keep(x);
    }

    Array results;

private:
    const void* protect(const void* data, std::size_t bytes) {
        const std::size_t page = sysconf(_SC_PAGESIZE), room = (bytes + page - 1) / page * page;
        auto* start = static_cast<char*>(mmap(nullptr, room + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        mappings_.emplace_back(start, [=](void* mapping) { munmap(mapping, room + page); });
        EXPECT_EQ(mprotect(start, room, PROT_READ | PROT_WRITE), 0);
        std::memcpy(start + room - bytes, data, bytes);
        EXPECT_EQ(mprotect(start, room, PROT_READ), 0);
        return start + room - bytes;
    }
    template <class Struct>
    const Struct* constant(const Struct& value) {
        return static_cast<const Struct*>(protect(&value, sizeof value));
    }
    // Adds to the results, and returns a copy that can serve as an input.
    const double* keep(const Array& array) {
        append(results, array);
        return static_cast<const double*>(protect(array.data(), array.size() * sizeof array[0]));
    }
    const double* source(int components, int columns) {
        return keep(formula_field({{int(sites_), 1, 1, 1}, components}, 2 + rank(), columns));
    }
    void make_operator(const qslash_action& action) {
        const qslash_action* input = constant(action);
        RUN(qslash_operator_create(gauge_, input, op_.out()));
    }
    void make_solver(qslash_solver_options options) {
        options.tolerance = 1e-4;
        const qslash_solver_options* input = constant(options);
        RUN(qslash_solver_create(op_, input, solver_.out()));
    }

    qslash_context context_;
    qslash_gauge gauge_;
    std::size_t sites_;
    const Runner& run_;
    OperatorHandle op_;
    SolverHandle solver_;
    std::vector<std::shared_ptr<void>> mappings_;
};

} // namespace

void run_once(const char* text, const Call& call) { require_success(call(), text, __FILE__, __LINE__); }

Array whole_job(const Lattice& lattice, const std::string& path, const Runner& run) {
    Job job(lattice, run);
    job.links(path.c_str());
    job.clover();
    job.multigrid();
    job.domain_wall();
    job.staggered();
    return job.results;
}

qslash_context_options job_options(const Backend& backend) {
    qslash_context_options options = context_options(backend, {2, 2, 2, 4 * std::max(2, rank_count())});
    std::ranges::copy(Extents{1, 1, 1, rank_count()}, options.grid);
    options.self_exchange[3] = 1;
    return options;
}

} // namespace test
