#pragma once

#include <eigentile/blas.hpp>
#include <eigentile/eigentile.hpp>

namespace eigentile::test {

template <class T>
struct Cholesky {
  static Cost cost(InOut<T> a) { return gemm_cost<T>(a.rows, a.rows, a.rows); }
  static void run(const auto& context, InOut<T> a) { blas::potrf(context, Triangle::lower, a); }
};

/// In place, as one task.
template <class T>
void cholesky_on_gpu(const TiledMatrix<T>& a) {
  Operation operation("cholesky", Device::gpu());
  operation.submit<Cholesky<T>>(a);
  operation.wait();
}

}  // namespace eigentile::test
