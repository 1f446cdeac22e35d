#pragma once

#include <eigentile/blas.hpp>

#include "codelets/costs.hpp"

namespace eigentile::codelets {

/// b = op(r)^-1 b for upper triangular r
template <class T>
struct Substitute {
  static Cost cost(Op, blas::Diagonal, In<T> r, InOut<T> b) {
    return product_cost<T>(0.5, r.rows, b.cols, r.rows, 1 + r.rows / 16);
  }

  static void run(const auto& context, Op op, blas::Diagonal diagonal, In<T> r, InOut<T> b) {
    blas::trsm(context, Side::left, Triangle::upper, op, diagonal, r, b);
  }
};

}  // namespace eigentile::codelets
