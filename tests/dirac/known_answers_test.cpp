// Numbers that other codes produced. They fix every convention: signs, normalisations and the gamma basis.
#include "support/folders.hpp"
#include "support/solver.hpp"

namespace test {
namespace {

// ---- Operators on formula fields ----

constexpr Extents row_extents{4, 6, 8, 10};

// With links of seed 1, psi of seed 2 and phi of seed 3.
struct Row {
    const char* name;
    qslash_action action;
    double norm2;    // |D psi|^2
    Complex overlap; // <phi, D psi>
};

qslash_action wilson_like(qslash_action_kind kind, double csw = 0, double mu = 0, double epsilon = 0) {
    qslash_action action = action_of(kind, 0.1);
    action.csw_spatial = action.csw_temporal = csw;
    action.mu = mu;
    action.epsilon = epsilon;
    return action;
}

qslash_action domain_wall(qslash_action_kind kind) {
    qslash_action action = action_of(kind, 0.05);
    action.ls = 6;
    return action;
}

std::vector<Row> rows() {
    qslash_action anisotropic = wilson_like(QSLASH_WILSON), phases = anisotropic;
    anisotropic.xi = 2.5;
    set_boundary(phases, 0, std::polar(1.0, 0.3));
    set_boundary(phases, 2, -1);
    set_boundary(phases, 3, std::polar(1.0, 1.1));
    qslash_action open = wilson_like(QSLASH_CLOVER, 1.3);
    open.open_boundaries = 1;
    open.cf = 1.2;
    qslash_action zmobius = domain_wall(QSLASH_MOBIUS);
    for (int s = 0; s < zmobius.ls; ++s) {
        zmobius.b5[s][0] = 1.5 + 0.1 * s;
        zmobius.c5[s][0] = 0.5 + 0.1 * s;
        zmobius.b5[s][1] = zmobius.c5[s][1] = 0.05 * s;
    }
    qslash_action naik = action_of(QSLASH_HISQ, 0.05);
    naik.naik_epsilon = -0.2;

    // clang-format off
    return {
        // From QUDA (commit 9521952c, MatQuda), in our normalisation and staggered sign.
        {"Wilson", wilson_like(QSLASH_WILSON),
         3.1900510633634e+05, {1.5065781930831e+02, -7.1032331991792e+01}},
        {"anisotropic Wilson", anisotropic,
         1.0373911054788e+05, {1.1444855175959e+02, -3.6887224893017e+01}},
        {"clover", wilson_like(QSLASH_CLOVER, 1.3),
         3.2299924999042e+05, {2.0587509350047e+02, -8.5360111024861e+00}},
        {"twisted mass", wilson_like(QSLASH_TWISTED_MASS, 0, 0.2),
         3.1962088895070e+05, {1.6978329632844e+02, -6.4218983251633e+01}},
        {"twisted clover", wilson_like(QSLASH_TWISTED_CLOVER, 1.3, 0.2),
         3.2361503260478e+05, {2.2500057052060e+02, -1.7226623623302e+00}},
        {"doublet", wilson_like(QSLASH_DOUBLET, 0, 0.2, 0.15),
         6.4174086373099e+05, {5.3985871919944e+02, 1.9948231301433e+02}},
        {"Shamir", domain_wall(QSLASH_DOMAIN_WALL),
         1.3851395292250e+06, {9.2806852713845e+02, 9.4612553719476e+02}},
        {"Mobius", domain_wall(QSLASH_MOBIUS),
         2.6065985752701e+06, {1.4406318186294e+03, 1.2089758178921e+03}},
        {"staggered", action_of(QSLASH_STAGGERED, 0.05),
         3.0998947073334e+04, {1.8603132152872e+02, 9.5516857945833e+01}},
        {"HISQ", action_of(QSLASH_HISQ, 0.05),
         3.8426931573805e+04, {4.8675144145987e+01, 1.1837150884852e+02}},
        // From a separate NumPy implementation of the definitions.
        {"Wilson with phases", phases,
         3.1876759400368e+05, {2.4576282971528e+02, -5.5324746731010e+01}},
        {"clover doublet", wilson_like(QSLASH_DOUBLET, 1.3, 0.2, 0.15),
         6.4987557260230e+05, {6.1109629752780e+02, 1.9814145580024e+02}},
        {"open clover", open,
         2.6270003325302e+05, {1.0045294879905e+02, 1.8801237373382e+02}},
        {"zMobius", zmobius,
         3.5710116336111e+06, {1.5240876272969e+03, 1.5900947372784e+03}},
        {"HISQ with a Naik epsilon", naik,
         3.6613476729947e+04, {4.7736809675569e+01, 1.1581006344824e+02}},
    };
    // clang-format on
}

template <class Operator>
void expect_row(const Row& row, const Operator& op) {
    const Array d_psi = op.apply(full, formula_field(op.shape(), 2)), phi = formula_field(op.shape(), 3);
    EXPECT_NEAR(norm2(d_psi), row.norm2, 1e-12 * row.norm2) << row.name;
    EXPECT_LE(std::abs(dot(phi, d_psi) - row.overlap), 1e-12 * norm(phi) * norm(d_psi)) << row.name;
}

TEST(ReferenceOperator, ReproducesEveryRow) {
    const Links u = formula_links(row_extents, 1);
    EXPECT_NEAR(plaquette(u), 0.403492214136713, 1e-14);
    for (const Row& row : rows()) expect_row(row, Reference(u, row.action));
}

// The ranks in twos: on more, this lattice has no grid that is thick enough for long links.
class PairOfRanks {
public:
    PairOfRanks() { MPI_Comm_split(MPI_COMM_WORLD, rank() / 2, rank(), &comm_); }
    PairOfRanks(const PairOfRanks&) = delete;
    PairOfRanks& operator=(const PairOfRanks&) = delete;
    ~PairOfRanks() { MPI_Comm_free(&comm_); }

    MPI_Comm comm() const { return comm_; }

private:
    MPI_Comm comm_ = MPI_COMM_NULL;
};

class OperatorRows : public BackendTest {};
ON_EVERY_BACKEND(OperatorRows);

TEST_P(OperatorRows, MatchQudaAndNumPy) {
    const PairOfRanks pair;
    const Lattice on_all(backend(), row_extents), on_pair(backend(), row_extents, pair.comm());
    REQUIRE_OK(qslash_gauge_formula(on_all.gauge(), 1));
    REQUIRE_OK(qslash_gauge_formula(on_pair.gauge(), 1));
    for (const Row& row : rows()) expect_row(row, Dirac(has_long_links(row.action) ? on_pair : on_all, row.action));
}

// ---- Results on public gauge files ----

constexpr Extents small_file{4, 4, 4, 8}, large_file{8, 8, 8, 8};

class PublishedResults : public BackendTest {
protected:
    void SetUp() override {
        SKIP_WITHOUT_GAUGE_FILES();
        BackendTest::SetUp();
    }

    static Lattice read(const std::string& name, const Extents& extents) {
        Lattice lattice(backend(), extents);
        REQUIRE_OK(qslash_gauge_read(lattice.gauge(), gauge_file(name).c_str()));
        return lattice;
    }

    // MILC's test reunitarises this single-precision file in double.
    static Lattice read_reunitarised_milc_sample() {
        Lattice lattice = read("milc/lat.sample.l8888", large_file);
        const Links u{large_file, lattice.links()};
        lattice.load_links(
            make_links(large_file, [&](const Coordinates& x, int mu) { return reunitarised(u.at(x, mu)); }).array);
        return lattice;
    }
};
ON_FAST_BACKENDS(PublishedResults);

Array read_field(const Lattice& lattice, const std::string& name, int entries) {
    Array local(lattice.info().local_volume * entries);
    REQUIRE_OK(qslash_scidac_read(lattice.context(), gauge_file(name).c_str(), reals(local), entries, 1));
    return lattice.gather(local, entries);
}

Array shell_sources(const Lattice& lattice) {
    const Links u{lattice.extents(), lattice.links()};
    Array sources = point_sources({u.extents}, {0, 0, 0, 0});
    for (int step = 0; step < 5; ++step) sources = smeared(u, sources, 0.2);
    return sources;
}

Array propagator(const Dirac& dirac, const Array& sources) {
    qslash_solver_options options = solver_options();
    options.tolerance = 1e-13;
    const Solution solution = Solver(dirac, options).solve(sources);
    EXPECT_EQ(solution.status, QSLASH_SUCCESS);
    return solution.x;
}

std::vector<double> point_correlator(const Dirac& dirac, int source_time = 0) {
    const Array sources = point_sources(dirac.shape(), {0, 0, 0, source_time});
    std::vector<double> correlator = pion_correlator(dirac.shape(), propagator(dirac, sources));
    std::rotate(correlator.begin(), correlator.begin() + source_time, correlator.end());
    return correlator;
}

void expect_values(const std::vector<double>& values, const std::vector<double>& expected, double relative_error) {
    ASSERT_EQ(values.size(), expected.size());
    for (std::size_t k = 0; k < values.size(); ++k)
        EXPECT_NEAR(values[k], expected[k], relative_error * expected[k]) << "entry " << k;
}

double mass_from_kappa(double kappa) { return 1 / (2 * kappa) - 4; }

// Chroma, tests/chroma/hadron/mres.
TEST_P(PublishedResults, ChromaWilsonPion) {
    const Lattice lattice = read("lime/qlua_random-gauge.qio", small_file);
    expect_values(point_correlator(Dirac(lattice, action_of(QSLASH_WILSON, mass_from_kappa(0.11)))),
                  {0.695079542817612, 0.0371189179171885, 0.00801121181124138, 0.00306581890117901, 0.00206155290575518,
                   0.00306324855903622, 0.00800190487584655, 0.0371176432075916},
                  5e-6);
}

// Chroma, prec_clover.
TEST_P(PublishedResults, ChromaAnisotropicCloverPion) {
    const Lattice lattice = read("lime/weak_field.lime", small_file);
    qslash_action action = action_of(QSLASH_CLOVER, mass_from_kappa(0.115));
    action.xi = 2.464 / 0.95;
    action.csw_spatial = 0.91 / 2.464;
    action.csw_temporal = 1.07;
    const Array sources = shell_sources(lattice);
    EXPECT_NEAR(norm2(sources), 6.633999, 1e-6);
    expect_values(pion_correlator({small_file}, propagator(Dirac(lattice, action), sources)),
                  {0.588734367199896, 0.0440054663488397, 0.0154934281038289, 0.00913658310242971, 0.00757904288702887,
                   0.00913718577511021, 0.015501454298906, 0.0440099963469373},
                  5e-6);
}

// nissa, test/projects/reno. The two lists fix the sign of mu.
TEST_P(PublishedResults, NissaTwistedMassPion) {
    const Lattice lattice = read("lime/L4T8conf", small_file);
    qslash_action action = action_of(QSLASH_TWISTED_MASS, mass_from_kappa(0.177));
    action.mu = 0.5;
    expect_values(point_correlator(Dirac(lattice, action), 4),
                  {1.623870099347471, 0.201430198980991, 0.021716524405923, 0.002625028283977835, 0.0005548853965352146,
                   0.002446415241344439, 0.02239206687070342, 0.1999134341735028},
                  1e-11);
    action.mu = -0.5;
    expect_values(point_correlator(Dirac(lattice, action), 4),
                  {1.62427429899935, 0.2023364964018572, 0.02166405975134946, 0.002583731337662696,
                   0.0005454207398408583, 0.002364015423386746, 0.02186706639490082, 0.1993135636521007},
                  1e-11);
}

// Chroma, prec_dwf.
TEST_P(PublishedResults, ChromaAnisotropicShamirPionAndMidpoint) {
    const Lattice lattice = read("lime/weak_field.lime", small_file);
    qslash_action action = action_of(QSLASH_DOMAIN_WALL, 0.4);
    action.m5 = 1.2;
    action.ls = 4;
    action.xi = 2.464 / 1.2;
    const Dirac dirac(lattice, action);
    Array midpoint;
    const Array quark = Solver(dirac, solver_options()).solve_4d(shell_sources(lattice), &midpoint);
    expect_values(pion_correlator({small_file}, quark),
                  {0.046334869623285, 0.0639293924323685, 0.0177903308441096, 0.00806536155861327, 0.0059721249985301,
                   0.0080644891177445, 0.0177967872036496, 0.0639287163416963},
                  1e-5);
    expect_values(
        pion_correlator({small_file}, midpoint),
        {0.04292382, 0.004030217, 0.0003961284, 4.971103e-05, 7.077304e-06, 4.974484e-05, 0.0003968574, 0.004034408},
        1e-5);
}

// MILC, ks_spectrum/test/ks_spectrum_deflate_hisq.2.
TEST_P(PublishedResults, MilcHisqPion) {
    const Lattice lattice = read_reunitarised_milc_sample();
    expect_values(point_correlator(Dirac(lattice, action_of(QSLASH_HISQ, 0.01))),
                  {2.793146e-01, 6.301089e-02, 1.830683e-02, 1.090211e-02, 3.832617e-03, 1.024369e-02, 1.623110e-02,
                   6.151892e-02},
                  1e-6);
}

// The same MILC test, which prints the eigenvalues of -D^2 = S - 4 m^2.
TEST_P(PublishedResults, MilcHisqEigenvalues) {
    const Lattice lattice = read_reunitarised_milc_sample();
    const double mass = 0.01;
    const Dirac dirac(lattice, action_of(QSLASH_HISQ, mass));
    std::vector<double> values = Solver(dirac, solver_options()).find_eigenpairs(10, 1e-7).values;
    for (double& value : values) value -= 4 * mass * mass;
    expect_values(values,
                  {0.133305, 0.136611, 0.153418, 0.157611, 0.17824, 0.188012, 0.198306, 0.203887, 0.236513, 0.239429},
                  1e-5);
}

// MILC, ks_imp_utilities/test/check_ks_invert.2.
TEST_P(PublishedResults, MilcAsqtadLinksAndSolution) {
    const Lattice lattice = read("lime/lat.sample.l8", large_file);
    qslash_action action = action_of(QSLASH_ASQTAD, 0.1);
    action.u0 = 0.502;
    const Dirac dirac(lattice, action);
    const Array fat = read_field(lattice, "fields/fat.l8", link_entries);
    const Array lng = read_field(lattice, "fields/long.l8", link_entries);
    // No row has asqtad, so this is also what vouches for the reference's paths.
    for (const FatLinks& links : {dirac.fat_links(), fat_links({large_file, lattice.links()}, action)}) {
        EXPECT_LE(distance(links.fat.array, fat), 1e-6);
        EXPECT_LE(distance(links.lng.array, lng), 1e-6);
    }
    EXPECT_LE(distance(propagator(dirac, read_field(lattice, "fields/ksvector.src.sample.l8", 3)),
                       read_field(lattice, "fields/ksvector.ans.Minv.sample.l8", 3)),
              1e-6);
}

} // namespace
} // namespace test
