#pragma once

#include "codelets/costs.hpp"
#include "kernels/elementwise/strided_copy.hpp"

namespace eigentile::codelets {

/// Packs an array whose strides no tile can express into the whole of a matrix, the first axis fastest. It
/// must run where the array's memory is.
template <class T>
struct Pack {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a task stores these types
  static Cost cost(const T*, std::vector<Axis>, Out<T> target) { return pass_cost(target, 2); }

  static void run(const auto& context, const T* source, const std::vector<Axis>& axes, Out<T> target) {
    kernels::copy_strided(context, kernels::packing(source, axes, target.data, sizeof(T)));
  }
};

}  // namespace eigentile::codelets
