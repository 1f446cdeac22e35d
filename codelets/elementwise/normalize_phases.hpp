#pragma once

#include "codelets/costs.hpp"
#include "kernels/elementwise/columns.hpp"

namespace eigentile::codelets {

/// Applies the sign convention to vectors, and the same signs to their partners, if any.
template <class T>
struct NormalizePhases {
  static Cost cost(InOut<T> vectors, InOut<T> partner) { return pass_cost(vectors, partner.empty() ? 3 : 5); }

  static void run(const auto& context, InOut<T> vectors, InOut<T> partner) {
    kernels::normalize_phases(context, vectors, partner);
  }
};

}  // namespace eigentile::codelets
