// A Team is whatever works on one matrix in the routines that the back ends share: here a core, and in
// cuda/block_team.cuh a block of threads. All of a team makes each call, and is in step when it returns.
#pragma once

#include <eigentile/blas.hpp>

namespace eigentile::kernels {

struct CoreTeam {
  const CpuContext& context;

  static void once(const auto& action) { action(); }
  /// Over the team's threads.
  static double maximum(double mine) { return mine; }
  /// Each thread takes its entries in column-major order.
  static void for_each(Index rows, Index cols, const auto& action) {
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0; i < rows; ++i) action(i, j);
    }
  }
  /// c = op(a) b
  template <class T>
  void multiply(Op op, ConstTile<T> a, ConstTile<T> b, Tile<T> c) const {
    blas::gemm<T>(context, op, Op::none, 1, a, b, 0, c);
  }
  /// b = op(r)^-1 b, for an upper triangle with a real diagonal.
  template <class T>
  void substitute(Op op, ConstTile<T> r, Tile<T> b) const {
    blas::trsm<T>(context, Side::left, Triangle::upper, op, blas::Diagonal::stored, r, b);
  }
};

}  // namespace eigentile::kernels
