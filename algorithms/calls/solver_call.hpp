// What a call on one matrix or a batch has in common with a call on a list.
#pragma once

#include "algorithms/batch/groups.hpp"
#include "algorithms/calls/outputs.hpp"

namespace eigentile::algorithms {

/// Throws InvalidArgument for a name, a number of inputs or a type that no solver has.
std::unique_ptr<Solver> solver_for(const detail::Routine& routine, std::size_t inputs, detail::Type type);

/// Checks the inputs of one member or a batch, which are to have the type and the device of `first`.
Problem checked_problem(const Solver& solver, std::span<const Array> inputs, const Array& first);

/// The latest that the results may be complete.
runtime::Completion completion_for(const detail::Routine& routine, std::span<const Array> inputs,
                                   const Statuses* statuses);

batch::OnFailure on_failure(const detail::Routine& routine, const Call& call, const Statuses* statuses);

Array layout_of(const ResultShape& result, Device device, std::span<const Index> shape);
Array layout_of_statuses(Device device, std::span<const Index> shape);

/// The arrays that the operations are to write.
std::vector<Array> add_results(Outputs& outputs, const Problem& problem, Device device,
                               std::span<const Index> shape);

/// Throws for the first member that has failed, if any has.
void raise_first(const Solver& solver, const Statuses& found, std::span<const Index> shape);

}  // namespace eigentile::algorithms
