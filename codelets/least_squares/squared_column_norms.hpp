#pragma once

#include "codelets/costs.hpp"
#include "kernels/least_squares/least_squares.hpp"

namespace eigentile::codelets {

/// The squared norms of the columns that c had before they were scaled down by their `magnitudes`.
template <class T>
struct SquaredColumnNorms {
  static Cost cost(In<T> c, In<double>, Out<Real<T>>) { return pass_cost(c); }

  static void run(const auto& context, In<T> c, In<double> magnitudes, Out<Real<T>> norms) {
    kernels::squared_column_norms<T>(context, c, magnitudes, norms);
  }
};

}  // namespace eigentile::codelets
