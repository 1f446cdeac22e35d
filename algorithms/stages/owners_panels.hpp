#pragma once

#include "algorithms/graph/builder.hpp"

namespace eigentile::algorithms {

/// A narrow array on each GPU or rank that owns columns. The task that writes one runs on its owner, so the
/// chain of panels stays with their columns. They are reused, and so are the others' copies of them.
template <class T>
class OwnersPanels {
 public:
  /// With several `lanes`, an owner's slabs take turns at so many arrays.
  OwnersPanels(const GraphBuilder& graph, Extents each, Index tile_rows = 0, Index lanes = 1)
      : slab_(graph.plan().slab),
        width_(each.cols),
        count_(graph.plan().by_columns ? lanes * graph.plan().owners : 1),
        all_(graph.workspace<T>(each.rows, count_ * width_, {tile_rows, width_},
                                Distribution{.cols = width_})) {}

  Index count() const { return count_; }

  Region<T> of_column(Index column) const {
    const Index first = column / slab_ % count_ * width_;
    return all_.col_block({first, first + width_});
  }

 private:
  Index slab_;
  Index width_;
  Index count_;
  Region<T> all_;
};

}  // namespace eigentile::algorithms
