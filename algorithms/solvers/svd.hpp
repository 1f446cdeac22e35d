#pragma once

#include "algorithms/graph/source.hpp"

namespace eigentile::algorithms {

/// a = u diag(s) vh, with thin or square factors by their shapes, or the largest triplets if `s` is shorter.
/// With both factors empty, only `s` is computed.
template <class T>
void svd(GraphBuilder& graph, const Source<T>& a, const Region<T>& u, const Region<Real<T>>& s,
         const Region<T>& vh);

/// For an m x n matrix.
template <class T>
Shape svd_shape(Index m, Index n, Index vector_entries) {
  Shape shape = shape_of<T>(Factorization::svd, std::max(m, n), std::min(m, n), vector_entries);
  shape.transposed = m < n;
  // For the sign convention.
  shape.whole_columns = vector_entries > 0;
  return shape;
}

}  // namespace eigentile::algorithms
