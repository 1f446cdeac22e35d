// A routine on one matrix or a batch.
#include "algorithms/calls/member.hpp"
#include "algorithms/calls/solver_call.hpp"
#include "algorithms/matmul/matmul.hpp"
#include "algorithms/ranks/calls.hpp"

namespace eigentile::detail {

using namespace algorithms;
using batch::OnFailure;
using runtime::Completion;

namespace {

bool is_product(const Routine& routine, std::span<const Array> inputs) {
  return routine.name == "matmul" && inputs.size() == 2;
}

/// The commonest call, with nothing that only many members need.
void solve_one(const Solver& solver, const Problem& problem, const Call& call, std::span<const Array> inputs,
               std::span<const Array> results) {
  StartedMember member(solver, problem, call, inputs, results);
  // The failure may be that of an earlier operation, whose own message says more.
  if (call.completion() == Completion::future) return member.wait();
  const Status status = member.wait_for_status();
  if (status != Status::ok) raise_first(solver, {status}, inputs[0].shape());
}

std::vector<Block> start_call(const Routine& routine, std::span<const Array> inputs, const Call& call) {
  if (is_product(routine, inputs)) return {start_product(inputs.first<2>(), call)};
  const std::unique_ptr<Solver> solver = solver_for(routine, inputs.size(), inputs[0].type);
  const Problem problem = checked_problem(*solver, inputs, inputs[0]);
  if (call.round != nullptr && !problem.tiled)
    throw InvalidArgument(std::string(solver->name) + " cannot take a distributed matrix");
  std::vector<Array> results;
  results.reserve(problem.results.size());
  for (const ResultShape& result : problem.results) {
    const Array layout = layout_of(result, call.data(), {});
    results.push_back(call.round != nullptr ? layout : new_result(call, layout));
  }
  return StartedMember(*solver, problem, call, inputs, results).release();
}

}  // namespace

std::vector<Array> describe(const Routine& routine, std::span<const Array> inputs) {
  if (is_product(routine, inputs))
    return {layout_of_product(inputs[0], inputs[1], routine.options.row_major)};
  const std::vector<Index> shape = inputs[0].shape();
  std::vector<Array> layouts;
  for (const ResultShape& result :
       solver_for(routine, inputs.size(), inputs[0].type)->describe(inputs).results)
    layouts.push_back(layout_of(result, inputs[0].device, shape));
  if (routine.with_statuses) layouts.push_back(layout_of_statuses(inputs[0].device, shape));
  return layouts;
}

std::vector<Array> solve(const Routine& routine, std::span<const Array> inputs, const Execution& execution,
                         Statuses* statuses, const Provider& provider) {
  if (ranks_of(inputs))
    throw InvalidArgument("a distributed matrix needs the calls of eigentile::mpi or eigentile::async");
  if (execution.ranks && !is_product(routine, inputs))
    return divide_batch(routine, inputs, execution, statuses, provider);
  const Completion completion = completion_for(routine, inputs, statuses);
  if (is_product(routine, inputs))
    return {multiply(inputs.first<2>(), routine.options.row_major, execution, completion, provider)};
  const std::unique_ptr<Solver> solver = solver_for(routine, inputs.size(), inputs[0].type);
  const std::vector<Index> shape = inputs[0].shape();
  const Index count = checked_product(shape);
  batch::Group group{.count = count, .problem = checked_problem(*solver, inputs, inputs[0])};

  const Call call(inputs[0].device, execution, completion);
  const OnFailure failures = on_failure(routine, call, statuses);
  Outputs outputs(solver->name, call, inputs, provider);
  group.results = add_results(outputs, group.problem, call.data(), shape);
  if (count == 1 && failures == OnFailure::raise) {
    solve_one(*solver, group.problem, call, inputs, group.results);
    return outputs.deliver();
  }

  for (const Array& input : inputs) group.inputs.push_back(folded(input));
  const Array of_statuses = layout_of_statuses(call.data(), shape);
  group.statuses = routine.with_statuses ? outputs.add(group.results.size(), of_statuses, 1)
                                         : new_workspace(call, of_statuses);
  Statuses found = std::move(solve_groups(*solver, {&group, 1}, call, failures)[0]);
  if (failures == OnFailure::raise) raise_first(*solver, found, shape);
  if (statuses != nullptr) {
    found.resize(count, Status::ok);
    statuses->swap(found);
  }
  return outputs.deliver();
}

std::vector<Block> start(const Routine& routine, std::span<const Array> inputs, const Execution& execution) {
  std::vector<Block> results;
  call_on_owners(routine, inputs, execution,
                 [&](const Call& call) { results = start_call(routine, inputs, call); });
  return results;
}

}  // namespace eigentile::detail
