#pragma once

#include <optional>

#include "codelets/orientation.hpp"
#include "kernels/batch/members.hpp"

namespace eigentile::codelets::batch {

using kernels::batch::Members;
using kernels::batch::Packed;

/// How a chunk's members follow from the tile that stores them: one column that spans them all.
struct Layout {
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;
  Index col_stride = 0;
  bool conjugated = false;
  /// The position in the column of the numbering's offset zero. It may lie outside.
  Index offset = 0;
  kernels::batch::Numbering numbering{};
  /// Instead, the tile is the one member.
  std::optional<Orientation> whole_tile{};

  Layout adjoint(bool take = true) const {
    if (!take) return *this;
    Layout other{cols, rows, col_stride, row_stride, !conjugated, offset, numbering};
    if (whole_tile) other.whole_tile = {!whole_tile->transposed, !whole_tile->conjugated};
    return other;
  }

  template <class T>
  Members<T> of(Tile<const T> stored) const {
    if (whole_tile) return {whole_tile->of(stored)};
    const T* first = stored.data + (offset + numbering.offset_of(0));
    return {{first, rows, cols, row_stride, col_stride, {}, conjugated}, numbering};
  }

  /// A result has its members side by side, and no gaps between its columns.
  template <class T>
  Packed<T> result(Tile<T> members) const {
    return {members.data, members.rows, members.cols / numbering.count};
  }
};

}  // namespace eigentile::codelets::batch
