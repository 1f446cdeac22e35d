#pragma once

#include "algorithms/graph/source.hpp"

namespace eigentile::algorithms {

/// Reads the lower triangle, and finds the eigenvalues at the positions `subset` in ascending order.
/// `vectors` has a column for each, or none.
template <class T>
void eigh(GraphBuilder& graph, const Source<T>& a, Range subset, const Region<Real<T>>& values,
          const Region<T>& vectors);

}  // namespace eigentile::algorithms
