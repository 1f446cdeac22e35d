// A routine on a list. Its members of one shape are gathered into a batch.
#include <eigentile/detail/forms.hpp>
#include <map>

#include "algorithms/calls/solver_call.hpp"
#include "algorithms/ranks/calls.hpp"

namespace eigentile::detail {

using namespace algorithms;
using batch::OnFailure;

namespace {

using Members = std::span<const std::vector<Array>>;

/// The numbers of each shape's members. The largest shape is first, so that the small ones fill the gaps.
std::vector<ListResults::Group> group_by_shape(const Solver& solver, Members members) {
  std::map<std::vector<Index>, std::vector<Index>, std::greater<>> by_shape;
  for (Index number = 0; const std::vector<Array>& inputs : members) {
    try {
      checked_problem(solver, inputs, members[0][0]);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument("member " + std::to_string(number) + ": " + error.what(), number);
    }
    std::vector<Index> key;
    for (const Array& a : inputs) key.insert(key.end(), {a.rows, a.cols, a.conjugated ? 1 : 0});
    by_shape[key].push_back(number++);
  }
  std::vector<ListResults::Group> groups;
  groups.reserve(by_shape.size());
  for (auto& [key, numbers] : by_shape) groups.push_back({std::move(numbers), {}});
  return groups;
}

std::vector<Array> gather(const Call& call, Members members, std::span<const Index> numbers) {
  std::vector<Array> inputs = members[numbers[0]];
  for (std::size_t which = 0; numbers.size() > 1 && which < inputs.size(); ++which) {
    std::vector<Array> alike;
    alike.reserve(numbers.size());
    for (const Index number : numbers) alike.push_back(members[number][which]);
    inputs[which] = gathered(call, alike);
  }
  return inputs;
}

/// One copy for each run of a group's members that are evenly spaced in the list.
void add_scatter(const Array& statuses, std::span<const Index> numbers, const Array& in_order,
                 std::vector<kernels::StridedCopy>& copies) {
  for (Index begin = 0, end = 0; begin < std::ssize(numbers); begin = end) {
    const Index step = begin + 1 < std::ssize(numbers) ? numbers[begin + 1] - numbers[begin] : 1;
    end = begin + 1;
    while (end < std::ssize(numbers) && numbers[end] - numbers[end - 1] == step) ++end;
    copies.push_back({statuses.member(begin).data,
                      in_order.member(numbers[begin]).data,
                      sizeof(Status),
                      {{end - begin, 1, step}}});
  }
}

}  // namespace

void require_one_length(std::string_view routine, std::size_t of_a, std::size_t of_b) {
  if (of_a == of_b) return;
  throw InvalidArgument(std::string(routine) + " needs lists of one length, but a has " +
                        std::to_string(of_a) + " members and b has " + std::to_string(of_b));
}

ListResults solve_list(const Routine& routine, Members members, const Execution& execution,
                       Statuses* statuses, const Provider& provider) {
  if (members.empty()) {
    if (statuses != nullptr) statuses->clear();
    return {};
  }
  if (execution.ranks) return divide_list(routine, members, execution, statuses, provider);
  const std::unique_ptr<Solver> solver = solver_for(routine, members[0].size(), members[0][0].type);
  ListResults answer{group_by_shape(*solver, members), {}};
  const Call call(members[0][0].device, execution, completion_for(routine, {}, statuses));
  const OnFailure failures = on_failure(routine, call, statuses);

  Outputs outputs(solver->name, call, {}, provider);
  std::vector<batch::Group> groups;
  for (const auto& [numbers, results] : answer.groups) {
    const std::array shape{std::ssize(numbers)};
    batch::Group& group = groups.emplace_back(batch::Group{.inputs = gather(call, members, numbers),
                                                           .count = shape[0],
                                                           .problem = solver->describe(members[numbers[0]])});
    group.results = add_results(outputs, group.problem, call.data(), shape);
    group.statuses = new_workspace(call, layout_of_statuses(call.data(), shape));
  }
  const std::vector<Statuses> found = solve_groups(*solver, groups, call, failures);

  const std::array length{std::ssize(members)};
  Statuses in_order(members.size());
  for (std::size_t g = 0; g < groups.size(); ++g) {
    for (std::size_t k = 0; k < found[g].size(); ++k) in_order[answer.groups[g].numbers[k]] = found[g][k];
  }
  if (failures == OnFailure::raise) raise_first(*solver, in_order, length);
  if (statuses != nullptr) statuses->swap(in_order);
  if (routine.with_statuses) {
    const Array all = outputs.add(groups[0].results.size(), layout_of_statuses(call.data(), length), 1);
    std::vector<kernels::StridedCopy> copies;
    for (std::size_t g = 0; g < groups.size(); ++g)
      add_scatter(groups[g].statuses, answer.groups[g].numbers, all, copies);
    copy_now(call, copies);
  }

  const std::vector<Array> delivered = outputs.deliver();
  const auto each = std::ssize(groups[0].results);
  for (auto next = delivered.begin(); ListResults::Group & group : answer.groups) {
    group.results.assign(next, next + each);
    next += each;
  }
  if (routine.with_statuses) answer.statuses = delivered.back();
  return answer;
}

}  // namespace eigentile::detail
