#pragma once

#include "codelets/costs.hpp"
#include "kernels/band/band.hpp"

namespace eigentile::codelets {

/// One window of the bulge chase. A GPU takes the whole chase as one window.
template <class T>
struct ChaseBulges {
  static Cost cost(kernels::ChaseWindow window, InOut<T>, InOut<T>, InOut<T>) {
    using kernels::band_width;
    const Index steps = window.steps_of(window.sweeps.begin).size() + 1;
    return product_cost<T>(12, band_width * band_width, steps, window.sweeps.size(),
                           steps + 2 * window.sweeps.size());
  }

  static void run(const auto& context, kernels::ChaseWindow window, InOut<T> band, InOut<T> left,
                  InOut<T> right) {
    kernels::chase_bulges(context, window, band, left, right);
  }
};

}  // namespace eigentile::codelets
