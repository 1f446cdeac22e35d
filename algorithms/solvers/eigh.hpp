#pragma once

#include "algorithms/solvers/description.hpp"

namespace eigentile::algorithms {

/// Reads the lower triangle, and finds the eigenvalues at the positions `subset` in ascending order.
/// `vectors` has a column for each, or none.
template <class T>
void eigh(GraphBuilder& graph, const Source<T>& a, Range subset, const Region<Real<T>>& values,
          const Region<T>& vectors);

inline Range subset_of(const Options& options, Index order) {
  return options.subset.value_or(Range{0, order});
}

/// Of the standard problem, with the solver's name and options.
template <class T>
Problem describe_eigh(const Solver& solver, const Array& a);

}  // namespace eigentile::algorithms
