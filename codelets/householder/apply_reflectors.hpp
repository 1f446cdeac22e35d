#pragma once

#include "codelets/costs.hpp"
#include "kernels/householder/householder.hpp"

namespace eigentile::codelets {

/// c = op(H) c or c op(H), for H = I - V T V^H
template <class T>
struct ApplyReflectors {
  static Cost cost(Side, Op, In<T> v, In<T>, InOut<T> c) {
    return product_cost<T>(2, c.rows, c.cols, v.cols, 3);
  }

  static void run(const auto& context, Side side, Op op, In<T> v, In<T> t, InOut<T> c) {
    kernels::apply_reflectors(context, side, op, v, t, c);
  }
};

}  // namespace eigentile::codelets
