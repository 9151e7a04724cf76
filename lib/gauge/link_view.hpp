// Links as the stencil reads them: compressed, in the layout of a field whose columns are the parities and whose
// slices are the directions. After the local sites come the links that enter from ranks below, and then a block of
// identity matrices.
#pragma once

#include "gauge/gauge_kernels.hpp"

namespace qslash {

// How a link is stored. The value is its size, in complex numbers of the field's precision.
enum class LinkForm {
    none = 0,
    bytes = 3,  // for rough fields: two rows, in 8 bits each
    coarse = 5, // the numbers of u3 in 10 or 11 bits each, or for rough fields all nine in 8 bits each
    su3 = 6,    // two rows
    u3 = 7,     // two rows and the determinant
    full = 9,
    wide = 18 // for fields of half precision: nine numbers of single precision
};

// The links of so few sites of one parity stay in a CPU's cache.
inline constexpr int cached_sites = 8192;

struct LinkView {
    View view;
    LinkForm form = LinkForm::none;
    int ghosts = 0, identity = 0; // first sites
    int t_begin = 0, t_end = 0;   // the time links of sites outside this range are the identity
};

// Raises the entries of `found`, for the links divided by `scale`.
struct InspectLinks {
    enum { largest_norm, su3_error, u3_error, t_from_end, t_from_start, count };
    PhasedLinks links;
    double scale, unit_error; // a time link this near to the identity counts as it
    double* found;
};

// The domain's sites are all those of the view.
struct PackLinks {
    PhasedLinks links;
    double scale;
    Precision precision;
    LinkView out;
};

} // namespace qslash
