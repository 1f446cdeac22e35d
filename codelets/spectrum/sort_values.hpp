#pragma once

#include "codelets/costs.hpp"
#include "kernels/spectrum/spectrum.hpp"

namespace eigentile::codelets {

/// Puts eigenvalues in ascending order, or singular values in descending order.
template <class R>
struct SortValues {
  static Cost cost(kernels::Problem, In<R> values, Out<double>, Out<Index>) { return pass_cost(values, 100); }

  static void run(const auto& context, kernels::Problem problem, In<R> values, Out<double> sorted,
                  Out<Index> order) {
    kernels::sort_values<R>(context, problem, values, sorted, order);
  }
};

}  // namespace eigentile::codelets
