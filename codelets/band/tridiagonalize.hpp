#pragma once

#include "codelets/costs.hpp"
#include "kernels/band/tridiagonalize.hpp"

namespace eigentile::codelets {

/// The whole reduction of a matrix that fits in a core's cache, or in a GPU's shared memory.
template <class T>
struct Tridiagonalize {
  static Cost cost(InOut<T> a, Out<T>, Out<double>) {
    return product_cost<T>(2, a.rows, a.rows, a.rows, a.rows / 2);
  }

  static void run(const auto& context, InOut<T> a, Out<T> taus, Out<double> diagonals) {
    kernels::tridiagonalize(context, a, taus, diagonals);
  }
};

}  // namespace eigentile::codelets
