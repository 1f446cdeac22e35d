// Rectangles of a matrix, and the tiles that they touch.
#pragma once

#include <algorithm>
#include <eigentile/detail/task_body.hpp>

namespace eigentile::runtime {

inline bool is_empty(const detail::Access& access) {
  return access.block.rows == 0 || access.block.cols == 0;
}

struct Area {
  Range rows;
  Range cols;

  static Area of(const detail::Block& block) {
    return {{block.row, block.row + block.rows}, {block.col, block.col + block.cols}};
  }

  Index size() const { return rows.size() * cols.size(); }
  bool empty() const { return rows.size() <= 0 || cols.size() <= 0; }
  bool contains(const Area& other) const {
    return rows.begin <= other.rows.begin && other.rows.end <= rows.end && cols.begin <= other.cols.begin &&
           other.cols.end <= cols.end;
  }
  /// The common part.
  Area operator&(const Area& other) const {
    return {{std::max(rows.begin, other.rows.begin), std::min(rows.end, other.rows.end)},
            {std::max(cols.begin, other.cols.begin), std::min(cols.end, other.cols.end)}};
  }
  /// The smallest area that holds both.
  Area operator|(const Area& other) const {
    return {{std::min(rows.begin, other.rows.begin), std::max(rows.end, other.rows.end)},
            {std::min(cols.begin, other.cols.begin), std::max(cols.end, other.cols.end)}};
  }
};

/// The tiles that touch an area, numbered column by column.
class TileGrid {
 public:
  struct Tile {
    Index i;
    Index j;
    /// Its part inside the grid's area.
    Area area;
  };

  TileGrid(const Area& area, Tiling tiling)
      : area_(area),
        tiling_(tiling),
        down_(touched(area.rows, tiling.rows)),
        across_(touched(area.cols, tiling.cols)) {}

  const Area& area() const { return area_; }
  Tiling tiling() const { return tiling_; }
  std::size_t count() const { return static_cast<std::size_t>(down_.size() * across_.size()); }
  std::size_t number_of(const Tile& tile) const {
    return static_cast<std::size_t>(tile.i - down_.begin + (tile.j - across_.begin) * down_.size());
  }

  /// `part`, grown to whole tiles.
  Area rounded(const Area& part) const {
    const Range down = touched(part.rows, tiling_.rows);
    const Range across = touched(part.cols, tiling_.cols);
    return area_ & Area{{down.begin * tiling_.rows, down.end * tiling_.rows},
                        {across.begin * tiling_.cols, across.end * tiling_.cols}};
  }

  /// Calls `visit(tile)` for each tile that `part` touches inside the grid's area, in order.
  void for_each(const Area& part, const auto& visit) const {
    const Area inside = part & area_;
    if (inside.empty()) return;
    const auto [mb, nb] = tiling_;
    for (Index j = inside.cols.begin / nb; j * nb < inside.cols.end; ++j) {
      for (Index i = inside.rows.begin / mb; i * mb < inside.rows.end; ++i) {
        visit(Tile{i, j, area_ & Area{{i * mb, (i + 1) * mb}, {j * nb, (j + 1) * nb}}});
      }
    }
  }

 private:
  static Range touched(Range range, Index step) {
    return {range.begin / step, (range.end + step - 1) / step};
  }

  Area area_;
  Tiling tiling_;
  Range down_;
  Range across_;
};

}  // namespace eigentile::runtime
