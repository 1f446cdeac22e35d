// Layouts of the arrays that calls read and write, and copies between them.
#pragma once

#include "algorithms/graph/builder.hpp"
#include "kernels/elementwise/strided_copy.hpp"

namespace eigentile::algorithms {

/// Column-major members, one after another in C's order, with no address yet.
Array packed(detail::Type type, Index rows, Index cols, Device device, std::span<const Index> shape = {});
Array transposed(Array array);
/// The same members behind as few axes as can be.
Array folded(Array array);
constexpr bool is_double(detail::Type type) {
  return type == detail::Type::float64 || type == detail::Type::complex128;
}
Index member_count(const Array& array);
std::size_t member_bytes(const Array& array);

/// Whether its columns are contiguous and do not overlap.
bool is_column_major(const Array& array);
/// Whether it has the strides that `packed` gives, wherever they matter.
bool is_packed(const Array& array);
/// Whether the bytes between their first and last elements meet.
bool may_overlap(const Array& a, const Array& b);

// Both give memory to a layout that is packed, or the transpose of one.
Array new_result(const Call& call, Array layout);
/// It must be dropped before the call returns.
Array new_workspace(const Call& call, Array layout);

/// Of as many rows and columns as the target has, without conjugating them. The two have the same axes.
kernels::StridedCopy copy_between(const Array& source, const Array& target);
/// On the data's device. They are complete when the call's results would be.
void copy_now(const Call& call, const std::vector<kernels::StridedCopy>& copies);
/// Matrices of one shape as a packed batch in workspace. They are all conjugated, or none is.
Array gathered(const Call& call, std::span<const Array> members);

}  // namespace eigentile::algorithms
