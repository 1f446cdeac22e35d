#pragma once

#include "codelets/costs.hpp"
#include "kernels/elementwise/copy.hpp"

namespace eigentile::codelets {

/// Zeros, and `diagonal` on the diagonal that meets the first column in row `first_row`.
template <class T>
struct Fill {
  static Cost cost(Out<T> target, T, Index) { return pass_cost(target); }

  static void run(const auto& context, Out<T> target, T diagonal, Index first_row) {
    kernels::fill(context, target, diagonal, first_row);
  }
};

}  // namespace eigentile::codelets
