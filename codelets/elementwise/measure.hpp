#pragma once

#include "codelets/costs.hpp"
#include "codelets/orientation.hpp"
#include "kernels/elementwise/copy.hpp"

namespace eigentile::codelets {

/// Finds the divisor that brings a matrix to the safe range, and fails the operation if it is not finite.
template <class T>
struct Measure {
  static Cost cost(In<T> source, Orientation, kernels::Part, int, Out<double>) {
    return pass_cost(source, 2);
  }

  static void run(const auto& context, In<T> source, Orientation orientation, kernels::Part part,
                  int highest_exponent, Out<double> magnitude) {
    kernels::measure(context, orientation.of(source), part, magnitude, highest_exponent);
  }
};

}  // namespace eigentile::codelets
