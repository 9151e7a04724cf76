// Calls the MILC interface as MILC does, and judges it by the reference.
#include "support/solver.hpp"

#include <quda_milc_interface.h>

namespace test {
namespace {

const Extents extents{4, 4, 8, 8};
const Shape staggered{extents, 3};
constexpr int fp32 = 1, fp64 = 2;

Extents grid() { return {1, 1, rank_count() > 2 ? 2 : 1, rank_count() > 2 ? rank_count() / 2 : rank_count()}; }
std::size_t local_sites() { return volume(extents) / rank_count(); }

// Even sites first. Ranks count t fastest, as QMP may have them.
Coordinates global_coordinates(int node, std::size_t index) {
    const Extents local{extents[0], extents[1], extents[2] / grid()[2], extents[3] / grid()[3]};
    const std::size_t half = local_sites() / 2;
    Coordinates x = coordinates_of(local, 2 * (index % half));
    x[0] += (parity_of(x) + int(index / half)) % 2;
    x[2] += node / grid()[3] * local[2];
    x[3] += node % grid()[3] * local[3];
    return x;
}

// This rank's part of one global field, and the reverse.
Array scatter(const Array& global) {
    const std::size_t n = global.size() / volume(extents);
    Array local;
    for (std::size_t index = 0; index < local_sites(); ++index)
        std::copy_n(&global[n * site_at(extents, global_coordinates(rank(), index))], n, std::back_inserter(local));
    return local;
}

Array gather(const Array& local) {
    const std::size_t n = local.size() / local_sites();
    Array global(n * volume(extents));
    for (std::size_t index = 0; index < local_sites(); ++index)
        std::copy_n(&local[n * index], n, &global[n * site_at(extents, global_coordinates(rank(), index))]);
    MPI_Allreduce(MPI_IN_PLACE, global.data(), int(2 * global.size()), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return global;
}

// With an antiperiodic sign on the links that leave time slice `last`.
Links with_phases(const Links& u, bool eta, int last = extents[3] - 1) {
    return make_links(extents, [&](const Coordinates& x, int mu) {
        const std::array steps{x[3], x[3] + x[0], x[3] + x[0] + x[1], 0};
        return ((eta && steps[mu] % 2 == 1) != (mu == 3 && x[3] == last) ? -1.0 : 1.0) * u.at(x, mu);
    });
}

// The references are slow to build, so the tests share them.
const Links& thin_links() {
    static const Links u = formula_links(extents, 1);
    return u;
}
qslash_action hisq(double mass) { return action_of(QSLASH_HISQ, mass); }
const FatLinks& hisq_links() {
    static const FatLinks links = fat_links(thin_links(), hisq(0));
    return links;
}
const Reference& massless_hisq() {
    static const Reference reference(thin_links(), hisq(0));
    return reference;
}

QudaInvertArgs_t arguments(QudaParity parity = QUDA_EVEN_PARITY, int mixed = 2) {
    return {1000, parity, mixed, {0, 0, 0, 1}, QUDA_BICGSTAB_INVERTER, NAN, NAN};
}

// |b - (offset - D^2) x| / |b| on one parity, for local arrays.
double hisq_residual(const Array& x, const Array& b, double offset, qslash_sites parity) {
    const Array solution = restricted(staggered, gather(x), parity);
    return distance(massless_hisq().apply(matrix_of(QSLASH_SCHUR_ASYMMETRIC, parity), solution) + offset * solution,
                    restricted(staggered, gather(b), parity));
}

class Milc : public BackendTest {
protected:
    void SetUp() override {
        BackendTest::SetUp();
        if (IsSkipped()) return;
        setenv("QSLASH_BACKEND", backend().name, 1);
        testing::internal::CaptureStderr();
        const Extents ranks = grid();
        qudaSetMPICommHandle(&comm_);
        qudaInit({QUDA_VERBOSE, {extents.data(), ranks.data(), 0}});
        fat = scatter(hisq_links().fat.array);
        lng = scatter(hisq_links().lng.array);
    }
    void TearDown() override {
        if (IsSkipped()) return;
        qudaFinalize();
        const std::string printed = testing::internal::GetCapturedStderr();
        if (HasFailure()) std::cerr << printed;
    }

    // Only rank 0 prints.
    static void expect_printed(const std::string& text, int times) {
        const std::string printed = testing::internal::GetCapturedStderr();
        testing::internal::CaptureStderr();
        int found = 0;
        for (std::size_t at = printed.find(text); at != std::string::npos; at = printed.find(text, at + 1)) ++found;
        EXPECT_EQ(found, rank() == 0 ? times : 0) << printed;
    }

    // On the even sites, and in place, as MILC often does.
    Array dslash(const Array& near, const void* far) {
        Array field = b;
        qudaDslash(fp64, fp64, arguments(), near.data(), far, field.data(), field.data(), &iterations);
        return gather(field);
    }

    Array fat, lng, b = scatter(formula_field(staggered, 2));
    double residual = NAN, heavy_quark_residual = NAN;
    int iterations = 0;

private:
    MPI_Comm comm_ = MPI_COMM_WORLD;
};

TEST_P(Milc, DslashLeavesTheOtherParity) {
    const Array in = gather(b), odd = restricted(staggered, in, QSLASH_ODD);
    EXPECT_LE(distance(dslash(fat, lng.data()), massless_hisq().apply(matrix_of(QSLASH_HOP), in) + odd), 1e-14);
    const Reference naive(thin_links(), action_of(QSLASH_STAGGERED, 0));
    EXPECT_LE(distance(dslash(scatter(with_phases(thin_links(), true).array), nullptr),
                       naive.apply(matrix_of(QSLASH_HOP), in) + odd),
              1e-14);
}

TEST_P(Milc, LinksAreLoadedOnlyWhenTheyChange) {
    const Array first = dslash(fat, lng.data());
    EXPECT_EQ(dslash(Array(fat), lng.data()), first);
    expect_printed("loading staggered links", 1);

    // One number on one rank, in place, with no word from MILC.
    for (Array* links : {&fat, &lng}) {
        const Complex old = links->back();
        if (rank() == rank_count() - 1) links->back() += 1e-3;
        EXPECT_GT(distance(dslash(fat, lng.data()), first), 1e-7);
        links->back() = old;
        EXPECT_EQ(dslash(fat, lng.data()), first);
        expect_printed("loading staggered links", 1);
    }
}

TEST_P(Milc, InvertsFromAGuess) {
    for (const auto& [parity, mixed, mass] : {std::tuple(QSLASH_EVEN, 0, 0.3), std::tuple(QSLASH_ODD, 2, 0.2)}) {
        const QudaInvertArgs_t args = arguments(parity == QSLASH_EVEN ? QUDA_EVEN_PARITY : QUDA_ODD_PARITY, mixed);
        Array x = b;
        qudaInvert(fp64, fp64, mass, args, 1e-9, 0, fat.data(), lng.data(), b.data(), x.data(), &residual,
                   &heavy_quark_residual, &iterations);
        EXPECT_LT(residual, 1e-9);
        EXPECT_NEAR(hisq_residual(x, b, 4 * mass * mass, parity), residual, 1e-13);
        EXPECT_EQ(restricted(staggered, gather(x), other(parity)), restricted(staggered, gather(b), other(parity)));
        EXPECT_GT(iterations, 0);
        qudaInvert(fp64, fp64, mass, args, 0, 1e-6, fat.data(), lng.data(), b.data(), x.data(), &residual,
                   &heavy_quark_residual, &iterations);
        EXPECT_EQ(iterations, 0);
        EXPECT_TRUE(heavy_quark_residual > 0 && heavy_quark_residual < 1e-6) << heavy_quark_residual;
    }
    expect_printed("loading staggered links", 1);
}

TEST_P(Milc, InvertsArraysOfFloats) {
    using Floats = std::vector<std::complex<float>>;
    Floats near(fat.begin(), fat.end()), far(lng.begin(), lng.end()), source(b.begin(), b.end()), x(b.size());
    qudaInvert(fp32, fp32, 0.5, arguments(QUDA_EVEN_PARITY, 0), 1e-6, 0, near.data(), far.data(), source.data(),
               x.data(), &residual, &heavy_quark_residual, &iterations);
    EXPECT_LT(residual, 1e-6);
    EXPECT_NEAR(hisq_residual({x.begin(), x.end()}, b, 1, QSLASH_EVEN), residual, 2e-7);
}

TEST_P(Milc, InterleavesPrecisionsOnTheSameLinks) {
    for (const int precision : {fp64, fp32, fp64, fp32}) {
        Array x(b.size());
        qudaInvert(fp64, precision, 0.5, arguments(QUDA_EVEN_PARITY, 0), 1e-6, 0, fat.data(), lng.data(), b.data(),
                   x.data(), &residual, &heavy_quark_residual, &iterations);
        EXPECT_LT(hisq_residual(x, b, 1, QSLASH_EVEN), 1e-6);
    }
}

TEST_P(Milc, InvertsManySourcesAndReportsTheWorst) {
    Array zero(b.size()), x(b.size()), x_of_zero = b;
    std::array<void*, 2> sources{b.data(), zero.data()}, solutions{x.data(), x_of_zero.data()};
    QudaInvertArgs_t args = arguments();
    for (const int limit : {3, 1000}) {
        args.max_iter = limit;
        qudaInvertMsrc(fp64, fp64, 0.25, args, 1e-9, 0, fat.data(), lng.data(), sources.data(), solutions.data(),
                       &residual, &heavy_quark_residual, &iterations, 2);
        EXPECT_NEAR(hisq_residual(x, b, 0.25, QSLASH_EVEN), residual, 1e-13);
        EXPECT_EQ(residual < 1e-9, limit > 3);
        expect_printed("WARNING: the solve did not converge", limit == 3 ? 1 : 0);
    }
    EXPECT_EQ(norm(restricted(staggered, gather(x_of_zero), QSLASH_EVEN)), 0);
}

TEST_P(Milc, InvertsManyOffsets) {
    std::array offsets{0.1, 0.5, 4.0}, tolerances{1e-8, 1e-11, 0.0}, none{0.0, 0.0, 0.0}, residuals = none;
    std::vector<Array> x(3, Array(b.size(), NAN));
    std::array<void*, 3> solutions{x[0].data(), x[1].data(), x[2].data()};
    qudaMultishiftInvert(fp64, fp64, 3, offsets.data(), arguments(QUDA_ODD_PARITY, 0), tolerances.data(), none.data(),
                         fat.data(), lng.data(), b.data(), solutions.data(), residuals.data(), none.data(),
                         &iterations);
    for (int k = 0; k < 3; ++k) {
        EXPECT_LT(residuals[k], tolerances[k % 2]);
        EXPECT_NEAR(hisq_residual(x[k], b, offsets[k], QSLASH_ODD), residuals[k], 1e-13);
    }
    EXPECT_LT(residuals[2], 1e-14) << "with no tolerance, it goes as far as the others carry it";
}

// MILC's antiperiodic sign may be on any slice. Moving it to the last is a change of sign on the slices between.
TEST_P(Milc, InvertsClover) {
    const Shape shape{extents};
    for (const auto& [kappa, last] : {std::pair(0.1, 7), std::pair(0.11, 7), std::pair(0.11, 2)}) {
        qslash_action action = action_of(QSLASH_CLOVER, 0.5 / kappa - 4);
        action.csw_spatial = action.csw_temporal = 1.3;
        const auto moved = [&, last = last](const Array& local) {
            Array field = gather(local);
            for (std::size_t i = 0; i < field.size(); ++i)
                if (coordinates_of(extents, shape.site_of(i))[3] > last) field[i] *= -1;
            return field;
        };
        Array links = scatter(with_phases(thin_links(), false, last).array);
        Array clover = scatter(2 * kappa * packed_clover(thin_links(), action));
        const Reference reference(thin_links(), action);
        for (const int seed : {2, 3}) {
            Array source = scatter(formula_field(shape, seed)), x(source.size(), NAN);
            qudaCloverInvert(fp64, fp64, kappa, kappa * 1.3, arguments(), 1e-9, 0, links.data(), clover.data(), nullptr,
                             source.data(), x.data(), &residual, &heavy_quark_residual, &iterations);
            EXPECT_LT(residual, 1e-9);
            EXPECT_NEAR(distance(2 * kappa * reference.apply(full, moved(x)), moved(source)), residual, 1e-13);
        }
        expect_printed("loading links and a clover term", 1);
    }
}

TEST_P(Milc, BuildsHisqLinks) {
    Array u = scatter(with_phases(thin_links(), true).array), v(u.size()), w(u.size()), near(u.size()), far(u.size());
    const std::array first{1.0 / 8, 0.0, -1.0 / 16, 1.0 / 64, -1.0 / 384, 0.0};
    const std::array second{1.0, -1.0 / 24, -1.0 / 16, 1.0 / 64, -1.0 / 384, -1.0 / 8};
    qudaLoadUnitarizedLink(fp64, {1}, first.data(), u.data(), v.data(), w.data());
    const Links level_one = fattened(thin_links(), {1.0 / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384, 0});
    EXPECT_LE(distance(gather(v), with_phases(level_one, true).array), 1e-14);
    qudaLoadKSLink(fp64, {0}, second.data(), w.data(), near.data(), far.data());
    EXPECT_LE(distance(near, fat), 1e-13);
    EXPECT_LE(distance(far, lng), 1e-13);

    // The Naik correction has no staples.
    const std::array correction{1.0 / 8, -1.0 / 24, 0.0, 0.0, 0.0, 0.0};
    qudaLoadKSLink(fp64, {0}, correction.data(), w.data(), near.data(), nullptr);
    EXPECT_LE(distance(near, 0.125 * w), 1e-15);
    expect_printed("loading links to smear", 1);
    qudaLoadUnitarizedLink(fp64, {1}, first.data(), u.data(), nullptr, v.data());
    EXPECT_EQ(v, w);
}

TEST_P(Milc, MeasuresOnSiteStructs) {
    struct Site {
        std::array<int, 4> other;
        std::array<Complex, 36> link;
        std::array<double, 40> mom;
    };
    // Only the spatial planes differ from unity.
    const Links u = make_links(extents, [](const Coordinates& x, int mu) {
        return mu < 3 ? thin_links().at({x[0], x[1], x[2], 0}, mu) : diagonal(1, 1, 1);
    });
    const Array links = scatter(with_phases(u, true).array);
    auto* sites = static_cast<Site*>(qudaAllocatePinned(local_sites() * sizeof(Site)));
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(sites) % 16, 0);
    for (std::size_t i = 0; i < local_sites(); ++i) {
        std::copy_n(&links[36 * i], 36, sites[i].link.begin());
        for (int k = 0; k < 40; ++k) sites[i].mom[k] = k % 10 < 6 ? 1 : k % 10 < 9 ? 2 : NAN;
    }
    QudaMILCSiteArg_t arg{sites, sizeof(Site), offsetof(Site, link), offsetof(Site, mom), nullptr, nullptr};
    std::array<double, 3> found{};
    qudaPlaquettePhased(fp64, found.data(), &arg, 1);
    EXPECT_NEAR(found[0], plaquette(u), 1e-14);
    EXPECT_NEAR(found[1], 2 * plaquette(u) - 1, 1e-14);
    EXPECT_NEAR(found[2], 1, 1e-14);
    EXPECT_EQ(qudaMomAction(fp64, &arg), 4.0 * volume(extents) * (6 + 3 * 2 - 4));
    qudaFreePinned(sites);
}

ON_FAST_BACKENDS(Milc);

} // namespace
} // namespace test

// What the interface asks of MILC.
extern "C" int mynode() { return test::rank(); }
extern "C" void get_coords(int coords[], int node, std::size_t index) {
    std::ranges::copy(test::global_coordinates(node, index), coords);
}
