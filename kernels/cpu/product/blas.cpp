#include <eigentile/blas.hpp>

#include "kernels/arithmetic.hpp"
#include "kernels/blas_version.hpp"
#include "kernels/cpu/lapack.hpp"
#include "kernels/product/blas_checks.hpp"

std::string eigentile::kernels::blas_version() { return lapack::openblas_get_config(); }

namespace eigentile::blas {
namespace {

using namespace kernels;
using namespace kernels::lapack;

Flag flag(Op op) { return op == Op::none ? "N" : "C"; }
Flag flag(Side side) { return side == Side::left ? "L" : "R"; }
Flag flag(Triangle triangle) { return triangle == Triangle::lower ? "L" : "U"; }
Flag flag(Diagonal diagonal) { return diagonal == Diagonal::unit ? "U" : "N"; }

/// An empty tile has no leading dimension of its own, but BLAS still checks it.
template <class T>
Int leading(Tile<T> a) {
  return std::max(a.ld, a.rows);
}

}  // namespace

template <Scalar T>
void gemm(const CpuContext&, Op op_a, Op op_b, std::type_identity_t<T> alpha, ConstTile<T> a, ConstTile<T> b,
          std::type_identity_t<T> beta, Tile<T> c) {
  check_gemm(op_a, op_b, a, b, c);
  if (c.empty()) return;
  for_type<T>(sgemm_, dgemm_, cgemm_, zgemm_)(flag(op_a), flag(op_b), Int(c.rows), Int(c.cols),
                                              Int(cols_of(op_a, a)), &alpha, a.data, leading(a), b.data,
                                              leading(b), &beta, c.data, Int(c.ld));
}

template <Scalar T>
void herk(const CpuContext&, Triangle triangle, Op op, Real<T> alpha, ConstTile<T> a, Real<T> beta,
          Tile<T> c) {
  check_herk(op, a, c);
  if (c.empty()) return;
  for_type<T>(ssyrk_, dsyrk_, cherk_, zherk_)(flag(triangle), flag(op), Int(c.rows), Int(cols_of(op, a)),
                                              &alpha, a.data, leading(a), &beta, c.data, Int(c.ld));
}

template <Scalar T>
void trsm(const CpuContext&, Side side, Triangle triangle, Op op, Diagonal diagonal, ConstTile<T> a,
          Tile<T> b) {
  check_trsm(side, a, b);
  if (b.empty()) return;
  const T one = 1;
  for_type<T>(strsm_, dtrsm_, ctrsm_, ztrsm_)(flag(side), flag(triangle), flag(op), flag(diagonal),
                                              Int(b.rows), Int(b.cols), &one, a.data, Int(a.ld), b.data,
                                              Int(b.ld));
}

template <Scalar T>
void potrf(const CpuContext&, Triangle triangle, Tile<T> a) {
  require_shapes(a.rows == a.cols, "potrf");
  if (a.empty()) return;
  int info = 0;
  for_type<T>(spotrf_, dpotrf_, cpotrf_, zpotrf_)(flag(triangle), Int(a.rows), a.data, Int(a.ld), &info, 1);
  if (info != 0) throw NotPositiveDefinite("potrf: the matrix is not positive definite");
}

#define INSTANTIATE(T)                                                                             \
  template void gemm<T>(const CpuContext&, Op, Op, T, ConstTile<T>, ConstTile<T>, T, Tile<T>);     \
  template void herk<T>(const CpuContext&, Triangle, Op, Real<T>, ConstTile<T>, Real<T>, Tile<T>); \
  template void trsm<T>(const CpuContext&, Side, Triangle, Op, Diagonal, ConstTile<T>, Tile<T>);   \
  template void potrf<T>(const CpuContext&, Triangle, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::blas
