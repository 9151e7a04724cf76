// The fat and long links of improved staggered actions, without phases. Collective.
#pragma once

#include "gauge/matrix_field.hpp"

namespace qslash {

struct ImprovedLinks {
    MatrixField fat, naik;
};

ImprovedLinks asqtad_links(const MatrixField& u, double u0);
ImprovedLinks hisq_links(const MatrixField& u, double naik_epsilon);

} // namespace qslash
