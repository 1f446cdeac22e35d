#include "algorithms/calls/arrays.hpp"

#include "algorithms/graph/checks.hpp"
#include "codelets/elementwise/copy_strided.hpp"

namespace eigentile::algorithms {
namespace {

/// The addresses that the elements lie between.
Range span_of(const Array& array) {
  const auto size = static_cast<Index>(bytes_of(array.type));
  const auto start = reinterpret_cast<std::intptr_t>(array.data);
  Range span{start, start + size};
  const auto extend = [&](Axis axis) {
    (axis.stride < 0 ? span.begin : span.end) += (axis.extent - 1) * axis.stride * size;
  };
  extend({array.rows, array.row_stride});
  extend({array.cols, array.col_stride});
  std::ranges::for_each(array.axes, extend);
  return span;
}

bool has_elements(const Array& array) {
  return array.data != nullptr && !array.empty() && member_count(array) > 0;
}

/// As a matrix with a column for each member, unless there is only one.
Extents extents_to_allocate(const Array& layout) {
  if (layout.axes.empty()) return {layout.rows, layout.cols};
  return {layout.rows * layout.cols, member_count(layout)};
}

Array with_memory(Array layout, detail::Buffer elements) {
  layout.data = elements.get();
  layout.owner = std::move(elements);
  return layout;
}

}  // namespace

Array packed(detail::Type type, Index rows, Index cols, Device device, std::span<const Index> shape) {
  Array array{nullptr, type, rows, cols, 1, rows, device, false, std::vector<Axis>(shape.size())};
  Index stride = detail::checked_product({{rows, cols}});
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    array.axes[axis] = {shape[axis], stride};
    // An array that overflows here has no elements, or is refused when it is allocated.
    if (__builtin_mul_overflow(stride, shape[axis], &stride)) stride = 0;
  }
  return array;
}

Array transposed(Array array) {
  std::swap(array.rows, array.cols);
  std::swap(array.row_stride, array.col_stride);
  return array;
}

Array folded(Array array) {
  for (const Axis& axis : std::exchange(array.axes, {})) {
    if (axis.extent == 1) continue;
    if (!array.axes.empty() && array.axes.back().stride == axis.extent * axis.stride) {
      array.axes.back() = {array.axes.back().extent * axis.extent, axis.stride};
    } else {
      array.axes.push_back(axis);
    }
  }
  return array;
}

Index member_count(const Array& array) {
  return array.axes.empty() ? 1 : detail::checked_product(array.shape());
}

std::size_t member_bytes(const Array& array) {
  return static_cast<std::size_t>(array.rows * array.cols) * bytes_of(array.type);
}

bool is_column_major(const Array& array) {
  return (array.row_stride == 1 || array.rows <= 1) && (array.col_stride >= array.rows || array.cols <= 1);
}

bool is_packed(const Array& array) {
  if (!has_elements(array)) return true;
  Index stride = 1;
  const auto continues = [&](Axis axis) {
    return std::exchange(stride, stride * axis.extent) == axis.stride || axis.extent == 1;
  };
  return continues({array.rows, array.row_stride}) && continues({array.cols, array.col_stride}) &&
         std::all_of(array.axes.rbegin(), array.axes.rend(), continues);
}

bool may_overlap(const Array& a, const Array& b) {
  if (!has_elements(a) || !has_elements(b)) return false;
  const Range of_a = span_of(a);
  const Range of_b = span_of(b);
  return of_a.begin < of_b.end && of_b.begin < of_a.end;
}

Array new_result(const Call& call, Array layout) {
  const auto [rows, cols] = extents_to_allocate(layout);
  detail::Buffer elements = call.allocate_result(rows, cols, bytes_of(layout.type));
  return with_memory(std::move(layout), std::move(elements));
}

Array new_workspace(const Call& call, Array layout) {
  const auto [rows, cols] = extents_to_allocate(layout);
  detail::Buffer elements = call.allocate_workspace(rows, cols, bytes_of(layout.type));
  return with_memory(std::move(layout), std::move(elements));
}

kernels::StridedCopy copy_between(const Array& source, const Array& target) {
  kernels::StridedCopy copy{source.data,
                            target.data,
                            bytes_of(target.type),
                            {{target.rows, source.row_stride, target.row_stride},
                             {target.cols, source.col_stride, target.col_stride}}};
  for (std::size_t axis = target.axes.size(); axis-- > 0;)
    copy.axes.push_back({target.axes[axis].extent, source.axes[axis].stride, target.axes[axis].stride});
  return copy;
}

void copy_now(const Call& call, const std::vector<kernels::StridedCopy>& copies) {
  if (!call.data().is_gpu()) {
    for (const kernels::StridedCopy& copy : copies) kernels::copy_strided(copy);
  } else if (!copies.empty()) {
    GraphBuilder graph("copy", call, runtime::Workload{.cost = codelets::CopyStrided::cost(copies)});
    graph.submit<codelets::CopyStrided>(copies);
    graph.wait(false);
  }
}

Array gathered(const Call& call, std::span<const Array> members) {
  const Array& first = members[0];
  Array batch =
      new_workspace(call, packed(first.type, first.rows, first.cols, first.device, {{std::ssize(members)}}));
  batch.conjugated = first.conjugated;
  std::vector<kernels::StridedCopy> copies;
  for (Index k = 0; !batch.empty() && k < std::ssize(members); ++k)
    copies.push_back(copy_between(members[k], batch.member(k)));
  copy_now(call, copies);
  return batch;
}

}  // namespace eigentile::algorithms
