#pragma once

#include "codelets/costs.hpp"
#include "codelets/orientation.hpp"
#include "kernels/elementwise/column_scaling.hpp"

namespace eigentile::codelets {

/// Copies a matrix, scaled by the powers of two in results of MeasureColumns. Either may be empty.
template <class T>
struct Rescale {
  static Cost cost(In<T>, Orientation, In<double>, kernels::Per, In<double>, kernels::Per, Out<T> target) {
    return pass_cost(target, 2);
  }

  static void run(const auto& context, In<T> source, Orientation orientation, In<double> multiply_by,
                  kernels::Per multiply_per, In<double> divide_by, kernels::Per divide_per, Out<T> target) {
    kernels::rescale_entries(context, orientation.of(source),
                             {{multiply_by, multiply_per}, {divide_by, divide_per}}, target);
  }
};

}  // namespace eigentile::codelets
