#include "algorithms/batch/chunk.hpp"

#include "algorithms/graph/checks.hpp"

namespace eigentile::algorithms::batch {
namespace {

using codelets::batch::Layout;
using kernels::batch::Numbering;

/// The kernels of chunks count a member's entries in 32 bits. The planner gives them none that is near this.
void require_small(Index rows, Index cols) {
  if (static_cast<double>(rows) * static_cast<double>(cols) <= 0x1p30) return;
  throw InvalidArgument("a member of " + shape_text(rows, cols) + " is too large for a chunk of a batch");
}

/// The members behind the axes that a Numbering can hold.
Index inner_count(const Operand& operand) {
  Index count = 1;
  const Index held = std::min<Index>(std::ssize(operand.axes), Numbering::max_axes);
  for (Index k = 0; k < held; ++k) count *= operand.axes.rbegin()[k].extent;
  return count;
}

/// The offsets that the members' entries lie between.
Range span_of(const Layout& layout) {
  const Numbering& numbering = layout.numbering;
  Index least = std::min(numbering.offset_of(0), numbering.offset_of(numbering.count - 1));
  Index most = std::max(numbering.offset_of(0), numbering.offset_of(numbering.count - 1));
  for (Index k = 1; numbering.axes[1].extent > 1 && k < numbering.count; ++k) {
    least = std::min(least, numbering.offset_of(k));
    most = std::max(most, numbering.offset_of(k));
  }
  for (const Index reach : {(layout.rows - 1) * layout.row_stride, (layout.cols - 1) * layout.col_stride}) {
    (reach < 0 ? least : most) += reach;
  }
  return {least, most + 1};
}

void add_input(Chunk& chunk, const Operand& operand, Range members, bool may_travel,
               const detail::Buffer& owner = {}) {
  const Index begin = members.begin % inner_count(operand);
  Layout layout{operand.rows,           operand.cols,       operand.row_stride,
                operand.col_stride,     operand.conjugated, 0,
                {begin, members.size()}};
  std::copy_n(operand.axes.rbegin(), std::min<Index>(std::ssize(operand.axes), Numbering::max_axes),
              layout.numbering.axes.begin());
  const Range span = span_of(layout);
  if (may_travel && span.size() > 2 * members.size() * operand.rows * operand.cols) {
    const Field packed =
        Field{operand.rows, operand.cols, operand.element_size}.allocated(members.size(), {});
    for (Index k = 0; k < members.size(); ++k)
      kernels::copy_strided(packing_of(operand.member(members.begin + k), packed.from(k)));
    return add_input(chunk, packed_like(operand, packed, members.size()), {0, members.size()}, false,
                     packed.elements);
  }
  layout.offset = -span.begin;
  // Only ever read.
  const detail::Buffer spanned(owner,
                               const_cast<void*>(operand.member(members.begin - begin).at(span.begin)));
  chunk.inputs.push_back(
      detail::wrap_storage({span.size(), 1, operand.element_size, {}, operand.device}, spanned, span.size()));
  chunk.layouts.push_back(layout);
}

}  // namespace

Index longest_chunk(const Operands& operands, Index begin) {
  Index longest = whole;
  for (const Operand& operand : operands) {
    longest = std::min(longest, inner_count(operand) - begin % inner_count(operand));
  }
  return longest;
}

Chunk make_chunk(const Operands& operands, const Fields& results, Range members, bool may_travel) {
  for (const Operand& operand : operands) require_small(operand.rows, operand.cols);
  for (const Field& field : results) require_small(field.rows, field.cols);
  Chunk chunk;
  for (const Operand& operand : operands) add_input(chunk, operand, members, may_travel);
  for (const Field& field : results) {
    const detail::Layout layout{
        field.rows, field.cols * members.size(), field.element_size, {}, field.device};
    chunk.results.push_back(detail::wrap_storage(layout, field.from(members.begin).elements, field.rows));
  }
  return chunk;
}

}  // namespace eigentile::algorithms::batch
