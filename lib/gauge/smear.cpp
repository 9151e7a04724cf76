#include "gauge/smear.hpp"

#include <cmath>

namespace qslash {

// Nests the staples, so that a direction needs twelve of them:
//   fat = link U + sum over nu of S_nu (three U + lepage S_nu U + sum over rho of S_rho (five U + seven S_sigma U))
MatrixField fat_links(const MatrixField& u, const qslash_paths& w) {
    require(w.lepage == 0 || w.seven_staple != 0, "smearing with Lepage paths needs 7-staples too");
    Lattice& lattice = u.lattice();
    MatrixField fat(lattice), work(lattice);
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
        if (w.three_staple == 0 && w.five_staple == 0 && w.seven_staple == 0) {
            add_staples(fat[mu], (mu + 1) % 4, u[mu], 0, w.link, u[mu]);
            continue;
        }
        const std::array<int, 3> sideways = {(mu + 1) % 4, (mu + 2) % 4, (mu + 3) % 4};
        for (const int sigma : sideways) {
            add_staples(work[sigma], sigma, u[mu], w.seven_staple, w.five_staple, u[mu]);
            work.exchange(sigma, 1);
        }
        for (int i = 0; i < 3; ++i) {
            const int nu = sideways[i], rho = sideways[(i + 1) % 3], sigma = sideways[(i + 2) % 3];
            const double lepage = w.lepage == 0 ? 0 : w.lepage / w.seven_staple; // S_nu U is taken from work[nu]
            add_staples(work[mu], rho, work[sigma], 1, w.three_staple - lepage * w.five_staple, u[mu], lepage,
                        work[nu]);
            add_staples(work[mu], sigma, work[rho], 1, 1, work[mu]);
            work.exchange(mu, 1);
            // S_nu S_nu U also holds paths that retrace their steps, which are no Lepage paths.
            add_staples(fat[mu], nu, work[mu], 1, i == 0 ? w.link : 1, i == 0 ? u[mu] : fat[mu], 0, {}, -w.lepage);
        }
    }
    fat.exchange();
    return fat;
}

MatrixField long_links(const MatrixField& u, double weight) {
    Lattice& lattice = u.lattice();
    MatrixField two(lattice), naik(lattice, 3);
    for (int mu = 0; mu < 4; ++mu) {
        launch_on_sites(lattice, Lengthen{two[mu], u[mu], u[mu], 1, mu, lattice.geometry}, "long links", 2, 1);
        two.exchange(mu, 1);
        launch_on_sites(lattice, Lengthen{naik[mu], u[mu], two[mu], weight, mu, lattice.geometry}, "long links", 3, 1);
    }
    naik.exchange();
    return naik;
}

void project_unitary(const MatrixField& v) {
    for (int mu = 0; mu < 4; ++mu)
        launch_on_sites(v.lattice(), ProjectUnitary{v[mu], v.lattice().geometry}, "project to U(3)", 2, 20);
    v.exchange();
}

ImprovedLinks asqtad_links(const MatrixField& u, double u0) {
    const auto per = [&](int power) { return std::pow(u0, -power); };
    const qslash_paths paths{5.0 / 8, per(2) / 16, per(4) / 64, per(6) / 384, -per(4) / 16, -per(2) / 24};
    return {fat_links(u, paths), long_links(u, paths.naik)};
}

ImprovedLinks hisq_links(const MatrixField& u, double naik_epsilon) {
    const MatrixField w = fat_links(u, {1.0 / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384, 0, 0});
    project_unitary(w);
    const qslash_paths paths{1 + naik_epsilon / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384, -1.0 / 8, -(1 + naik_epsilon) / 24};
    return {fat_links(w, paths), long_links(w, paths.naik)};
}

} // namespace qslash
