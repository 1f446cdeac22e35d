#pragma once

#include "codelets/batch/statuses.hpp"
#include "codelets/costs.hpp"
#include "kernels/spectrum/functions.hpp"

namespace eigentile::codelets {

/// Fails the operation with NotPositiveDefinite if one of the sorted values is outside the function's domain.
template <class R>
struct ApplyFunction {
  static Cost cost(kernels::SpectralFunction, In<R> values, Out<R>) { return pass_cost(values, 2); }

  static void run(const auto& context, kernels::SpectralFunction function, In<R> values, Out<R> weights) {
    batch::with_operations_status(context, [&](batch::StatusRow status) {
      kernels::apply_function(context, function, values, weights, status);
    });
  }
};

}  // namespace eigentile::codelets
