#pragma once

#include "codelets/costs.hpp"
#include "kernels/spectrum/merge.hpp"

namespace eigentile::codelets {

/// The merged vectors at some positions of a level, as combinations of the halves' vectors. `order`, unless
/// it is empty, has the positions to take instead.
template <class R>
struct FormCoefficients {
  static Cost cost(kernels::Level level, Range positions, In<Index>, Side, In<R>, In<kernels::Deflation<R>>,
                   In<kernels::Root<R>>, In<R>, Out<R>) {
    return product_cost<R>(1, level.width, positions.size(), 50, 1);
  }

  static void run(const auto& context, kernels::Level level, Range positions, In<Index> order, Side side,
                  In<R> poles, In<kernels::Deflation<R>> deflation, In<kernels::Root<R>> roots, In<R> weights,
                  Out<R> coefficients) {
    kernels::form_coefficients<R>(context, level, positions, order, side,
                                  {{poles, deflation}, roots, weights}, coefficients);
  }
};

}  // namespace eigentile::codelets
