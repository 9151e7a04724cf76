#include "solver/shifts.hpp"

#include <utility>

namespace qslash {

ShiftFollowers::ShiftFollowers(const Field& x, Precision precision, std::vector<Shift> list)
    : shifts(std::move(list)), x_(x), p_(x.lattice(), x.layout().in(precision)) {}

void ShiftFollowers::advance(const Column& base, const Field& residuals) {
    int steps = 0;
    while (steps < ring_size && base.weight[steps].re != 0) ++steps;
    // If the base system has restarted, the residuals are no longer in proportion.
    const bool restarted = first_r2_ != 0 && base.beta[0] == 0;
    if (first_r2_ == 0) first_r2_ = base.start_r2;
    if (restarted)
        for (Shift& shift : shifts) shift.done = true;
    if (steps == 0 || std::ranges::all_of(shifts, &Shift::done)) return;

    // Each p and each change of x, as multiples of the residuals and, last, of the old p.
    constexpr int width = ring_size + 1;
    std::vector<double> p(shifts.size() * width), dx(p.size());
    std::vector<int> skip;
    for (std::size_t j = 0; j < shifts.size(); ++j) {
        Shift& s = shifts[j];
        skip.push_back(s.done ? 1 : 0);
        double* p_j = &p[j * width];
        p_j[ring_size] = 1;
        for (int k = 0; k < steps && !s.done; ++k) {
            const double alpha = base.weight[k].re, beta = base.beta[k], ratio = s.zeta / s.previous_zeta;
            const double before = k == 0 ? previous_alpha_ : base.weight[k - 1].re;
            const double next_ratio = 1 / (1 + alpha * s.above_base + alpha * beta * (1 - ratio) / before);
            for (int i = 0; i < width; ++i) {
                p_j[i] = beta * ratio * ratio * p_j[i] + (i == k ? s.zeta : 0);
                dx[j * width + i] += alpha * next_ratio * p_j[i];
            }
            s.previous_zeta = std::exchange(s.zeta, s.zeta * next_ratio);
            s.done = s.zeta < 1e-30;
            ++s.iterations;
        }
        s.done = s.done || s.zeta * s.zeta * base.r2 <= s.tolerance * s.tolerance * first_r2_;
    }
    previous_alpha_ = base.weight[steps - 1].re;

    Lattice& lattice = x_.lattice();
    const Table of_x(lattice, dx, width), of_p(lattice, p, width);
    const Array<int> done(lattice.backend, skip);
    const Field first = residuals.columns(0, 1);
    combine(x_, {{of_x, first, steps}, {of_x.entry(ring_size), p_}}, {.keep = 1, .skip = done.rows()});
    combine(p_, {{of_p, first, steps}}, {.keep = of_p.entry(ring_size), .skip = done.rows()});
}

} // namespace qslash
