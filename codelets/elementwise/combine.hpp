#pragma once

#include "codelets/costs.hpp"
#include "codelets/orientation.hpp"
#include "kernels/elementwise/combine.hpp"

namespace eigentile::codelets {

/// b = alpha a + beta b, where b is an Out if beta is zero, and otherwise an InOut.
template <class T, template <class> class Result>
struct Combine {
  static Cost cost(T, In<T>, Orientation, T, Result<T> b) { return pass_cost(b, 3); }

  static void run(const auto& context, T alpha, In<T> a, Orientation orientation, T beta, Result<T> b) {
    kernels::combine<T>(context, alpha, orientation.of(a), beta, b);
  }
};

}  // namespace eigentile::codelets
