// Solves groups of members: the small ones as chunks in one graph, the large ones by the tiled algorithms.
#pragma once

#include "algorithms/batch/plan.hpp"

namespace eigentile::algorithms::batch {

/// Checks the operands, and allocates the results.
Group make_group(const BatchSolver& solver, const Operands& operands, Index count);

/// Returns each group's statuses, or none if all are known to be ok. The results of members that failed are
/// NaN.
std::vector<Statuses> solve_groups(const BatchSolver& solver, std::span<const Group> groups,
                                   const Execution&);

/// Waits for what `start_alone` returned, and gives the results with no copy unless the member failed.
Status finish_alone(const std::vector<detail::Block>& pending, Fields& results);

}  // namespace eigentile::algorithms::batch
