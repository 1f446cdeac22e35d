// GEMM for the solvers' own steps. It is as accurate as plain arithmetic, but need not have its bits: a GPU
// makes single precision from narrower products on its tensor cores, and a CPU has a kernel for panels.
#pragma once

#include <eigentile/blas.hpp>

namespace eigentile::kernels {

/// What is known of both operands of a product.
enum class Entries {
  /// Nothing, so each entry counts to its own relative accuracy.
  any,
  /// They come from unitary matrices or their reflectors: all are under 16, and an error far below epsilon
  /// is harmless even in a tiny one.
  near_unit,
};

/// c = alpha op(a) op(b) + beta c. On a GPU, b is copied and a is read in place, so a should be the larger.
template <class T>
void fast_gemm(const CpuContext&, Entries, Op op_a, Op op_b, Real<T> alpha, ConstTile<T> a, ConstTile<T> b,
               Real<T> beta, Tile<T> c);
template <class T>
void fast_gemm(const CudaContext&, Entries, Op op_a, Op op_b, Real<T> alpha, ConstTile<T> a, ConstTile<T> b,
               Real<T> beta, Tile<T> c);

}  // namespace eigentile::kernels
