// A Team is whatever works on one matrix in the routines that the back ends share: here a core, and in
// cuda/block_team.cuh a block of threads. All of a team makes each call, and is in step when it returns.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <eigentile/blas.hpp>

namespace eigentile::kernels {

/// The part of a team that shares one row or column. Each of its threads gets the sums.
struct CoreLanes {
  Index length;

  static bool leads() { return true; }
  void for_each(const auto& action) const {
    for (Index i = 0; i < length; ++i) action(i);
  }
  double sum(const auto& term) const {
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (Index i = 0; i < length; ++i) total += term(i);
    return total;
  }
  /// Of magnitudes. They are ordered as their bits are, and a maximum of integers vectorises.
  double maximum(const auto& term) const {
    std::int64_t largest = 0;
    for (Index i = 0; i < length; ++i) largest = std::max(largest, std::bit_cast<std::int64_t>(term(i)));
    return std::bit_cast<double>(largest);
  }
};

struct CoreTeam {
  using Lanes = CoreLanes;

  const CpuContext& context;

  static void once(const auto& action) { action(); }
  /// Over the team's threads.
  static double maximum(double mine) { return mine; }
  static void for_each(Index rows, Index cols, const auto& action) {
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0; i < rows; ++i) action(i, j);
    }
  }
  /// The same, with `action(i, j, of_column(j))`.
  static void for_each(Index rows, Index cols, const auto& of_column, const auto& action) {
    for (Index j = 0; j < cols; ++j) {
      const auto shared = of_column(j);
      for (Index i = 0; i < rows; ++i) action(i, j, shared);
    }
  }
  /// Calls `action(j, lanes)` for each of `count` rows or columns of this length.
  static void for_lines(Index count, Index length, const auto& action) {
    for (Index j = 0; j < count; ++j) action(j, Lanes{length});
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
