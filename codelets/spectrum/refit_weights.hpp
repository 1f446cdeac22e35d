#pragma once

#include "codelets/costs.hpp"
#include "kernels/spectrum/merge.hpp"

namespace eigentile::codelets {

/// The weights at some positions of a level for which its computed roots are exact.
struct RefitWeights {
  static Cost cost(kernels::Level level, Range positions, In<double>, In<kernels::Deflation>,
                   In<kernels::Root>, Out<double>) {
    return {.flops = 60 * static_cast<double>(level.width * positions.size())};
  }

  static void run(const auto& context, kernels::Level level, Range positions, In<double> poles,
                  In<kernels::Deflation> deflation, In<kernels::Root> roots, Out<double> weights) {
    kernels::refit_weights(context, level, positions, {poles, deflation}, roots, weights);
  }
};

}  // namespace eigentile::codelets
