// The values and vectors of a tridiagonal or bidiagonal matrix. kernels/spectrum/merge_tree.hpp describes the
// tree.
#pragma once

#include "algorithms/graph/builder.hpp"
#include "kernels/spectrum/problem.hpp"

namespace eigentile::algorithms {

/// Column `order[j]` of the vectors belongs to `values[j]`. If `order` is empty, column j does.
template <class R>
struct Spectrum {
  Region<double> values;
  Region<Index> order;
  Region<R> right;
  /// Empty for a tridiagonal matrix.
  Region<R> left;
};

/// `lent`, unless it is empty, is a matrix of the vectors' size that serves as workspace until the last
/// merge.
template <class R>
Spectrum<R> divide_and_conquer(GraphBuilder& graph, kernels::Problem problem, const Region<double>& diagonals,
                               const Region<R>& lent = {});

/// The values at these positions in sorted order, as accurate as R needs them.
template <class R>
Region<double> find_values(GraphBuilder& graph, kernels::Problem problem, const Region<double>& diagonals,
                           Range positions);

/// Copies the vectors of the values from position `first` on to z, with zeros below them.
template <class T>
void gather_vectors(GraphBuilder& graph, const Region<Real<T>>& vectors, const Region<Index>& order,
                    Index first, const Region<T>& z);

}  // namespace eigentile::algorithms
