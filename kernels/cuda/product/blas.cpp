#include <eigentile/blas.hpp>
#include <eigentile/detail/lockstep.hpp>

#include "kernels/cuda/householder/tall_product.hpp"
#include "kernels/cuda/product/cublas.hpp"
#include "kernels/product/blas_checks.hpp"

namespace eigentile::blas {
namespace {

using namespace kernels;

template <class T>
cublasOperation_t flag(Op op) {
  if (op == Op::none) return CUBLAS_OP_N;
  return is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T;
}
cublasSideMode_t flag(Side side) { return side == Side::left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT; }
cublasFillMode_t flag(Triangle triangle) {
  return triangle == Triangle::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}
cublasDiagType_t flag(Diagonal diagonal) {
  return diagonal == Diagonal::unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
}

template <class T>
Index leading(Tile<T> a) {
  return std::max(a.ld, a.rows);
}

}  // namespace

template <Scalar T>
void gemm(const CudaContext& context, Op op_a, Op op_b, std::type_identity_t<T> alpha, ConstTile<T> a,
          ConstTile<T> b, std::type_identity_t<T> beta, Tile<T> c) {
  check_gemm(op_a, op_b, a, b, c);
  if (c.empty()) return;
  if (op_a == Op::adjoint && op_b == Op::none && alpha == T{1} && beta == T{} &&
      is_tall_product(a.rows, c.rows, c.cols, context.limits())) {
    return multiply_tall(context, a, b, c);
  }
  if (const detail::Lockstep* const lockstep = context.lockstep()) {
    const auto stride = [&](const T* data) {
      return lockstep->stride_at(data) / static_cast<Index>(sizeof(T));
    };
    return check(for_type<T>(cublasSgemmStridedBatched_64, cublasDgemmStridedBatched_64,
                             cublasCgemmStridedBatched_64, cublasZgemmStridedBatched_64)(
        context.cublas(), flag<T>(op_a), flag<T>(op_b), c.rows, c.cols, cols_of(op_a, a), Constant<T>{alpha},
        pointer(a.data), leading(a), stride(a.data), pointer(b.data), leading(b), stride(b.data),
        Constant<T>{beta}, pointer(c.data), c.ld, stride(c.data), lockstep->members()));
  }
  check(for_type<T>(cublasSgemm_64, cublasDgemm_64, cublasCgemm_64, cublasZgemm_64)(
      context.cublas(), flag<T>(op_a), flag<T>(op_b), c.rows, c.cols, cols_of(op_a, a), Constant<T>{alpha},
      pointer(a.data), leading(a), pointer(b.data), leading(b), Constant<T>{beta}, pointer(c.data), c.ld));
}

template <Scalar T>
void herk(const CudaContext& context, Triangle triangle, Op op, Real<T> alpha, ConstTile<T> a, Real<T> beta,
          Tile<T> c) {
  check_herk(op, a, c);
  if (c.empty()) return;
  check(for_type<T>(cublasSsyrk_64, cublasDsyrk_64, cublasCherk_64, cublasZherk_64)(
      context.cublas(), flag(triangle), flag<T>(op), c.rows, cols_of(op, a), &alpha, pointer(a.data),
      leading(a), &beta, pointer(c.data), c.ld));
}

template <Scalar T>
void trsm(const CudaContext& context, Side side, Triangle triangle, Op op, Diagonal diagonal, ConstTile<T> a,
          Tile<T> b) {
  check_trsm(side, a, b);
  if (b.empty()) return;
  check(for_type<T>(cublasStrsm_64, cublasDtrsm_64, cublasCtrsm_64, cublasZtrsm_64)(
      context.cublas(), flag(side), flag(triangle), flag<T>(op), flag(diagonal), b.rows, b.cols,
      Constant<T>{1}, pointer(a.data), a.ld, pointer(b.data), b.ld));
}

#define INSTANTIATE(T)                                                                              \
  template void gemm<T>(const CudaContext&, Op, Op, T, ConstTile<T>, ConstTile<T>, T, Tile<T>);     \
  template void herk<T>(const CudaContext&, Triangle, Op, Real<T>, ConstTile<T>, Real<T>, Tile<T>); \
  template void trsm<T>(const CudaContext&, Side, Triangle, Op, Diagonal, ConstTile<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::blas
