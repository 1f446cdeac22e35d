#pragma once

#include <eigentile/blas.hpp>

#include "codelets/costs.hpp"

namespace eigentile::codelets {

/// Overwrites the upper triangle of a with r, where a = r^H r.
template <class T>
struct FactorBlock {
  static Cost cost(InOut<T> a) { return product_cost<T>(0.3, a.rows, a.rows, a.rows, 1 + a.rows / 8); }

  static void run(const auto& context, InOut<T> a) { blas::potrf<T>(context, Triangle::upper, a); }
};

}  // namespace eigentile::codelets
