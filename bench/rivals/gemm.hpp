#pragma once

#include <eigentile/config.hpp>

#include "bench/rivals/cuda/gpu.hpp"
#include "bench/rivals/openblas.hpp"

namespace eigentile::bench {

/// c = alpha op(a) op(b) + beta c, by the vendor's library for the device of c. Finished on return.
template <Scalar T>
void gemm(T alpha, Op op_a, const Matrix<T>& a, Op op_b, const Matrix<T>& b, T beta, const Matrix<T>& c) {
  if constexpr (built_with_cuda) {
    if (c.device().is_gpu()) return gpu::gemm(alpha, op_a, a, op_b, b, beta, c);
  }
  openblas::gemm(alpha, op_a, a, op_b, b, beta, c);
}

}  // namespace eigentile::bench
