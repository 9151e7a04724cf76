// How a host lays out its arrays: the presets, their checks, and where in an array a site or a column lies.
#pragma once

#include "field/view.hpp"
#include "qslash.h"

namespace qslash {

using HostLayout = qslash_layout;

HostLayout preset_layout(qslash_host host);
// Refuses, by name, a member that is out of range.
void validate(const HostLayout& layout);

inline std::size_t real_bytes(const HostLayout& layout) { return layout.precision == QSLASH_SINGLE ? 4 : 8; }
HostSites host_sites(const Geometry& geometry, const HostLayout& layout, qslash_site_order order);

// The k-th of the arrays that an argument points to, where the layout keeps them separate.
inline char* separate_array(const void* argument, std::size_t k) { return static_cast<char* const*>(argument)[k]; }

} // namespace qslash
