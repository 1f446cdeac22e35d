#pragma once

#include <eigentile/view.hpp>

#include "kernels/spectrum/merge_tree.hpp"

namespace eigentile::kernels {

/// One entry of `combine_halves`, for nodes too narrow for GEMM. Row i counts from the node's first.
template <class R>
struct CombineEntry {
  Level level;
  Index first_position;
  Tile<const R> vectors;
  View<const R> coefficients;
  Tile<R> merged;

  __device__ void operator()(Index i, Index column) const {
    const Node node = level.node_at(first_position + column);
    const Index row = node.begin + i;
    if (row >= node.end) return;
    const Range half = row < node.middle ? Range{node.begin, node.middle} : Range{node.middle, node.end};
    R sum = 0;
#pragma unroll 8
    for (Index k = half.begin; k < half.end; ++k)
      sum += vectors(row, k) * coefficients(k - node.begin, column);
    merged(row, column) = sum;
  }
};

}  // namespace eigentile::kernels
