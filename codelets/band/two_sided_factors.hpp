#pragma once

#include "codelets/costs.hpp"
#include "kernels/band/band_update.hpp"

namespace eigentile::codelets {

/// From y = A V, the W for which H^H A H = A - V W^H - W V^H. `factors` becomes [V W V], in which the
/// update is the one product [V W] [W V]^H.
template <class T>
struct TwoSidedFactors {
  static Cost cost(In<T> v, In<T>, In<T>, Out<T>) { return product_cost<T>(3, v.rows, v.cols, v.cols, 3); }

  static void run(const auto& context, In<T> v, In<T> t, In<T> y, Out<T> factors) {
    kernels::form_two_sided_factors(context, v, t, y, factors);
  }
};

}  // namespace eigentile::codelets
