#pragma once

#include "codelets/costs.hpp"
#include "kernels/householder/householder.hpp"

namespace eigentile::codelets {

/// Joins the reflectors that a reduction left in `v` into one wide block, which is faster to apply.
template <class T>
struct JoinReflectors {
  static Cost cost(InOut<T> v, In<T>, Out<T>, Scratch<T>) {
    return product_cost<T>(1, v.cols, v.cols, v.rows, 4 + v.cols / 16);
  }

  static void run(const auto& context, InOut<T> v, In<T> taus, Out<T> t, Scratch<T> gram) {
    kernels::make_unit_lower(context, v);
    kernels::form_block_factor(context, v, taus, gram, t);
  }
};

}  // namespace eigentile::codelets
