#include "kernels/cuda/product/cublas.hpp"
#include "kernels/product/strided_gemm.hpp"

namespace eigentile::kernels {
namespace {

/// cuBLAS spreads a batch over a dimension of the grid that ends here.
constexpr Index largest_batch = 65535;

cublasOperation_t flag(BlasOp op) {
  return op == BlasOp::none ? CUBLAS_OP_N : (op == BlasOp::transpose ? CUBLAS_OP_T : CUBLAS_OP_C);
}

}  // namespace

template <class T>
void gemm(const CudaContext& context, const BlasProduct<T>& first, const MemberAxis& axis) {
  const auto& [a, b, depth, c, accumulate] = first;
  const Constant<T> alpha{1};
  const Constant<T> beta{accumulate ? T{1} : T{0}};
  if (axis.extent == 1) {
    return check(for_type<T>(cublasSgemm_64, cublasDgemm_64, cublasCgemm_64, cublasZgemm_64)(
        context.cublas(), flag(a.op), flag(b.op), c.rows, c.cols, depth, alpha, pointer(a.data), a.ld,
        pointer(b.data), b.ld, beta, pointer(c.data), c.ld));
  }
  const auto batched = for_type<T>(cublasSgemmStridedBatched_64, cublasDgemmStridedBatched_64,
                                   cublasCgemmStridedBatched_64, cublasZgemmStridedBatched_64);
  for (Index member = 0; member < axis.extent; member += largest_batch) {
    check(batched(context.cublas(), flag(a.op), flag(b.op), c.rows, c.cols, depth, alpha,
                  pointer(a.data + member * axis.a), a.ld, axis.a, pointer(b.data + member * axis.b), b.ld,
                  axis.b, beta, pointer(c.data + member * axis.c), c.ld, axis.c,
                  std::min(largest_batch, axis.extent - member)));
  }
}

#define INSTANTIATE(T) template void gemm<T>(const CudaContext&, const BlasProduct<T>&, const MemberAxis&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
