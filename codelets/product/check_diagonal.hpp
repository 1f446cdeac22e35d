#pragma once

#include "codelets/batch/statuses.hpp"
#include "kernels/batch/triangular.hpp"

namespace eigentile::codelets {

/// Fails the operation with SingularMatrix if the diagonal has a zero. Its modes only order it: after the
/// checks that gave the two magnitudes, and before the tasks that divide.
template <class T>
struct CheckDiagonal {
  static Cost cost(In<double>, In<double>, InOut<T> r) {
    return {.bytes = 64.0 * static_cast<double>(r.rows)};
  }

  static void run(const auto& context, In<double>, In<double>, InOut<T> r) {
    batch::with_operations_status(
        context, [&](batch::StatusRow status) { kernels::batch::check_diagonal<T>(context, r, status); });
  }
};

}  // namespace eigentile::codelets
