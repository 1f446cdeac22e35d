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
Index inner_count(const Array& input) {
  Index count = 1;
  const Index held = std::min<Index>(std::ssize(input.axes), Numbering::max_axes);
  for (Index k = 0; k < held; ++k) count *= input.axes.rbegin()[k].extent;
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

void add_input(Chunk& chunk, const Array& input, Range members, bool may_travel) {
  const Index begin = members.begin % inner_count(input);
  Layout layout{input.rows,       input.cols, input.row_stride,       input.col_stride,
                input.conjugated, 0,          {begin, members.size()}};
  std::copy_n(input.axes.rbegin(), std::min<Index>(std::ssize(input.axes), Numbering::max_axes),
              layout.numbering.axes.begin());
  const Range span = span_of(layout);
  if (may_travel && span.size() > 2 * members.size() * input.rows * input.cols) {
    Array copy = packed(input.type, input.rows, input.cols, {}, {{members.size()}});
    copy.owner = detail::allocate({}, input.rows * input.cols, members.size(), bytes_of(input.type));
    copy.data = copy.owner.get();
    copy.conjugated = input.conjugated;
    for (Index k = 0; k < members.size(); ++k)
      kernels::copy_strided(copy_between(input.member(members.begin + k), copy.member(k)));
    return add_input(chunk, copy, {0, members.size()}, false);
  }
  layout.offset = -span.begin;
  const std::size_t size = bytes_of(input.type);
  const detail::Buffer spanned(input.owner,
                               static_cast<std::byte*>(input.member(members.begin - begin).data) +
                                   span.begin * static_cast<Index>(size));
  chunk.inputs.push_back(
      detail::wrap_storage({span.size(), 1, size, {}, input.device}, spanned, span.size()));
  chunk.layouts.push_back(layout);
}

/// The members side by side.
detail::Block part_of(const Array& result, Range members) {
  require_small(result.rows, result.cols);
  const detail::Layout layout{
      result.rows, result.cols * members.size(), bytes_of(result.type), {}, result.device};
  return detail::wrap_storage(layout, {result.owner, result.member(members.begin).data}, result.rows);
}

}  // namespace

Index longest_chunk(std::span<const Array> inputs, Index begin) {
  Index longest = whole;
  for (const Array& input : inputs)
    longest = std::min(longest, inner_count(input) - begin % inner_count(input));
  return longest;
}

Chunk make_chunk(std::span<const Array> inputs, std::span<const Array> results, const Array& statuses,
                 Range members, bool may_travel) {
  for (const Array& input : inputs) require_small(input.rows, input.cols);
  Chunk chunk;
  for (const Array& input : inputs) add_input(chunk, input, members, may_travel);
  for (const Array& result : results) chunk.results.push_back(part_of(result, members));
  chunk.statuses = part_of(statuses, members);
  return chunk;
}

}  // namespace eigentile::algorithms::batch
