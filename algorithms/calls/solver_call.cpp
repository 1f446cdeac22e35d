#include "algorithms/calls/solver_call.hpp"

#include "algorithms/solvers/registry.hpp"

namespace eigentile::algorithms {
namespace {

std::string text_of(std::span<const Index> numbers) {
  std::string text;
  for (const Index number : numbers) text += (text.empty() ? "" : ", ") + std::to_string(number);
  return "[" + text + "]";
}

std::string member_name(Index number, std::span<const Index> shape) {
  std::vector<Index> index(shape.size());
  for (Index axis = std::ssize(shape) - 1, rest = number; axis >= 0; rest /= shape[axis--])
    index[axis] = rest % shape[axis];
  return "member " + std::to_string(number) + (shape.size() > 1 ? ", at " + text_of(index) + "," : "");
}

/// Only a tiled algorithm can leave gaps between columns. A small matrix is solved sooner without one, even
/// with a copy.
bool suits_a_tiled_algorithm(const Array& array) {
  constexpr Index most_entries_copied = Index{1} << 16;
  return is_packed(array) || (member_count(array) == 1 && is_column_major(array) &&
                              array.rows * array.cols > most_entries_copied);
}

}  // namespace

std::unique_ptr<Solver> solver_for(const detail::Routine& routine, std::size_t inputs, detail::Type type) {
  const auto* solver = std::ranges::find_if(solvers, [&](const RegisteredSolver& each) {
    return each.name == routine.name && each.inputs == inputs;
  });
  if (solver == solvers.end())
    throw InvalidArgument("there is no solver " + std::string(routine.name) + " of " +
                          std::to_string(inputs) + " arrays");
  return solver->make(type, routine.options);
}

Problem checked_problem(const Solver& solver, std::span<const Array> inputs, const Array& first) {
  for (const Array& input : inputs) {
    if (!std::ranges::equal(input.axes, inputs[0].axes, {}, &Axis::extent, &Axis::extent)) {
      throw InvalidArgument(std::string(solver.name) +
                            " needs the same batch dimensions in a and b, but they are " +
                            text_of(inputs[0].shape()) + " and " + text_of(input.shape()));
    }
    check_array(input);
    if (input.device != first.device)
      throw InvalidArgument(std::string(solver.name) + " needs all its input on the same device");
    if (input.type != first.type)
      throw InvalidArgument(std::string(solver.name) + " needs all its input of one type");
  }
  return solver.describe(inputs);
}

runtime::Completion completion_for(const detail::Routine& routine, std::span<const Array> inputs,
                                   const Statuses* statuses) {
  using runtime::Completion;
  if (std::ranges::any_of(inputs, &Array::is_tiled)) return Completion::future;
  return routine.must_wait || statuses != nullptr ? Completion::on_return : Completion::in_stream_order;
}

batch::OnFailure on_failure(const detail::Routine& routine, const Call& call, const Statuses* statuses) {
  return call.throws_for_failures() && !routine.with_statuses && statuses == nullptr ? batch::OnFailure::raise
                                                                                     : batch::OnFailure::mark;
}

Array layout_of(const ResultShape& result, Device device, std::span<const Index> shape) {
  Array layout = packed(result.type, result.rows, result.cols, device, shape);
  layout.rank = result.rank;
  return layout;
}

Array layout_of_statuses(Device device, std::span<const Index> shape) {
  return layout_of(ResultShape::scalar<Status>(), device, shape);
}

std::vector<Array> add_results(Outputs& outputs, const Problem& problem, Device device,
                               std::span<const Index> shape) {
  std::vector<Array> results;
  results.reserve(problem.results.size());
  for (const ResultShape& result : problem.results) {
    results.push_back(outputs.add(results.size(), layout_of(result, device, shape), result.nonzero_rows,
                                  problem.tiled ? suits_a_tiled_algorithm : is_packed));
  }
  return results;
}

void raise_first(const Solver& solver, const Statuses& found, std::span<const Index> shape) {
  const auto failed = std::ranges::find_if(found, [](Status status) { return status != Status::ok; });
  if (failed == found.end()) return;
  const Index number = failed - found.begin();
  const std::string subject =
      std::string(solver.name) + ": " + (shape.empty() ? "the input" : member_name(number, shape));
  const auto member = shape.empty() ? std::nullopt : std::optional(number);
  if (*failed == Status::non_finite) throw NonFiniteInput(subject + " contains NaN or Inf", member);
  if (*failed == Status::not_positive_definite)
    throw NotPositiveDefinite(subject + solver.lack_of_definiteness(), member);
  if (*failed == Status::singular) throw SingularMatrix(subject + " is singular", member);
  throw NumericalError(subject + " made an iteration fail to converge", member);
}

}  // namespace eigentile::algorithms
