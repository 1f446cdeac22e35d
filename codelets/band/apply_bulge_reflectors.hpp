#pragma once

#include "codelets/costs.hpp"
#include "kernels/band/band.hpp"

namespace eigentile::codelets {

/// z = Q z for the reflectors of some consecutive sweeps.
template <class T>
struct ApplyBulgeReflectors {
  static Cost cost(In<T> reflectors, InOut<T> z) {
    return product_cost<T>(4, z.rows - reflectors.cols / 2, z.cols, reflectors.cols, 1);
  }

  static void run(const auto& context, In<T> reflectors, InOut<T> z) {
    kernels::apply_bulge_reflectors(context, reflectors, z);
  }
};

/// z = Q^H z, likewise.
template <class T>
struct UndoBulgeReflectors {
  static Cost cost(In<T> reflectors, InOut<T> z) { return ApplyBulgeReflectors<T>::cost(reflectors, z); }

  static void run(const CpuContext& context, In<T> reflectors, InOut<T> z) {
    kernels::undo_bulge_reflectors(context, reflectors, z);
  }
};

}  // namespace eigentile::codelets
