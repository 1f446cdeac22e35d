#pragma once

#include <eigentile/cost.hpp>

#include "kernels/product/fast_gemm.hpp"

namespace eigentile::codelets {

/// c = alpha op(a) op(b) + beta c
template <class T>
struct Gemm {
  static Cost cost(kernels::Entries, Op op_a, Op, Real<T>, In<T> a, In<T>, Real<T>, InOut<T> c) {
    return gemm_cost<T>(c.rows, c.cols, op_a == Op::none ? a.cols : a.rows);
  }

  static void run(const auto& context, kernels::Entries entries, Op op_a, Op op_b, Real<T> alpha, In<T> a,
                  In<T> b, Real<T> beta, InOut<T> c) {
    kernels::fast_gemm(context, entries, op_a, op_b, alpha, a, b, beta, c);
  }
};

}  // namespace eigentile::codelets
