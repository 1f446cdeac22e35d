#pragma once

#include "codelets/costs.hpp"
#include "codelets/orientation.hpp"
#include "kernels/band/band_update.hpp"

namespace eigentile::codelets {

/// Puts one block column of a band matrix into band storage: the lower triangle of its diagonal block, and
/// the upper triangular block below that.
template <class T>
struct StoreBand {
  static Cost cost(In<T>, Orientation, In<T>, Out<T> storage) { return pass_cost(storage, 2); }

  static void run(const auto& context, In<T> diagonal, Orientation orientation, In<T> below, Out<T> storage) {
    kernels::store_band(context, orientation.of(diagonal), below, storage);
  }
};

}  // namespace eigentile::codelets
