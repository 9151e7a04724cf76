#include "dslash/stencil.hpp"

QS_EXPORT_KERNEL(qslash::Stencil<qslash::Precision::rough>);
