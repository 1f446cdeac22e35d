#pragma once

#include "codelets/costs.hpp"
#include "kernels/householder/householder.hpp"

namespace eigentile::codelets {

/// c = op(H) c or c op(H), for H = I - V T V^H
template <class T>
struct ApplyReflectors {
  static Cost cost(kernels::Entries, Side, Op, In<T> v, In<T>, InOut<T> c) {
    return product_cost<T>(2, c.rows, c.cols, v.cols, 3);
  }

  static void run(const auto& context, kernels::Entries entries, Side side, Op op, In<T> v, In<T> t,
                  InOut<T> c) {
    kernels::apply_reflectors(context, entries, side, op, v, t, c);
  }
};

}  // namespace eigentile::codelets
