#pragma once

#include "codelets/costs.hpp"
#include "kernels/least_squares/least_squares.hpp"

namespace eigentile::codelets {

/// y += x
template <class T>
struct Add {
  static Cost cost(In<T>, InOut<T> y) { return pass_cost(y, 3); }

  static void run(const auto& context, In<T> x, InOut<T> y) { kernels::add_multiple<T>(context, 1, x, y); }
};

}  // namespace eigentile::codelets
