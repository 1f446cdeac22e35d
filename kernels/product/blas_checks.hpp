// BLAS libraries answer a wrong shape by printing, or by reading out of bounds. These throw instead.
#pragma once

#include <eigentile/error.hpp>
#include <eigentile/tile.hpp>
#include <string>

namespace eigentile::kernels {

template <class T>
constexpr Index rows_of(Op op, Tile<T> a) {
  return op == Op::none ? a.rows : a.cols;
}

template <class T>
constexpr Index cols_of(Op op, Tile<T> a) {
  return op == Op::none ? a.cols : a.rows;
}

inline void require_shapes(bool match, const char* routine) {
  if (!match) throw InvalidArgument(std::string(routine) + ": the shapes of the tiles do not match");
}

template <class T>
void check_gemm(Op op_a, Op op_b, ConstTile<T> a, ConstTile<T> b, Tile<T> c) {
  require_shapes(
      rows_of(op_a, a) == c.rows && cols_of(op_a, a) == rows_of(op_b, b) && cols_of(op_b, b) == c.cols,
      "gemm");
}

template <class T>
void check_herk(Op op, ConstTile<T> a, Tile<T> c) {
  require_shapes(c.rows == c.cols && rows_of(op, a) == c.rows, "herk");
}

template <class T>
void check_trsm(Side side, ConstTile<T> a, Tile<T> b) {
  require_shapes(a.rows == a.cols && a.rows == (side == Side::left ? b.rows : b.cols), "trsm");
}

}  // namespace eigentile::kernels
