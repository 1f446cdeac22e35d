#include "algorithms/batch/lockstep.hpp"

#include "algorithms/calls/arrays.hpp"
#include "algorithms/calls/member.hpp"

namespace eigentile::algorithms::batch {
namespace {

/// Some members of an input, along one axis and in a layout that the tiled algorithms read in place. Any
/// other is copied, so that the strides decide neither which members run together nor the results' bits.
Array evenly_spaced(const Call& call, const Array& input, Range members) {
  std::vector<Array> each;
  for (Index k = members.begin; k < members.end; ++k) each.push_back(input.member(k));
  const Axis inner = input.axes.back();
  const bool is_dense = is_column_major(input) || is_column_major(transposed(input));
  if (!is_dense || members.begin % inner.extent + members.size() > inner.extent) return gathered(call, each);
  each[0].axes = {{members.size(), inner.stride}};
  return each[0];
}

void solve_together(const Solver& solver, const Group& group, const Call& call, Range members) {
  detail::Lockstep lockstep(members.size());
  // `stride` counts entries.
  const auto enrol = [&](const Array& first, Index stride) {
    const auto size = static_cast<Index>(bytes_of(first.type));
    const Index last = (first.rows - 1) * first.row_stride + (first.cols - 1) * first.col_stride;
    if (!first.empty()) lockstep.add(first.data, (last + 1) * size, stride * size);
    return first;
  };
  const Array input = evenly_spaced(call, group.inputs[0], members);
  const std::array inputs{enrol(input.member(0), input.axes[0].stride)};
  std::vector<Array> results;
  results.reserve(group.results.size());
  for (const Array& result : group.results)
    results.push_back(enrol(result.member(members.begin), result.rows * result.cols));
  auto* const statuses = static_cast<Status*>(enrol(group.statuses.member(members.begin), 1).data);
  StartedMember(solver, group.problem, call, inputs, results, statuses, std::move(lockstep)).wait();
}

}  // namespace

bool suits_lockstep(const Group& group) {
  const Array& input = group.inputs[0];
  return group.count > 1 && group.inputs.size() == 1 && group.problem.tiled &&
         group.problem.allows_lockstep && input.device.is_gpu() && !input.empty();
}

bool solve_in_lockstep(const Solver& solver, const Group& group, const Call& call, Index most) {
  for (Index begin = 0; begin < group.count;) {
    const Index left = group.count - begin;
    const Index size = kernels::ceil_div(left, kernels::ceil_div(left, most));
    try {
      solve_together(solver, group, call, {begin, begin + size});
      begin += size;
    } catch (const OutOfMemory&) {
      most = size / 2;
      if (most < 2) return false;
    }
  }
  return true;
}

}  // namespace eigentile::algorithms::batch
