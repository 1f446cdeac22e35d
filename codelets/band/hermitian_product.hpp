#pragma once

#include <eigentile/blas.hpp>

#include "codelets/costs.hpp"
#include "kernels/elementwise/copy.hpp"
#include "kernels/product/fast_gemm.hpp"

namespace eigentile::codelets {

/// Some rows of [V X] for X = A V T, and their term of T^H V^H X. Of the Hermitian A, the diagonal blocks and
/// those below are stored. `beside` is those rows left of their diagonal block, and `below` the same columns
/// from it down.
template <class T>
struct HermitianProduct {
  static Cost cost(In<T>, In<T>, In<T> v, In<T>, Out<T> vx, Out<T>) {
    return product_cost<T>(1, vx.rows, v.cols, v.rows + 2 * v.cols, 5);
  }

  static void run(const auto& context, In<T> beside, In<T> below, In<T> v, In<T> t, Out<T> vx, Out<T> term) {
    const Index k = v.cols;
    const Tile<T> y = context.template scratch<T>(vx.rows, k);
    kernels::fast_gemm(context, kernels::Entries::any, Op::adjoint, Op::none, 1, below,
                       v.block(beside.cols, 0, below.rows, k), 0, y);
    if (!beside.empty())
      blas::gemm(context, Op::none, Op::none, 1, beside, v.block(0, 0, beside.cols, k), 1, y);
    const Tile<const T> own = v.block(beside.cols, 0, vx.rows, k);
    const Tile<T> x = vx.block(0, k, vx.rows, k);
    kernels::copy(context, own.view(), vx.block(0, 0, vx.rows, k));
    blas::gemm(context, Op::none, Op::none, 1, y, t, 0, x);
    blas::gemm(context, Op::none, Op::none, 1, own, t, 0, y);
    blas::gemm(context, Op::adjoint, Op::none, 1, y, x, 0, term);
  }
};

}  // namespace eigentile::codelets
