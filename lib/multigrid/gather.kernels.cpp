// Moves fields to and from the order of blocks, in which the prolongator is a dense matrix for each block and
// chirality.
#include "field/codec.hpp"
#include "field/spin.hpp"
#include "multigrid/multigrid_kernels.hpp"

namespace qslash {
inline namespace QS_TARGET {

// Where the components of one slot lie.
struct Places {
    QS_INLINE Places(const Gather& a, int slot) : half(a.components / 2), step(a.slots_per_block) {
        chirality_step = a.parities * half * step;
        first = std::int64_t(slot / step) * 2 * chirality_step + a.parity * half * step + slot % step;
    }
    QS_INLINE std::int64_t operator()(int chirality, int component) const {
        return first + (chirality * chirality_step + component * step);
    }
    int half, step, chirality_step;
    std::int64_t first;
};

QS_INLINE bool is_wanted(const Gather& a, const Slot& slot) {
    return slot.site >= 0 && (a.leg < 0 || (slot.faces >> a.leg & 1) != 0);
}

// A hop in one direction is the sum of two legs, which (1 -+ gamma_mu) / 2 tell apart.
template <int mu = 0>
QS_INLINE void keep_leg(Vector<12, float>& psi, int leg) {
    if constexpr (mu < 4) {
        if (leg / 2 != mu) return keep_leg<mu + 1>(psi, leg);
        const Vector<12, float> both = psi;
        QS_UNROLL
        for (int i = 0; i < 12; ++i) {
            const GammaEntry g = i < 3 ? gamma(mu, 0) : i < 6 ? gamma(mu, 1) : i < 9 ? gamma(mu, 2) : gamma(mu, 3);
            psi[i].add_turned(leg % 2 == 0 ? -1.0F : 1.0F, g.power, both[3 * g.column + i % 3]);
        }
        psi.scale(0.5F);
    }
}

template <bool scatter>
QS_INLINE void gather_fine(const Gather& a, const Team<float>& team) {
    const Slot slot = a.slots[team.site];
    const Places place(a, team.site);
    team.each([&](const Member& m) QS_LAMBDA {
        Vector<12, float> psi{};
        if (!scatter && is_wanted(a, slot)) {
            psi = load<Precision::half, 12, float>(a.fine, m, slot.site);
            if (a.leg >= 0) keep_leg(psi, a.leg);
        }
        QS_UNROLL
        for (int i = 0; i < 12; ++i) {
            if constexpr (scatter) psi[i] = a.blocked.get(m.column, place(i / 6, i % 6));
            if (i >= 6) psi[i].scale(a.lower_sign);
            if constexpr (!scatter) a.blocked.set(m.column, place(i / 6, i % 6), psi[i]);
        }
        if (scatter && slot.site >= 0) store<Precision::half>(a.fine, m, slot.site, psi);
    });
}

// A thread takes one component of each chirality.
QS_INLINE void gather_coarse(const Gather& a, const Team<float>& team) {
    const int half = a.components / 2, number = team.site / half, component = team.site % half;
    const Slot slot = a.slots[number];
    const Places place(a, number);
    team.each([&](const Member& m) QS_LAMBDA {
        for (int chirality = 0; chirality < 2; ++chirality) {
            const std::int64_t i = std::int64_t(slot.site) * a.components + chirality * half + component;
            if (!a.scatter)
                a.blocked.set(m.column, place(chirality, component),
                              is_wanted(a, slot) ? a.coarse.get(m.column, i) : Complex<float>{});
            else if (slot.site >= 0)
                a.coarse.set(m.column, i, a.blocked.get(m.column, place(chirality, component)));
        }
    });
}

void execute(const Gather& a, const Launch& launch) {
    if (a.fine && a.scatter) return for_each<float, gather_fine<true>>(a, launch);
    if (a.fine) return for_each<float, gather_fine<false>>(a, launch);
    Launch by_component = launch;
    by_component.domain.sites *= a.components / 2;
    for_each<float, gather_coarse>(a, by_component);
}

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::Gather);
