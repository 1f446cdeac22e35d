// Members that are too large for the batch kernels, but too small to fill a GPU alone, go through their tiled
// algorithm together.
#pragma once

#include "algorithms/batch/plan.hpp"

namespace eigentile::algorithms::batch {

/// lstsq, which has two inputs, does not: its members may take different graphs.
bool suits_lockstep(const Group& group);

/// At most `most` at a time, with every status left in the group's. False if the GPU lacks the memory for
/// two.
bool solve_in_lockstep(const Solver& solver, const Group& group, const Call& call, Index most);

}  // namespace eigentile::algorithms::batch
