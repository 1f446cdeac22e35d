#pragma once

#include <eigentile/blas.hpp>

#include "codelets/costs.hpp"
#include "kernels/product/fast_gemm.hpp"

namespace eigentile::codelets {

/// Some rows of y = A v, for a Hermitian A of which the diagonal blocks and those below are stored.
/// `beside` is those rows left of their diagonal block, and `below` the same columns from it down.
template <class T>
struct HermitianProduct {
  static Cost cost(In<T>, In<T>, In<T> v, Out<T> y) { return product_cost<T>(1, y.rows, y.cols, v.rows, 2); }

  static void run(const auto& context, In<T> beside, In<T> below, In<T> v, Out<T> y) {
    kernels::fast_gemm(context, kernels::Entries::any, Op::adjoint, Op::none, 1, below,
                       v.block(beside.cols, 0, below.rows, v.cols), 0, y);
    if (!beside.empty())
      blas::gemm(context, Op::none, Op::none, 1, beside, v.block(0, 0, beside.cols, v.cols), 1, y);
  }
};

}  // namespace eigentile::codelets
