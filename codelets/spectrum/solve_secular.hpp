#pragma once

#include "codelets/costs.hpp"
#include "kernels/spectrum/merge.hpp"

namespace eigentile::codelets {

/// The merged values at some positions of a level.
struct SolveSecular {
  static Cost cost(kernels::Level level, Range positions, In<double>, In<kernels::Deflation>,
                   Out<kernels::Root>, Out<double>) {
    return {.flops = 200 * static_cast<double>(level.width * positions.size()), .gpu_steps = 4};
  }

  static void run(const auto& context, kernels::Level level, Range positions, In<double> poles,
                  In<kernels::Deflation> deflation, Out<kernels::Root> roots, Out<double> values) {
    kernels::solve_secular(context, level, positions, {poles, deflation}, roots, values);
  }
};

}  // namespace eigentile::codelets
