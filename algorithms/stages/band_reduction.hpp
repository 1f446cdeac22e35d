// Two-stage reductions: to a band by blocks of reflectors, then to two diagonals by chasing bulges.
#pragma once

#include "algorithms/stages/reflectors.hpp"

namespace eigentile::algorithms {

/// a = left * (the diagonals' matrix) * right^H. For a Hermitian matrix `right` is left empty.
template <class T>
struct Reduction {
  /// As kernels::Problem describes.
  Region<double> diagonals{};
  Reflectors<T> left;
  Reflectors<T> right{};
};

/// Reads what `load` writes of a Hermitian matrix. The reflectors overwrite `a`.
template <class T>
Reduction<T> reduce_to_tridiagonal(GraphBuilder& graph, const Region<T>& a);

/// For a matrix that is at least as tall as it is wide. The left reflectors overwrite it.
template <class T>
Reduction<T> reduce_to_bidiagonal(GraphBuilder& graph, const Region<T>& a);

}  // namespace eigentile::algorithms
