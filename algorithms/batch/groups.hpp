// Solves groups of members: the small ones as chunks in one graph, the large ones by the tiled algorithms.
#pragma once

#include "algorithms/batch/plan.hpp"

namespace eigentile::algorithms::batch {

enum class OnFailure {
  /// The caller will throw, so neither that member's results nor the groups' `statuses` matter.
  raise,
  /// Its results become NaN, and the groups' `statuses` are filled in.
  mark,
};

/// Returns each group's statuses. They are empty if all are known to be ok, or the call completes in stream
/// order.
std::vector<Statuses> solve_groups(const Solver& solver, std::span<const Group> groups, const Call& call,
                                   OnFailure on_failure);

}  // namespace eigentile::algorithms::batch
