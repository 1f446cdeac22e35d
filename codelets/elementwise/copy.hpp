#pragma once

#include "codelets/costs.hpp"
#include "codelets/orientation.hpp"
#include "kernels/elementwise/copy.hpp"

namespace eigentile::codelets {

/// Copies a part of a matrix, scaled by the ratio of two results of Measure. Either may be empty.
template <class S, class T>
struct Copy {
  static Cost cost(In<S>, Orientation, kernels::Part, In<double>, In<double>, Out<T> target) {
    return pass_cost(target, 2);
  }

  static void run(const auto& context, In<S> source, Orientation orientation, kernels::Part part,
                  In<double> divide_by, In<double> multiply_by, Out<T> target) {
    kernels::copy(context, orientation.of(source), target, part, {divide_by, multiply_by});
  }
};

}  // namespace eigentile::codelets
