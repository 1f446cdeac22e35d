// Routines that several ranks call together.
#pragma once

#include "algorithms/calls/solver_call.hpp"

namespace eigentile::algorithms {

/// Those over which an input is distributed, or null.
std::shared_ptr<runtime::Ranks> ranks_of(std::span<const Array> inputs);

/// All that the ranks must agree on, as text.
std::string description_of(const detail::Routine& routine, std::span<const Array> inputs,
                           const Execution& execution);

/// Gives `body` the call for a routine that returns futures. On distributed inputs that is collective, and
/// has ended on return.
void call_on_owners(const detail::Routine& routine, std::span<const Array> inputs, const Execution& execution,
                    const std::function<void(const Call&)>& body);

/// As `detail::solve` and `detail::solve_list`. Each of `execution.ranks` solves its share of the members.
std::vector<Array> divide_batch(const detail::Routine& routine, std::span<const Array> inputs,
                                const Execution& execution, Statuses* statuses,
                                const detail::Provider& provider);
detail::ListResults divide_list(const detail::Routine& routine, std::span<const std::vector<Array>> members,
                                const Execution& execution, Statuses* statuses,
                                const detail::Provider& provider);

}  // namespace eigentile::algorithms
