#pragma once

#include "codelets/costs.hpp"
#include "kernels/spectrum/spectrum.hpp"

namespace eigentile::codelets {

/// Puts eigenvalues in ascending order, or singular values in descending order.
struct SortValues {
  static Cost cost(kernels::Problem, In<double> values, Out<double>, Out<Index>) {
    return pass_cost(values, 100);
  }

  static void run(const auto& context, kernels::Problem problem, In<double> values, Out<double> sorted,
                  Out<Index> order) {
    kernels::sort_values(context, problem, values, sorted, order);
  }
};

}  // namespace eigentile::codelets
