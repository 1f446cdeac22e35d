#pragma once

#include "codelets/costs.hpp"
#include "codelets/orientation.hpp"
#include "kernels/spectrum/functions.hpp"

namespace eigentile::codelets {

/// target = source diag(weights)
template <class T>
struct ScaleColumns {
  static Cost cost(In<T>, Orientation, In<Real<T>>, Out<T> target) { return pass_cost(target, 2); }

  static void run(const auto& context, In<T> source, Orientation orientation, In<Real<T>> weights,
                  Out<T> target) {
    kernels::scale_columns(context, orientation.of(source), 0, weights.data, target);
  }
};

}  // namespace eigentile::codelets
