#pragma once

#include "codelets/costs.hpp"
#include "kernels/spectrum/leaves.hpp"

namespace eigentile::codelets {

/// All the levels of divide and conquer inside each run of `window.period` positions.
template <class R>
struct SolveLeaves {
  static Cost cost(kernels::Level window, In<double>, Out<R>, Out<R>, Out<R>, Out<R>, Out<R>) {
    return product_cost<R>(1, window.size, window.period, window.period + 1000,
                           12 * kernels::levels_within(window));
  }

  static void run(const auto& context, kernels::Level window, In<double> diagonals, Out<R> values,
                  Out<R> right, Out<R> right_spare, Out<R> left, Out<R> left_spare) {
    kernels::solve_leaves<R>(context, window, diagonals, values, right, right_spare, left, left_spare);
  }
};

}  // namespace eigentile::codelets
