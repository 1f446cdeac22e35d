#include <eigentile/blas.hpp>

#include "kernels/cuda/cusolver.hpp"
#include "kernels/cuda/fault.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/product/blas_checks.hpp"

namespace eigentile::blas {
namespace {

using namespace kernels;

__global__ void report_breakdown(const int* info, Fault* fault) {
  if (*info != 0) report(fault, Fault::not_positive_definite);
}

}  // namespace

template <Scalar T>
void potrf(const CudaContext& context, Triangle triangle, Tile<T> a) {
  require_shapes(a.rows == a.cols && a.ld <= std::numeric_limits<int>::max(), "potrf");
  if (a.empty()) return;
  using Element = decltype(for_type<T>(0.0F, 0.0, cuComplex{}, cuDoubleComplex{}));
  const auto query = for_type<T>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize,
                                 cusolverDnCpotrf_bufferSize, cusolverDnZpotrf_bufferSize);
  const auto factor = for_type<T>(cusolverDnSpotrf, cusolverDnDpotrf, cusolverDnCpotrf, cusolverDnZpotrf);
  const cublasFillMode_t fill = triangle == Triangle::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  const int n = static_cast<int>(a.rows);
  const int ld = static_cast<int>(a.ld);
  auto* data = reinterpret_cast<Element*>(a.data);

  int work_size = 0;
  check(query(context.cusolver(), fill, n, data, ld, &work_size));
  int* info = context.scratch<int>(1).data;
  check(factor(context.cusolver(), fill, n, data, ld, context.scratch<Element>(work_size).data, work_size,
               info));
  launch(context, report_breakdown, {.threads = 1}, info, context.fault());
}

#define INSTANTIATE(T) template void potrf<T>(const CudaContext&, Triangle, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::blas
