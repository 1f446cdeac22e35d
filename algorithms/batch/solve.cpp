#include "algorithms/batch/solve.hpp"

#include <map>

#include "algorithms/batch/groups.hpp"
#include "algorithms/graph/checks.hpp"
#include "algorithms/graph/copy_now.hpp"

namespace eigentile::algorithms::batch {
namespace {

std::string text_of(const std::vector<Index>& numbers) {
  std::string text;
  for (const Index number : numbers) text += (text.empty() ? "" : ", ") + std::to_string(number);
  return "[" + text + "]";
}

std::string member_name(Index number, const std::vector<Index>& shape) {
  std::vector<Index> index(shape.size());
  for (Index axis = std::ssize(shape) - 1, rest = number; axis >= 0; rest /= shape[axis--])
    index[axis] = rest % shape[axis];
  return "member " + std::to_string(number) + (shape.size() > 1 ? ", at " + text_of(index) + "," : "");
}

void deliver(const BatchSolver& solver, Statuses found, const std::vector<Index>& shape, Statuses* wanted) {
  if (wanted != nullptr) {
    found.resize(detail::checked_product(shape), Status::ok);
    return wanted->swap(found);
  }
  const auto failed = std::ranges::find_if(found, [](Status status) { return status != Status::ok; });
  if (failed == found.end()) return;
  const Index number = failed - found.begin();
  const std::string subject =
      std::string(solver.name) + ": " + (shape.empty() ? "the input" : member_name(number, shape));
  const auto member = shape.empty() ? std::nullopt : std::optional(number);
  if (*failed == Status::non_finite) throw NonFiniteInput(subject + " contains NaN or Inf", member);
  throw NumericalError(subject + " made an iteration fail to converge", member);
}

void check_views(const BatchSolver& solver, const Operands& operands, Device device) {
  for (const Operand& operand : operands) {
    check_array(with_matrix(operand.shape(), operand.rows, operand.cols), operand.data, operand.element_size,
                operand.device);
    if (operand.device != device)
      throw InvalidArgument(std::string(solver.name) + " needs all its input on one device");
  }
}

/// The members of a list that have the same shapes, as one batch that `packed` keeps alive.
Operands gather(const std::vector<Operands>& members, const std::vector<Index>& numbers,
                const Execution& execution, Fields& packed) {
  Operands operands = members[numbers[0]];
  const auto count = std::ssize(numbers);
  for (std::size_t which = 0; count > 1 && which < operands.size(); ++which) {
    const Operand first = operands[which];
    const Field& field =
        packed.emplace_back(Field{first.rows, first.cols, first.element_size}.allocated(count, first.device));
    operands[which] = packed_like(first, field, count);
    if (first.empty()) continue;
    std::vector<kernels::StridedCopy> copies;
    copies.reserve(numbers.size());
    for (Index k = 0; k < count; ++k) copies.push_back(packing_of(members[numbers[k]][which], field.from(k)));
    copy_now(copies, first.device, execution);
  }
  return operands;
}

}  // namespace

Fields solve_batch(const BatchSolver& solver, const Operands& operands, const Execution& execution,
                   Statuses* statuses) {
  const std::vector<Index> shape = operands[0].shape();
  if (operands.back().shape() != shape) {
    throw InvalidArgument(std::string(solver.name) +
                          " needs the same batch dimensions in a and b, but they are " + text_of(shape) +
                          " and " + text_of(operands.back().shape()));
  }
  const Index count = detail::checked_product(shape);
  check_views(solver, operands, operands[0].device);
  if (count == 1) {
    Fields results;
    const Status status = finish_alone(solver.start_alone(operands, execution), results);
    if (status == Status::ok || statuses == nullptr) {
      deliver(solver, {status}, shape, statuses);
      return results;
    }
  }
  Group group = make_group(solver, operands, count);
  deliver(solver, std::move(solve_groups(solver, {&group, 1}, execution)[0]), shape, statuses);
  return std::move(group.results);
}

std::vector<Fields> solve_list(const BatchSolver& solver, const std::vector<Operands>& members,
                               const Execution& execution, Statuses* statuses) {
  // The largest first, so that the small ones fill the gaps.
  std::map<std::vector<Index>, std::vector<Index>, std::greater<>> by_shape;
  for (Index number = 0; const Operands& operands : members) {
    try {
      check_views(solver, operands, members[0][0].device);
      solver.describe(operands);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(member_name(number, {}) + ": " + error.what(), number);
    }
    std::vector<Index> key;
    for (const Operand& a : operands) key.insert(key.end(), {a.rows, a.cols, a.conjugated ? 1 : 0});
    by_shape[key].push_back(number++);
  }

  Fields packed;
  std::vector<Group> groups;
  groups.reserve(by_shape.size());
  for (const auto& [key, numbers] : by_shape) {
    groups.push_back(make_group(solver, gather(members, numbers, execution, packed), std::ssize(numbers)));
  }
  const std::vector<Statuses> found = solve_groups(solver, groups, execution);

  Statuses in_order(members.size());
  std::vector<Fields> results(members.size());
  for (std::size_t g = 0; const auto& [key, numbers] : by_shape) {
    for (Index k = 0; k < std::ssize(numbers); ++k) {
      if (!found[g].empty()) in_order[numbers[k]] = found[g][k];
      for (const Field& field : groups[g].results) results[numbers[k]].push_back(field.from(k));
    }
    ++g;
  }
  deliver(solver, std::move(in_order), {std::ssize(members)}, statuses);
  return results;
}

}  // namespace eigentile::algorithms::batch
