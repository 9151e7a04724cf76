// The fat and long links of improved staggered actions, without phases. Collective.
#pragma once

#include "gauge/matrix_field.hpp"

namespace qslash {

struct ImprovedLinks {
    MatrixField fat, naik;
};

// One level of smearing, with the halos filled.
MatrixField fat_links(const MatrixField& u, const qslash_paths& weights);
MatrixField long_links(const MatrixField& u, double weight);
// V becomes V (V^dagger V)^(-1/2).
void project_unitary(const MatrixField& v);

ImprovedLinks asqtad_links(const MatrixField& u, double u0);
ImprovedLinks hisq_links(const MatrixField& u, double naik_epsilon);

} // namespace qslash
