#pragma once

#include "codelets/costs.hpp"
#include "codelets/orientation.hpp"
#include "kernels/elementwise/column_scaling.hpp"

namespace eigentile::codelets {

/// Finds the largest magnitude in each column, and fails the operation if one is not finite.
template <class T>
struct MeasureColumns {
  static Cost cost(In<T> source, Orientation, Out<double>) { return pass_cost(source, 2); }

  static void run(const auto& context, In<T> source, Orientation orientation, Out<double> largest) {
    kernels::measure_columns(context, orientation.of(source), largest);
  }
};

}  // namespace eigentile::codelets
