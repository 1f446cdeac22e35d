#pragma once

#include <eigentile/blas.hpp>

#include "codelets/costs.hpp"
#include "kernels/elementwise/copy.hpp"
#include "kernels/product/fast_gemm.hpp"
#include "kernels/product/product.hpp"

namespace eigentile::codelets {

/// Some columns of H^H A H = A - [V X] [X - V M, V]^H, from their diagonal block down, where M = T^H V^H X.
/// HermitianProduct gives those rows of [V X], and the terms of M side by side. Each task sums them for
/// itself, so that no serial step lies between the products and the updates.
template <class T>
struct HermitianUpdate {
  static Cost cost(In<T> vx, In<T>, InOut<T> a) { return product_cost<T>(1, a.rows, a.cols, vx.cols, 6); }

  static void run(const auto& context, In<T> vx, In<T> terms, InOut<T> a) {
    const Index k = terms.rows;
    const Tile<T> m = context.template scratch<T>(k, k);
    kernels::add_terms(context, terms, m);

    const Tile<const T> v = vx.block(0, 0, a.cols, k);
    const Tile<T> right = context.template scratch<T>(a.cols, 2 * k);
    const Tile<T> corrected = right.block(0, 0, a.cols, k);
    kernels::copy(context, vx.block(0, k, a.cols, k).view(), corrected);
    // Only M's Hermitian part. The rest is the diagonal blocks' rounding errors, which would grow with each
    // panel.
    for (const Op op : {Op::none, Op::adjoint}) blas::gemm(context, Op::none, op, -0.5, v, m, 1, corrected);
    kernels::copy(context, v.view(), right.block(0, k, a.cols, k));
    kernels::fast_gemm(context, kernels::Entries::any, Op::none, Op::adjoint, -1, vx, right, 1, a);
  }
};

}  // namespace eigentile::codelets
