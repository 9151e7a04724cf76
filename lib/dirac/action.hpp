// The parameters of an action.
#pragma once

#include "qslash.h"

#include <string_view>

namespace qslash {

using Action = qslash_action;

Action default_action(qslash_action_kind kind);
// Refuses, by name, a parameter that is out of range or does not belong to the action.
void validate(const Action& action);

std::string_view name(const Action& action);
inline bool is_improved_staggered(const Action& a) { return a.kind == QSLASH_ASQTAD || a.kind == QSLASH_HISQ; }
inline bool is_staggered(const Action& a) { return a.kind == QSLASH_STAGGERED || is_improved_staggered(a); }
inline bool is_domain_wall(const Action& a) { return a.kind == QSLASH_DOMAIN_WALL || a.kind == QSLASH_MOBIUS; }
inline bool may_have_clover(const Action& a) {
    return a.kind == QSLASH_CLOVER || a.kind == QSLASH_TWISTED_CLOVER || a.kind == QSLASH_DOUBLET;
}
inline int slices(const Action& a) { return is_domain_wall(a) ? a.ls : a.kind == QSLASH_DOUBLET ? 2 : 1; }

// The diagonal of the Wilson operator.
inline double wilson_diagonal(double mass, double xi) { return mass + 1 + 3 / xi; }
// What multiplies the D of a Wilson-like action, and the diagonal of the product.
inline double normalisation(const Action& a) { return a.kappa != 0 ? 2 * a.kappa : 1; }
inline double site_diagonal(const Action& a) { return a.kappa != 0 ? 1 : wilson_diagonal(a.mass, a.xi); }

} // namespace qslash
