// Host layouts. Each host's order is written out here as its own index formula, apart from the library's description.
#include "support/solver.hpp"

#include <cstring>
#include <functional>
#ifdef QS_WITH_CUDA
#include <chrono>
#include <cuda_runtime_api.h>
#include <thread>
#endif

namespace test {
namespace {

const Extents extents{4, 6, 8, 8};

// A local site.
struct Place {
    Coordinates x;
    Extents l;

    int sites() const { return int(volume(l)); }
    int x_fastest() const { return x[0] + l[0] * (x[1] + l[1] * (x[2] + l[2] * x[3])); }
    int z_fastest() const { return x[2] + l[2] * (x[1] + l[1] * (x[0] + l[0] * x[3])); }
    int t_fastest() const { return x[3] + l[3] * (x[2] + l[2] * (x[1] + l[1] * x[0])); }
    int even_first(int number) const { return (number + parity_of(x) * sites()) / 2; }
    int odd_first(int number) const { return (number + (1 - parity_of(x)) * sites()) / 2; }
    int even_odd() const { return even_first(x_fastest()); }
};

using Spinor = std::array<Complex, 4>;

struct Host {
    const char* name;
    qslash_layout layout;
    int (*link)(const Place&, int mu, int row, int col);
    int (*site)(const Place&);
    int (*site_of_one_parity)(const Place&);
    Spinor (*from_degrand_rossi)(const Spinor&) = [](const Spinor& p) { return p; };
};

qslash_layout preset(qslash_host host, void (*change)(qslash_layout&) = nullptr) {
    qslash_layout layout;
    qslash_layout_init(&layout, host);
    if (change != nullptr) change(layout);
    return layout;
}

Spinor to_ukqcd(const Spinor& p) {
    const double r = 1 / std::sqrt(2.0);
    return {r * (p[1] + p[3]), -r * (p[0] + p[2]), r * (p[1] - p[3]), r * (p[2] - p[0])};
}

constexpr int site_struct = 41; // complex numbers, of which the links are the first 36

std::vector<Host> hosts() {
    const auto even_odd = [](const Place& p) { return p.even_odd(); };
    return {
        {"MILC", preset(QSLASH_HOST_MILC),
         [](const Place& p, int mu, int row, int col) { return 36 * p.even_odd() + 9 * mu + 3 * row + col; }, even_odd,
         even_odd},
        {"MILC's site struct, in floats",
         preset(QSLASH_HOST_MILC,
                [](qslash_layout& l) { l.precision = QSLASH_SINGLE, l.links.site_bytes = 8 * site_struct; }),
         [](const Place& p, int mu, int row, int col) { return site_struct * p.even_odd() + 9 * mu + 3 * row + col; },
         even_odd, even_odd},
        {"QDP", preset(QSLASH_HOST_QDP),
         [](const Place& p, int mu, int row, int col) { return 9 * (mu * p.sites() + p.even_odd()) + 3 * row + col; },
         even_odd, even_odd},
        {"CPS", preset(QSLASH_HOST_CPS),
         [](const Place& p, int mu, int row, int col) { return 36 * p.even_odd() + 9 * mu + 3 * col + row; },
         [](const Place& p) { return p.odd_first(p.x_fastest()); }, [](const Place& p) { return p.x_fastest() / 2; }},
        {"tmLQCD", preset(QSLASH_HOST_TMLQCD),
         [](const Place& p, int mu, int row, int col) {
             return 36 * p.z_fastest() + 9 * ((mu + 1) % 4) + 3 * row + col;
         },
         [](const Place& p) { return p.z_fastest(); }, [](const Place& p) { return p.z_fastest() / 2; },
         [](const Spinor& p) { return Spinor{-p[3], p[2], p[1], -p[0]}; }},
        {"UKQCD, spin fastest, lexicographic and of full size",
         preset(QSLASH_HOST_DEFAULT,
                [](qslash_layout& l) { l.fermions = {QSLASH_LEXICOGRAPHIC, QSLASH_UKQCD, 1, 0, 1}; }),
         [](const Place& p, int mu, int row, int col) { return 36 * p.x_fastest() + 9 * mu + 3 * row + col; },
         [](const Place& p) { return p.x_fastest(); }, [](const Place& p) { return p.x_fastest(); }, to_ukqcd},
        {"t fastest, odd first and of full size",
         preset(QSLASH_HOST_DEFAULT,
                [](qslash_layout& l) {
                    std::ranges::reverse(l.axes);
                    l.links.order = QSLASH_ODD_EVEN;
                    l.fermions = {QSLASH_ODD_EVEN, QSLASH_DEGRAND_ROSSI, 0, 0, 1};
                }),
         [](const Place& p, int mu, int row, int col) {
             return 36 * p.odd_first(p.t_fastest()) + 9 * mu + 3 * row + col;
         },
         [](const Place& p) { return p.odd_first(p.t_fastest()); },
         [](const Place& p) { return p.odd_first(p.t_fastest()); }},
    };
}

// Numbers as a host holds them: in its precision, in host or GPU memory, and in `parts` separate arrays unless that is
// 0. These lie in reverse order, so that only their pointers can find them.
class Memory {
public:
    Memory(const Array& numbers, const qslash_layout& layout, int parts, bool on_gpu)
        : single_(layout.precision == QSLASH_SINGLE), parts_(parts), size_(numbers.size()) {
        const Array ordered = reversed(numbers);
        const std::vector<std::complex<float>> floats(ordered.begin(), ordered.end());
        allocate(on_gpu);
        copy_(memory_.get(), single_ ? static_cast<const void*>(floats.data()) : ordered.data(), bytes());
        for (int k = parts - 1; k >= 0; --k) pointers_.push_back(memory_.get() + k * (bytes() / parts));
    }

    operator void*() { return parts_ > 0 ? static_cast<void*>(pointers_.data()) : memory_.get(); }
    std::size_t bytes() const { return size_ * (single_ ? 8 : 16); }

    Array numbers() const {
        Array doubles(size_);
        std::vector<std::complex<float>> floats(size_);
        copy_(single_ ? static_cast<void*>(floats.data()) : doubles.data(), memory_.get(), bytes());
        return reversed(single_ ? Array(floats.begin(), floats.end()) : doubles);
    }

private:
    Array reversed(const Array& numbers) const {
        if (parts_ == 0) return numbers;
        Array result;
        for (int k = parts_ - 1; k >= 0; --k)
            std::copy_n(&numbers[k * (size_ / parts_)], size_ / parts_, std::back_inserter(result));
        return result;
    }

    void allocate([[maybe_unused]] bool on_gpu) {
        memory_ = {static_cast<char*>(std::malloc(bytes())), std::free};
#ifdef QS_WITH_CUDA
        if (!on_gpu) return;
        void* memory = nullptr;
        EXPECT_EQ(cudaMalloc(&memory, bytes()), cudaSuccess);
        memory_ = {static_cast<char*>(memory), cudaFree};
        copy_ = [](void* to, const void* from, std::size_t bytes) {
            EXPECT_EQ(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), cudaSuccess);
        };
#endif
    }

    bool single_;
    int parts_;
    std::size_t size_;
    std::shared_ptr<char> memory_;
    std::vector<void*> pointers_;
    void (*copy_)(void*, const void*, std::size_t) = [](void* to, const void* from, std::size_t bytes) {
        std::memcpy(to, from, bytes);
    };
};

// What a host's array holds where it has no numbers for us. An output must keep it, and an input may have anything.
constexpr double kept = 0.25, unread = NAN;

// Puts global arrays into one host's order.
struct Translator {
    const Lattice& lattice;
    const Host& host;
    bool on_gpu;

    void for_each_site(const std::function<void(const Place&, std::size_t global)>& visit) const {
        const Extents local = std::to_array(lattice.info().local);
        for (std::size_t site = 0; site < volume(local); ++site) {
            const Place place{coordinates_of(local, site), local};
            Coordinates x = place.x;
            for (int mu = 0; mu < 4; ++mu) x[mu] += lattice.info().origin[mu];
            visit(place, site_at(lattice.extents(), x));
        }
    }

    Memory links(const Array& global, double gaps) const {
        Array local(lattice.info().local_volume * (host.layout.links.site_bytes != 0 ? site_struct : 36), gaps);
        for_each_site([&](const Place& place, std::size_t site) {
            for (int k = 0; k < 36; ++k) local[host.link(place, k / 9, k / 3 % 3, k % 3)] = global[36 * site + k];
        });
        return {local, host.layout, 4 * host.layout.links.separate, on_gpu};
    }

    Memory fermions(const Array& global, int n, qslash_sites sites, double gaps) const {
        const qslash_fermion_layout& layout = host.layout.fermions;
        const bool all = sites == QSLASH_ALL_SITES;
        const std::size_t room = lattice.info().local_volume / (all || layout.full_size != 0 ? 1 : 2);
        const std::size_t global_sites = volume(lattice.extents()), blocks = global.size() / (n * global_sites);
        Array local(blocks * room * n, gaps);
        for_each_site([&](const Place& place, std::size_t site) {
            for (std::size_t k = 0; k < blocks && (all || parity_of(place.x) == int(sites)); ++k) {
                const Complex* from = &global[n * (k * global_sites + site)];
                Complex* to = &local[n * (k * room + (all ? host.site(place) : host.site_of_one_parity(place)))];
                if (n == 3) std::copy_n(from, 3, to);
                for (int c = 0; c < 3 && n == 12; ++c) {
                    const Spinor psi = host.from_degrand_rossi({from[c], from[3 + c], from[6 + c], from[9 + c]});
                    for (int s = 0; s < 4; ++s) to[layout.spin_fastest != 0 ? 4 * c + s : 3 * s + c] = psi[s];
                }
            }
        });
        return {local, host.layout, layout.separate * int(blocks), on_gpu};
    }

    Memory clover(const Array& global) const {
        Array local(lattice.info().local_volume * 36);
        for_each_site([&](const Place& place, std::size_t site) {
            std::copy_n(&global[36 * site], 36, &local[36 * host.site(place)]);
        });
        return {local, host.layout, 0, on_gpu};
    }

    // To the rounding of the host's numbers, or else to `error`.
    void expect_same(const Memory& found, const Memory& expected, double error = 1e-14) const {
        EXPECT_LE(distance(found.numbers(), expected.numbers()),
                  std::max(error, host.layout.precision == QSLASH_SINGLE ? 2e-7 : 0));
    }
};

class Layouts : public BackendTest {
protected:
    // Runs a test for each host with its arrays in host memory and, on a GPU, in the GPU's.
    void for_each_host(const Lattice& lattice, const std::function<void(const Translator&)>& test) const {
        for (const Host& host : hosts())
            for (const bool on_gpu : {false, true}) {
                if (on_gpu && backend().kind != QSLASH_BACKEND_GPU) continue;
                SCOPED_TRACE(std::string(host.name) + (on_gpu ? ", in GPU memory" : ""));
                REQUIRE_OK(qslash_context_set_layout(lattice.context(), &host.layout));
                test({lattice, host, on_gpu});
            }
    }

    static void use(const Lattice& lattice, const qslash_layout& layout) {
        REQUIRE_OK(qslash_context_set_layout(lattice.context(), &layout));
    }
};

TEST_P(Layouts, LinksGoInAndOut) {
    const Lattice lattice(backend(), extents);
    const Array u = formula_links(extents, 1).array, other = formula_links(extents, 5).array;
    for_each_host(lattice, [&](const Translator& t) {
        REQUIRE_OK(qslash_gauge_formula(lattice.gauge(), 1));
        Memory stored = t.links(other, kept);
        REQUIRE_OK(qslash_gauge_store(lattice.gauge(), stored));
        t.expect_same(stored, t.links(u, kept));

        REQUIRE_OK(qslash_gauge_load(lattice.gauge(), t.links(other, unread)));
        REQUIRE_OK(qslash_gauge_store(lattice.gauge(), stored));
        t.expect_same(stored, t.links(other, kept));
    });
}

TEST_P(Layouts, OperatorsActOnHostArrays) {
    const Lattice lattice(backend(), extents);
    const Links u = load_formula_links(lattice);
    for (const char* name : {"wilson", "doublet", "staggered"}) {
        const Dirac dirac(lattice, sample_action(name));
        const Reference reference(u, sample_action(name));
        const Array in = formula_field(dirac.shape(), 2, 2);
        const int n = dirac.shape().components;
        for (const qslash_matrix& m : {full, matrix_of(QSLASH_HOP, QSLASH_EVEN), matrix_of(QSLASH_HOP, QSLASH_ODD)}) {
            SCOPED_TRACE(name + (", " + describe(m)));
            const Array expected = reference.apply(m, in);
            for_each_host(lattice, [&](const Translator& t) {
                Memory out = t.fermions(in, n, output_sites(m), kept);
                REQUIRE_OK(qslash_apply(dirac, m, out, t.fermions(in, n, input_sites(m), unread), 2));
                t.expect_same(out, t.fermions(expected, n, output_sites(m), kept));
            });
        }
    }
}

// The solutions are known, since the sources are made from them.
TEST_P(Layouts, SolversTakeHostArraysAndClover) {
    const Lattice lattice(backend(), extents);
    const Links u = load_formula_links(lattice);
    qslash_action action = action_of(QSLASH_CLOVER, 2);
    const Dirac dirac(lattice, action);
    action.csw_spatial = action.csw_temporal = 1;
    const Array clover = packed_clover(u, action);
    const qslash_matrix m = matrix_of(QSLASH_SCHUR_ASYMMETRIC, QSLASH_ODD, QSLASH_NORMAL);
    qslash_solver_options options = solver_options(m);
    options.max_batch = 1;
    const Solver solver(dirac, options);
    const Array x = formula_field(dirac.shape(), 2, 2), b = Reference(u, action).apply(m, x);
    const std::array shifts{0.0, 0.0};
    Array twice = column(dirac.shape(), x, 0);
    append(twice, column(dirac.shape(), x, 0));
    for_each_host(lattice, [&](const Translator& t) {
        REQUIRE_OK(qslash_operator_set_clover(dirac, t.clover(clover)));
        Memory found = t.fermions(b, 12, QSLASH_ODD, kept), source = t.fermions(b, 12, QSLASH_ODD, unread);
        REQUIRE_OK(qslash_solve(solver, found, source, 2, nullptr));
        t.expect_same(found, t.fermions(x, 12, QSLASH_ODD, kept), 1e-9);
        REQUIRE_OK(qslash_solve_shifted(solver, found, source, 2, shifts.data(), nullptr, nullptr));
        t.expect_same(found, t.fermions(twice, 12, QSLASH_ODD, kept), 1e-9);
    });
}

// With unit links, the hop takes a point source to (1 + gamma_mu) times it, one step ahead.
TEST_P(Layouts, BasesHaveTheirGammaMatrices) {
    constexpr Complex i(0, 1);
    using Gamma = std::array<Complex, 16>;
    const std::array<Gamma, 4> ukqcd{{{0, 0, 0, i, 0, 0, i, 0, 0, -i, 0, 0, -i, 0, 0, 0},
                                      {0, 0, 0, 1, 0, 0, -1, 0, 0, -1, 0, 0, 1, 0, 0, 0},
                                      {0, 0, i, 0, 0, 0, 0, -i, -i, 0, 0, 0, 0, i, 0, 0},
                                      {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0, 0, 0, 0, -1}}};
    const std::array<Gamma, 4> chiral{{{0, 0, 0, -i, 0, 0, -i, 0, 0, i, 0, 0, i, 0, 0, 0},
                                       {0, 0, 0, -1, 0, 0, 1, 0, 0, 1, 0, 0, -1, 0, 0, 0},
                                       {0, 0, -i, 0, 0, 0, 0, i, i, 0, 0, 0, 0, -i, 0, 0},
                                       {0, 0, -1, 0, 0, 0, 0, -1, -1, 0, 0, 0, 0, -1, 0, 0}}};
    const Lattice lattice(backend(), extents);
    const Dirac dirac(lattice, action_of(QSLASH_WILSON, 0));
    const Shape& shape = dirac.shape();
    for (const auto& [basis, gammas] : {std::pair(QSLASH_UKQCD, ukqcd), std::pair(QSLASH_CHIRAL, chiral)}) {
        qslash_layout layout = preset(QSLASH_HOST_DEFAULT);
        layout.fermions.basis = basis;
        use(lattice, layout);
        const Array hopped = dirac.apply(matrix_of(QSLASH_HOP, QSLASH_ODD), point_sources(shape, {}));
        for (int mu = 0; mu < 4; ++mu)
            for (int k = 0; k < 16; ++k) {
                const std::size_t at = shape.index(0, site_at(extents, shifted(extents, {}, mu, 1)), 3 * (k / 4));
                const Complex expected = gammas[mu][k] + (k / 4 == k % 4 ? 1.0 : 0.0);
                EXPECT_LE(std::abs(hopped[3 * (k % 4) * shape.size() + at] - expected), 1e-15) << basis << " " << mu;
            }
    }
}

TEST_P(Layouts, FoldedPhasesComeOutAndGoBack) {
    const Lattice lattice(backend(), extents);
    const Links u = formula_links(extents, 1);
    const Complex twist = std::polar(1.0, 0.3);
    const Links phased = make_links(extents, [&](const Coordinates& x, int mu) {
        const std::array eta{x[3], x[3] + x[0], x[3] + x[0] + x[1], 0};
        const Complex edge = x[mu] < extents[mu] - 1 ? 1.0 : mu == 0 ? twist : mu == 3 ? -1.0 : 1.0;
        return (eta[mu] % 2 == 0 ? edge : -edge) * u.at(x, mu);
    });
    qslash_layout layout = preset(QSLASH_HOST_DEFAULT);
    layout.links.staggered_phases = 1;
    layout.links.boundary[0][0] = twist.real(), layout.links.boundary[0][1] = twist.imag();
    layout.links.boundary[3][0] = -1;
    use(lattice, layout);
    lattice.load_links(phased.array);
    EXPECT_LE(distance(lattice.links(), phased.array), 1e-15);
    use(lattice, preset(QSLASH_HOST_DEFAULT));
    EXPECT_LE(distance(lattice.links(), u.array), 1e-15);
}

TEST_P(Layouts, KappaNormalisationIsTwoKappaD) {
    const Lattice lattice(backend(), small_extents());
    const Links u = load_formula_links(lattice);
    for (const std::string& name : wilson_like_actions) {
        qslash_action action = sample_action(name);
        const Reference reference(u, action);
        action.kappa = 0.5 / (action.mass + 1 + 3 / action.xi);
        OperatorHandle refused;
        EXPECT_REFUSED(qslash_operator_create(lattice.gauge(), &action, refused.out()), "kappa replaces the mass");
        action.mass = 0;
        const Dirac dirac(lattice, action);
        const Array in = formula_field(dirac.shape(), 2);
        for (const qslash_form form : {QSLASH_FULL, QSLASH_SCHUR_ASYMMETRIC, QSLASH_SCHUR_SYMMETRIC}) {
            const qslash_matrix m = matrix_of(form);
            const double factor = form == QSLASH_SCHUR_SYMMETRIC ? 1 : 2 * action.kappa;
            EXPECT_LE(distance(dirac.apply(m, in), factor * reference.apply(m, in)), rounding_error(m, QSLASH_DOUBLE))
                << name << ", " << describe(m);
        }
    }
}

// The host's term holds kappa c_sw, even if the action's own c_sw is 0.
TEST_P(Layouts, ANewKappaMakesTheHostsCloverStale) {
    const Lattice lattice(backend(), small_extents());
    qslash_action action = action_of(QSLASH_CLOVER, 0);
    const Array clover = lattice.scatter(packed_clover(unit_links(small_extents()), action), 36);
    action.kappa = 0.1;
    const Dirac dirac(lattice, action);
    REQUIRE_OK(qslash_operator_set_clover(dirac, reals(clover)));
    REQUIRE_OK(dirac.try_to_apply());
    action.kappa = 0.11;
    REQUIRE_OK(qslash_operator_update(dirac, &action));
    EXPECT_REFUSED(dirac.try_to_apply(), "stale");
}

TEST_P(Layouts, RanksTakeTheirOwnPlaces) {
    qslash_context_options options = context_options(backend(), extents);
    const Extents grid = thickest_grid(extents, rank_count());
    const Coordinates position = coordinates_of(grid, (3 * rank() + 1) % rank_count());
    std::ranges::copy(position, options.position);
    ContextHandle refused;
    EXPECT_REFUSED(qslash_context_create(MPI_COMM_WORLD, &options, refused.out()), "whole process grid");

    std::ranges::copy(grid, options.grid);
    const Lattice lattice(options);
    for (int mu = 0; mu < 4; ++mu) EXPECT_EQ(lattice.info().origin[mu], position[mu] * extents[mu] / grid[mu]);
    const Links u = load_formula_links(lattice);
    expect_agreement(Dirac(lattice, sample_action("clover")), Reference(u, sample_action("clover")), {full});

    std::ranges::fill(options.position, 0);
    if (rank_count() > 1) {
        EXPECT_REFUSED(qslash_context_create(MPI_COMM_WORLD, &options, refused.out()), "same position");
    }
    if (rank() == 0) options.position[1] = grid[1];
    EXPECT_REFUSED(qslash_context_create(MPI_COMM_WORLD, &options, refused.out()), "outside the process grid");
}

TEST_P(Layouts, MistakesAreRefused) {
    const Lattice lattice(backend(), extents);
    const auto set = [&](void (*change)(qslash_layout&)) {
        const qslash_layout layout = preset(QSLASH_HOST_QDP, change);
        return qslash_context_set_layout(lattice.context(), &layout);
    };
    EXPECT_REFUSED(set([](qslash_layout& l) { l = {}; }), "qslash_layout_init");
    EXPECT_REFUSED(set([](qslash_layout& l) { qslash_layout_init(&l, qslash_host(7)); }), "known host");
    EXPECT_REFUSED(set([](qslash_layout& l) { l.precision = QSLASH_HALF; }), "precision");
    EXPECT_REFUSED(set([](qslash_layout& l) { l.axes[0] = 1; }), "axes");
    EXPECT_REFUSED(set([](qslash_layout& l) { l.links.directions[3] = 4; }), "directions");
    EXPECT_REFUSED(set([](qslash_layout& l) { l.links.order = qslash_site_order(3); }), "site order");
    EXPECT_REFUSED(set([](qslash_layout& l) { l.fermions.basis = qslash_basis(3); }), "basis");
    EXPECT_REFUSED(set([](qslash_layout& l) { l.links.site_bytes = 136; }), "site_bytes");
    EXPECT_REFUSED(set([](qslash_layout& l) { l.links.boundary[2][0] = 0; }), "phase");

    REQUIRE_OK(set(nullptr));
    const Dirac dirac(lattice, action_of(QSLASH_WILSON, 0));
    Array field(12 * lattice.info().local_volume, 1.0);
    std::array<void*, 4> pointers{field.data(), rank() == 0 ? nullptr : field.data(), field.data(), field.data()};
    EXPECT_REFUSED(qslash_gauge_load(lattice.gauge(), pointers.data()), "NULL");
    EXPECT_REFUSED(qslash_apply(dirac, full, &pointers[0], &pointers[1], 1), "NULL");
    EXPECT_REFUSED(qslash_apply(dirac, full, &pointers[0], &pointers[2], 1), "overlap");
    // The two parities of one array are apart.
    REQUIRE_OK(qslash_apply(dirac, matrix_of(QSLASH_HOP), &pointers[0], &pointers[2], 1));
    if (backend().kind == QSLASH_BACKEND_CPU) {
        EXPECT_REFUSED(qslash_context_set_stream(lattice.context(), nullptr), "GPU back end");
    }
}

ON_FAST_BACKENDS(Layouts);

TEST_P(Layouts, ACallbackCannotChangeThatOfTheSolveItInterrupts) {
    const Problem problem(backend(), sample_action("wilson"));
    qslash_solver_options options = solver_options(full);
    options.user = static_cast<qslash_context>(problem.lattice.context());
    options.progress = [](void* context, int, double) {
        qslash_layout floats = preset(QSLASH_HOST_DEFAULT);
        floats.precision = QSLASH_SINGLE;
        return int(qslash_context_set_layout(static_cast<qslash_context>(context), &floats));
    };
    problem.expect_solved(options, problem.source(), Solver(problem.dirac, options).solve(problem.source()));
}

#ifdef QS_WITH_CUDA
class HostStream : public BackendTest {};

// The source reaches its array late, on the host's stream. Until then the array holds NaN.
TEST_P(HostStream, IsWaitedFor) {
    const Lattice lattice(backend(), extents);
    const Dirac dirac(lattice, sample_action("wilson"));
    const Array global = formula_field(dirac.shape(), 2), source = dirac.scatter(global, QSLASH_ALL_SITES);
    const Array expected = dirac.scatter(dirac.apply(full, global), QSLASH_ALL_SITES), blank(source.size(), NAN);
    const qslash_layout layout = preset(QSLASH_HOST_DEFAULT);
    cudaStream_t own = nullptr;
    EXPECT_EQ(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking), cudaSuccess);
    for (cudaStream_t stream : {cudaStream_t{}, own}) {
        Memory ready(source, layout, 0, true), in(blank, layout, 0, true), out(blank, layout, 0, true);
        EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
        const auto pause = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(200)); };
        EXPECT_EQ(cudaLaunchHostFunc(stream, pause, nullptr), cudaSuccess);
        EXPECT_EQ(cudaMemcpyAsync(in, ready, in.bytes(), cudaMemcpyDeviceToDevice, stream), cudaSuccess);
        REQUIRE_OK(qslash_context_set_stream(lattice.context(), stream));
        REQUIRE_OK(qslash_apply(dirac, full, out, in, 1));
        EXPECT_EQ(distance(out.numbers(), expected), 0);
    }
    EXPECT_EQ(cudaStreamDestroy(own), cudaSuccess);
}

INSTANTIATE_TEST_SUITE_P(, HostStream, testing::Values(gpu), testing::PrintToStringParamName());
#endif

} // namespace
} // namespace test
