#pragma once

#include "codelets/costs.hpp"
#include "kernels/householder/householder.hpp"

namespace eigentile::codelets {

/// Brings the top of a factored panel to LAPACK's form: R, scaled back, over V's triangle, and the taus.
template <class T>
struct FinishRawPanel {
  static Cost cost(In<T>, In<T>, In<double>, InOut<T> top, Out<T>) { return pass_cost(top); }

  static void run(const auto& context, In<T> r, In<T> t, In<double> multiply_by, InOut<T> top, Out<T> taus) {
    kernels::overwrite_upper(context, r, top, {.multiply_by = multiply_by});
    kernels::copy(context, View<const T>{t.data, t.rows, 1, t.ld + 1, 0}, taus);
  }
};

}  // namespace eigentile::codelets
