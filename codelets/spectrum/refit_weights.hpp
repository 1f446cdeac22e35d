#pragma once

#include "codelets/costs.hpp"
#include "kernels/spectrum/merge.hpp"

namespace eigentile::codelets {

/// The weights at some positions of a level for which its computed roots are exact.
template <class R>
struct RefitWeights {
  static Cost cost(kernels::Level level, Range positions, In<R>, In<kernels::Deflation<R>>,
                   In<kernels::Root<R>>, Out<R>) {
    return {.flops = 60 * static_cast<double>(level.width * positions.size())};
  }

  static void run(const auto& context, kernels::Level level, Range positions, In<R> poles,
                  In<kernels::Deflation<R>> deflation, In<kernels::Root<R>> roots, Out<R> weights) {
    kernels::refit_weights<R>(context, level, positions, {poles, deflation}, roots, weights);
  }
};

}  // namespace eigentile::codelets
