#pragma once

#include "codelets/costs.hpp"
#include "kernels/spectrum/spectrum.hpp"

namespace eigentile::codelets {

/// The values of a tridiagonal or bidiagonal matrix from position `first` on, without vectors, as accurate as
/// R.
template <class R>
struct FindValues {
  static Cost cost(kernels::Problem, In<double> diagonals, Index, Out<double>) {
    const auto n = static_cast<double>(diagonals.rows);
    return {.flops = 600 * n * n, .gpu_steps = 2 + n / 4};
  }

  static void run(const auto& context, kernels::Problem problem, In<double> diagonals, Index first,
                  Out<double> values) {
    kernels::find_values<R>(context, problem, diagonals, first, values);
  }
};

}  // namespace eigentile::codelets
