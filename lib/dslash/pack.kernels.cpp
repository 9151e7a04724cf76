#include "dslash/dslash_param.hpp"
#include "dslash/projection.hpp"

namespace qslash {
inline namespace QS_TARGET {

template <Precision P, int N>
QS_INLINE void pack_faces(const PackFaces& a, const Team<RealOf<P>>& team) {
    using Real = RealOf<P>;
    int zone = 0; // zones hold whole vectors
    QS_UNROLL
    for (int z = 0; z < 8; ++z)
        if (a.buffers[z] != nullptr && team.site >= a.ghost_offset[z / 2][z % 2]) zone = z;
    const Real sign = leg_sign<Real>(a.sign, zone % 2 == 0);
    Like<int, Real> sites;
    memcpy(&sites, __builtin_assume_aligned(a.sites + team.site, 4), sizeof sites);
#ifdef __CUDACC__
    const int where = sites;
#else
    const Route route(sites, 0);
    const Routed<true> where{route, 0};
#endif
    View out = a.out;
    out.base = a.buffers[zone];
    team.each([&](const Member& m) QS_LAMBDA {
        const auto psi = load<P, N>(a.in, m, where);
        store<P>(out, m, team.site,
                 zone < 2   ? project<0>(sign, psi)
                 : zone < 4 ? project<1>(sign, psi)
                 : zone < 6 ? project<2>(sign, psi)
                            : project<3>(sign, psi));
    });
}

void execute(const PackFaces& a, const Launch& launch) {
    with_any_precision(a.precision, [&]<Precision P>() {
        with_constant<3, 12>(a.components, [&]<int N>() { for_each<RealOf<P>, pack_faces<P, N>>(a, launch); });
    });
}

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::PackFaces);
