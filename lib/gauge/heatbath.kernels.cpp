// Heatbath and overrelaxation for the Wilson action, in the three SU(2) subgroups (Cabibbo and Marinari).
#include "gauge/matrix.hpp"

#include <Random123/philox.h>

namespace qslash {
inline namespace QS_TARGET {

// Uniform numbers in (0, 1) that depend only on the seed, the sweep and the link's place on the whole lattice.
class Random {
public:
    QS_INLINE Random(std::uint64_t seed, int sweep, std::uint64_t link)
        : key_{{unsigned(seed), unsigned(seed >> 32)}},
          counter_{{unsigned(link), unsigned(link >> 32), unsigned(sweep), 0}} {}

    QS_INLINE void draw(double (&u)[4]) {
        const philox4x32_ctr_t bits = philox4x32_R(10, counter_, key_);
        ++counter_.v[3];
        for (int i = 0; i < 4; ++i) u[i] = (bits.v[i] + 0.5) * 0x1p-32;
    }

private:
    philox4x32_key_t key_;
    philox4x32_ctr_t counter_;
};

// The matrix (a, b; -conj b, conj a).
struct Su2 {
    Complex64 a, b;
    QS_INLINE Su2 operator*(const Su2& o) const { return {a * o.a - b * conj(o.b), a * o.b + b * conj(o.a)}; }
};

// Draws g from the Haar measure times exp(strength Re tr g / 2).
QS_INLINE Su2 draw_su2(double strength, Random& random) {
    double u[4], a0 = 0;
    for (bool accepted = false; !accepted;) {
        random.draw(u);
        if (strength > 2) { // Kennedy and Pendleton
            const double c = cos(2 * M_PI * u[1]);
            a0 = 1 + (log(u[0]) + c * c * log(u[2])) / strength;
            accepted = 2 * u[3] * u[3] <= 1 + a0;
        } else { // Creutz, which accepts more often at strong coupling
            a0 = strength < 1e-100 ? 1 - 2 * u[0] : 1 + log1p(u[0] * expm1(-2 * strength)) / strength;
            accepted = u[1] * u[1] <= 1 - a0 * a0;
        }
    }
    random.draw(u);
    const double radius = sqrt(1 - a0 * a0), z = 2 * u[0] - 1, ring = radius * sqrt(1 - z * z), angle = 2 * M_PI * u[1];
    return {{a0, radius * z}, {ring * cos(angle), ring * sin(angle)}};
}

QS_INLINE void rotate_rows(Matrix& m, int i, int j, const Su2& g) {
    QS_UNROLL
    for (int k = 0; k < 3; ++k) {
        const Complex64 upper = m[3 * i + k], lower = m[3 * j + k];
        m[3 * i + k] = g.a * upper + g.b * lower;
        m[3 * j + k] = conj(g.a) * lower - conj(g.b) * upper;
    }
}

template <bool overrelax>
QS_INLINE void update(const UpdateLinks& a, const Team<double>& team) {
    const Point p(a.geometry, team.site, a.parity);
    const MatrixView* links = a.gauge.link;
    Matrix around{};
    for (int nu = 0; nu < 4; ++nu)
        if (nu != a.mu) around.add(1.0, staples(links[a.mu], links[nu], p, a.mu, nu));
    Matrix u = get(links[a.mu], p), loops = u * adjoint(around);
    Random random(a.seed, a.sweep, 4 * global_index(a.geometry, p.x) + a.mu);
    QS_UNROLL
    for (int subgroup = 0; subgroup < 3; ++subgroup) {
        const int i = subgroup / 2, j = subgroup == 0 ? 1 : 2;
        // Re tr (g loops) = constant + size Re tr (g best^dagger) / 2.
        Su2 best{conj(loops[4 * i]) + loops[4 * j], conj(loops[3 * j + i]) - loops[3 * i + j]};
        const double size = sqrt(norm2(best.a) + norm2(best.b));
        best = size > 0 ? Su2{(1 / size) * best.a, (1 / size) * best.b} : Su2{{1, 0}, {}};
        // Links that are huge can give NaN, with which no draw would ever be accepted.
        const double strength = a.beta * size / 3;
        const Su2 g = (overrelax ? best : draw_su2(strength > 0 ? strength : 0, random)) * best;
        rotate_rows(u, i, j, g);
        rotate_rows(loops, i, j, g);
    }
    // A link with no direction, such as a zero one at an open boundary, starts again from 1.
    u = special_unitary(u);
    put(links[a.mu], p, norm2(u) > 2 && norm2(u) < 4 ? u : unit_matrix());
}

void execute(const UpdateLinks& a, const Launch& launch) {
    with_constant<false, true>(a.overrelax, [&]<bool over>() { for_each<double, update<over>>(a, launch); });
}

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::UpdateLinks);
