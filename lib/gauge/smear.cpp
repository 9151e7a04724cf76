#include "gauge/smear.hpp"

#include <cmath>

namespace qslash {
namespace {

// The weight of each path.
struct Paths {
    double link, three, five, seven, lepage;
};

// Nests the staples, so that a direction needs twelve of them:
//   fat = link U + sum over nu of S_nu (three U + lepage S_nu U + sum over rho of S_rho (five U + seven S_sigma U))
MatrixField fatten(const MatrixField& u, const Paths& w) {
    Lattice& lattice = u.lattice();
    const MatrixField fat(lattice), work(lattice);
    for (int mu = 0; mu < 4; ++mu) {
        const auto add_staples = [&](const MatrixView& out, int nu, const MatrixView& middle, double weight, double a,
                                     const MatrixView& first, double b = 0, const MatrixView& second = {},
                                     double retraced = 0) {
            launch_on_sites(
                lattice,
                Staples{
                    out, middle, u[nu], {{a, first}, {b, second}}, weight, retraced, u[mu], mu, nu, lattice.geometry},
                "staples", 4, 4);
        };
        const std::array<int, 3> sideways = {(mu + 1) % 4, (mu + 2) % 4, (mu + 3) % 4};
        for (const int sigma : sideways) {
            add_staples(work[sigma], sigma, u[mu], w.seven, w.five, u[mu]);
            work.exchange(sigma, 1);
        }
        for (int i = 0; i < 3; ++i) {
            const int nu = sideways[i], rho = sideways[(i + 1) % 3], sigma = sideways[(i + 2) % 3];
            const double lepage = w.lepage / w.seven; // S_nu U is taken from work[nu]
            add_staples(work[mu], rho, work[sigma], 1, w.three - lepage * w.five, u[mu], lepage, work[nu]);
            add_staples(work[mu], sigma, work[rho], 1, 1, work[mu]);
            work.exchange(mu, 1);
            // S_nu S_nu U also holds paths that retrace their steps, which are no Lepage paths.
            add_staples(fat[mu], nu, work[mu], 1, i == 0 ? w.link : 1, i == 0 ? u[mu] : fat[mu], 0, {}, -w.lepage);
        }
    }
    return fat;
}

ImprovedLinks improve(const MatrixField& u, const Paths& paths, double naik_weight) {
    Lattice& lattice = u.lattice();
    const MatrixField fat = fatten(u, paths), two(lattice), naik(lattice, 3);
    for (int mu = 0; mu < 4; ++mu) {
        launch_on_sites(lattice, Lengthen{two[mu], u[mu], u[mu], 1, mu, lattice.geometry}, "long links", 2, 1);
        two.exchange(mu, 1);
        launch_on_sites(lattice, Lengthen{naik[mu], u[mu], two[mu], naik_weight, mu, lattice.geometry}, "long links", 3,
                        1);
    }
    fat.exchange();
    naik.exchange();
    return {fat, naik};
}

} // namespace

ImprovedLinks asqtad_links(const MatrixField& u, double u0) {
    const auto per = [&](int power) { return std::pow(u0, -power); };
    return improve(u, {5.0 / 8, per(2) / 16, per(4) / 64, per(6) / 384, -per(4) / 16}, -per(2) / 24);
}

ImprovedLinks hisq_links(const MatrixField& u, double naik_epsilon) {
    const MatrixField w = fatten(u, {1.0 / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384, 0});
    for (int mu = 0; mu < 4; ++mu)
        launch_on_sites(u.lattice(), ProjectUnitary{w[mu], u.lattice().geometry}, "project to U(3)", 2, 20);
    w.exchange();
    return improve(w, {1 + naik_epsilon / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384, -1.0 / 8}, -(1 + naik_epsilon) / 24);
}

} // namespace qslash
