// Matrices whose columns begin on a cache line, and are zero from their last row to the end of its line.
// Loops over them need no scalar code at either end.
#pragma once

#include <algorithm>
#include <eigentile/context.hpp>

#include "kernels/arithmetic.hpp"

namespace eigentile::kernels {

template <class T>
struct Padded : Tile<T> {
  static constexpr Index line = 64 / sizeof(T);

  Padded() = default;
  /// Only the padding is initialised. An odd number of lines spreads a row over all of a cache's sets.
  Padded(const CpuContext& context, Index rows, Index cols) {
    const Index ld = (ceil_div(rows, line) | 1) * line;
    *static_cast<Tile<T>*>(this) = {context.scratch<T>(ld, cols).data, rows, cols, ld};
    for (Index j = 0; j < cols && rows % line != 0; ++j)
      std::fill_n(column(j) + rows / line * line, line, T{});
  }
  static Padded zeros(const CpuContext& context, Index rows, Index cols) {
    const Padded matrix(context, rows, cols);
    std::fill_n(matrix.data, matrix.ld * cols, T{});
    return matrix;
  }
  static Padded copy_of(const CpuContext& context, Tile<const T> source) {
    const Padded matrix(context, source.rows, source.cols);
    for (Index j = 0; j < source.cols; ++j) std::copy_n(&source(0, j), source.rows, matrix.column(j));
    return matrix;
  }

  T* column(Index j) const { return this->data + j * this->ld; }
  Padded columns(Range range) const {
    Padded part = *this;
    part.data = column(range.begin);
    part.cols = range.size();
    return part;
  }
  void copy_to(Tile<T> target) const {
    for (Index j = 0; j < target.cols; ++j) std::copy_n(column(j), target.rows, &target(0, j));
  }
};

}  // namespace eigentile::kernels
