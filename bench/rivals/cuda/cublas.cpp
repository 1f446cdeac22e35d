// The rival of matmul and of batched QR on the GPU, and the products that check results there.
#include <cublas_v2.h>

#include "bench/rivals/cuda/calls.hpp"
#include "bench/rivals/cuda/gpu.hpp"

namespace eigentile::bench::gpu {
namespace {

/// Never destroyed: at exit, CUDA may have shut down first.
cublasHandle_t handle() {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) check(cublasCreate(&handle), "cublasCreate");
  return handle;
}

cublasOperation_t operation(Op op) { return op == Op::none ? CUBLAS_OP_N : CUBLAS_OP_C; }

}  // namespace

template <Scalar T>
void gemm(T alpha, Op op_a, const Matrix<T>& a, Op op_b, const Matrix<T>& b, T beta, const Matrix<T>& c) {
  const auto routine = by_prefix<T>(cublasSgemm, cublasDgemm, cublasCgemm, cublasZgemm);
  const auto [m, n] = IntExtents(c);
  const int k = to_int(op_a == Op::none ? a.cols() : a.rows());
  // cuDoubleComplex is more strictly aligned than std::complex<double>.
  alignas(cuDoubleComplex) T aligned_alpha = alpha;
  alignas(cuDoubleComplex) T aligned_beta = beta;
  check(routine(handle(), operation(op_a), operation(op_b), m, n, k, native(&aligned_alpha), native(a.data()),
                to_int(a.rows()), native(b.data()), to_int(b.rows()), native(&aligned_beta), native(c.data()),
                m),
        "cuBLAS gemm");
  wait_for("cuBLAS gemm");
}

template <Scalar T>
TimedCall batched_qr(const Matrix<T>& a, const Matrix<T>& taus) {
  const auto routine =
      by_prefix<T>(cublasSgeqrfBatched, cublasDgeqrfBatched, cublasCgeqrfBatched, cublasZgeqrfBatched);
  const int n = to_int(a.rows());
  const int count = to_int(taus.cols());
  const Matrix<std::uintptr_t> addresses(count, 2);
  for (Index k = 0; k < count; ++k) {
    addresses(k, 0) = reinterpret_cast<std::uintptr_t>(a.data() + k * n * n);
    addresses(k, 1) = reinterpret_cast<std::uintptr_t>(taus.data() + k * n);
  }
  return [=, on_gpu = addresses.to(Device::gpu())](Stopwatch& watch) {
    const auto* pointers = reinterpret_cast<const decltype(native(a.data()))*>(on_gpu.data());
    int info = 0;
    watch.time([&] {
      check(routine(handle(), n, n, pointers, n, pointers + count, &info, count), "geqrfBatched");
      wait_for("geqrfBatched");
    });
    check_info(info, "geqrfBatched");
  };
}

#define EIGENTILE_INSTANTIATE(T)                                     \
  template TimedCall batched_qr(const Matrix<T>&, const Matrix<T>&); \
  template void gemm(T, Op, const Matrix<T>&, Op, const Matrix<T>&, T, const Matrix<T>&);
EIGENTILE_FOR_EACH_SCALAR(EIGENTILE_INSTANTIATE)

}  // namespace eigentile::bench::gpu
