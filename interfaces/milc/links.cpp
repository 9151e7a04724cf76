// MILC's smearing and measurements. Its links have the staggered phases in, and its weights allow for that, so they
// are smeared just as they come.
#include "session.hpp"

using namespace qslash;
using namespace qslash::milc;

namespace {

// HISQ smears the projected links once for each Naik correction, so those stay on the back end.
qslash_gauge links_to_smear(Session& s, int precision, const void* links) {
    s.use(layout(precision));
    const std::uint64_t hash = s.hash(precision, {links});
    if (!s.holds(s.smearing, hash)) {
        s.log(QUDA_VERBOSE, "loading links to smear");
        s.smearing = {};
        s.smearing = {.hash = hash, .gauge = s.new_gauge(), .op = {}};
        check(qslash_gauge_load(s.smearing.gauge, links));
    }
    return s.smearing.gauge;
}

qslash_paths paths_of(const double* w) {
    return {
        .link = w[0], .three_staple = w[2], .five_staple = w[3], .seven_staple = w[4], .lepage = w[5], .naik = w[1]};
}

// A momentum is three complex numbers above the diagonal, three imaginary parts on it, and one real of padding.
template <class Real>
double kinetic_energy(const char* momenta) {
    double sum = 0;
    for (int mu = 0; mu < 4; ++mu) {
        const Real* p = reinterpret_cast<const Real*>(momenta) + 10 * mu;
        for (int i = 0; i < 9; ++i) sum += (i < 6 ? 1 : 0.5) * p[i] * p[i];
        sum -= 4;
    }
    return sum;
}

} // namespace

void qudaLoadKSLink(int precision, QudaFatLinkArgs_t, const double weights[6], void* links, void* fat, void* lng) {
    serve(__func__, [&] {
        Session& s = session();
        const qslash_paths paths = paths_of(weights);
        const GaugeHandle fat_links = s.new_gauge(), long_links = lng != nullptr ? s.new_gauge() : GaugeHandle();
        check(qslash_gauge_smear(links_to_smear(s, precision, links), &paths, fat_links, long_links));
        check(qslash_gauge_store(fat_links, fat));
        if (lng != nullptr) check(qslash_gauge_store(long_links, lng));
    });
}

void qudaLoadUnitarizedLink(int precision, QudaFatLinkArgs_t, const double weights[6], void* links, void* fat,
                            void* unitary) {
    serve(__func__, [&] {
        Session& s = session();
        const qslash_paths paths = paths_of(weights);
        qslash_gauge field = links_to_smear(s, precision, links);
        check(qslash_gauge_smear(field, &paths, field, nullptr));
        if (fat != nullptr) check(qslash_gauge_store(field, fat));
        check(qslash_gauge_project(field));
        check(qslash_gauge_store(field, unitary));
        s.smearing.hash = s.hash(precision, {unitary});
    });
}

void qudaPlaquettePhased(int precision, double plaquette[3], QudaMILCSiteArg_t* sites, int phases_in) {
    serve(__func__, [&] {
        const Session& s = session();
        qslash_layout in_sites = layout(precision);
        in_sites.links.site_bytes = sites->size;
        in_sites.links.staggered_phases = phases_in; // a boundary sign cancels in each plaquette
        s.use(in_sites);
        const GaugeHandle gauge = s.new_gauge();
        check(qslash_gauge_load(gauge, static_cast<char*>(sites->site) + sites->link_offset));
        check(qslash_gauge_plaquette_parts(gauge, plaquette + 1, plaquette + 2));
        plaquette[0] = (plaquette[1] + plaquette[2]) / 2;
    });
}

double qudaMomAction(int precision, QudaMILCSiteArg_t* sites) {
    return serve(__func__, [&] {
        const Session& s = session();
        const auto on_site =
            layout(precision).precision == QSLASH_SINGLE ? kinetic_energy<float> : kinetic_energy<double>;
        double sum = 0;
        for (std::size_t site = 0; site < s.info.local_volume; ++site)
            sum += on_site(static_cast<char*>(sites->site) + site * sites->size + sites->mom_offset);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, s.comm);
        return sum;
    });
}

void qudaPolyakovLoopPhased(int, double*, int, QudaMILCSiteArg_t*, int) {
    abort_job(__func__, "qslash has no Polyakov loop: build MILC without WANT_GA_GPU");
}
