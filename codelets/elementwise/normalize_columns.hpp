#pragma once

#include "codelets/costs.hpp"
#include "codelets/orientation.hpp"
#include "kernels/elementwise/column_scaling.hpp"

namespace eigentile::codelets {

/// Copies columns with norms of one. `norms` are those that they had over their `magnitudes`, which may be
/// empty.
template <class T>
struct NormalizeColumns {
  static Cost cost(In<T>, Orientation, In<double>, Out<T> target, Out<double>) {
    return pass_cost(target, 5);
  }

  static void run(const auto& context, In<T> source, Orientation orientation, In<double> magnitudes,
                  Out<T> target, Out<double> norms) {
    kernels::normalize_columns(context, orientation.of(source), {magnitudes, kernels::Per::column}, target,
                               norms);
  }
};

}  // namespace eigentile::codelets
