// Copies between arrays that are no operation's matrices: the members of a list, and a C caller's outputs.
#pragma once

#include <eigentile/execution.hpp>

#include "kernels/elementwise/strided_copy.hpp"

namespace eigentile::algorithms {

/// All arrays are on `device`. The copies are complete on return, and need no CPU budget.
void copy_now(const std::vector<kernels::StridedCopy>& copies, Device device, const Execution& execution);

}  // namespace eigentile::algorithms
