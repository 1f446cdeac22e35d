#pragma once

#include "codelets/costs.hpp"
#include "kernels/elementwise/columns.hpp"

namespace eigentile::codelets {

/// Picks real columns in the given order, or as they are if it is empty, and pads them with zeros.
template <class T>
struct GatherColumns {
  static Cost cost(In<Real<T>>, In<Index>, Out<T> target) { return pass_cost(target, 2); }

  static void run(const auto& context, In<Real<T>> source, In<Index> order, Out<T> target) {
    kernels::gather_columns(context, source, order, target);
  }
};

}  // namespace eigentile::codelets
