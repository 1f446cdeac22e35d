#pragma once

#include "codelets/costs.hpp"
#include "kernels/band/bidiagonalize.hpp"

namespace eigentile::codelets {

/// The whole reduction of a matrix that fits in a core's cache.
template <class T>
struct Bidiagonalize {
  static Cost cost(InOut<T> a, Out<T>, Out<T>, Out<T>, Out<double>) {
    return product_cost<T>(2, a.rows, a.cols, a.cols, a.cols);
  }

  static void run(const CpuContext& context, InOut<T> a, Out<T> right, Out<T> left_taus, Out<T> right_taus,
                  Out<double> diagonals) {
    kernels::bidiagonalize(context, a, right, left_taus, right_taus, diagonals);
  }
};

}  // namespace eigentile::codelets
