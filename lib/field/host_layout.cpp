#include "field/host_layout.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace qslash {

HostLayout preset_layout(qslash_host host) {
    HostLayout l{};
    l.size = sizeof l;
    l.precision = QSLASH_DOUBLE;
    for (int mu = 0; mu < 4; ++mu) {
        l.axes[mu] = l.links.directions[mu] = mu;
        l.links.boundary[mu][0] = 1;
    }
    switch (host) {
    case QSLASH_HOST_DEFAULT:
        break;
    case QSLASH_HOST_QDP:
        l.links.separate = 1;
        [[fallthrough]];
    case QSLASH_HOST_MILC:
        l.links.order = l.fermions.order = QSLASH_EVEN_ODD;
        l.fermions.separate = l.fermions.full_size = 1;
        break;
    case QSLASH_HOST_CPS:
        l.links.order = QSLASH_EVEN_ODD;
        l.links.transposed = 1;
        l.fermions.order = QSLASH_ODD_EVEN;
        break;
    case QSLASH_HOST_TMLQCD:
        std::ranges::copy(std::array{2, 1, 0, 3}, l.axes);
        std::ranges::copy(std::array{3, 0, 1, 2}, l.links.directions);
        l.fermions.basis = QSLASH_CHIRAL;
        l.fermions.separate = 1;
        break;
    default:
        l.size = 0;
    }
    return l;
}

void validate(const HostLayout& l) {
    constexpr std::array directions{0, 1, 2, 3};
    require(l.size == sizeof l, "the layout was not set up by this version's qslash_layout_init, for a known host");
    require(l.precision == QSLASH_SINGLE || l.precision == QSLASH_DOUBLE,
            "the layout's precision must be single or double");
    require(std::ranges::is_permutation(l.axes, directions), "the layout's axes must be 0, 1, 2 and 3 in some order");
    require(std::ranges::is_permutation(l.links.directions, directions),
            "the layout's link directions must be 0, 1, 2 and 3 in some order");
    for (const qslash_site_order order : {l.links.order, l.fermions.order})
        require(unsigned(order) <= QSLASH_ODD_EVEN, "the layout's site order, {}, is unknown", int(order));
    require(unsigned(l.fermions.basis) <= QSLASH_CHIRAL, "the layout's basis, {}, is unknown", int(l.fermions.basis));
    const std::size_t real = real_bytes(l), least = (l.links.separate != 0 ? 18 : 72) * real;
    require(l.links.site_bytes == 0 || (l.links.site_bytes >= least && l.links.site_bytes % real == 0),
            "the layout's site_bytes is {}; it must be 0, or a multiple of {} that is at least {}", l.links.site_bytes,
            real, least);
    for (const auto& [re, im] : l.links.boundary)
        require(std::abs(std::hypot(re, im) - 1) < 1e-6,
                "the layout's boundary factor {}{:+}i must be a phase, of modulus 1", re, im);
}

HostSites host_sites(const Geometry& geometry, const HostLayout& layout, qslash_site_order order) {
    HostSites sites{.fastest = layout.axes[0], .split = order != QSLASH_LEXICOGRAPHIC};
    for (int stride = 1; const int mu : layout.axes) {
        sites.stride[mu] = stride;
        stride *= geometry.extent[mu];
    }
    if (sites.split) sites.first[order == QSLASH_EVEN_ODD ? 1 : 0] = geometry.sites;
    return sites;
}

} // namespace qslash
