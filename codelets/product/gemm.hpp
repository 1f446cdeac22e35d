#pragma once

#include <eigentile/blas.hpp>
#include <eigentile/cost.hpp>

namespace eigentile::codelets {

/// c = alpha op(a) op(b) + beta c
template <class T>
struct Gemm {
  static Cost cost(Op op_a, Op, T, In<T> a, In<T>, T, InOut<T> c) {
    return gemm_cost<T>(c.rows, c.cols, op_a == Op::none ? a.cols : a.rows);
  }

  static void run(const auto& context, Op op_a, Op op_b, T alpha, In<T> a, In<T> b, T beta, InOut<T> c) {
    blas::gemm(context, op_a, op_b, alpha, a, b, beta, c);
  }
};

}  // namespace eigentile::codelets
