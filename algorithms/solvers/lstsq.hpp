#pragma once

#include "algorithms/graph/source.hpp"

namespace eigentile::algorithms {

template <class T>
struct Fit {
  Region<T> x;
  /// May be empty, as may the singular values.
  Region<Real<T>> residuals;
  Region<Index> rank;
  Region<Real<T>> singular_values;
};

/// `rcond` is the caller's, or `kernels::no_rcond`.
template <class T>
void lstsq(GraphBuilder& graph, const Source<T>& a, const Source<T>& b, double rcond, const Fit<T>& fit);

}  // namespace eigentile::algorithms
