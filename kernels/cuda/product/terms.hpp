#pragma once

#include <eigentile/tile.hpp>

namespace eigentile::kernels {

/// Matrices of one shape side by side, which stand for their sum.
template <class T>
struct Terms {
  Tile<T> first;
  Index count = 0;

  constexpr Tile<T> operator[](Index k) const {
    return first.block(0, k * first.cols, first.rows, first.cols);
  }
};

}  // namespace eigentile::kernels
