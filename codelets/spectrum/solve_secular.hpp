#pragma once

#include "codelets/costs.hpp"
#include "kernels/spectrum/merge.hpp"

namespace eigentile::codelets {

/// The merged values at some positions of a level.
template <class R>
struct SolveSecular {
  static Cost cost(kernels::Level level, Range positions, In<R>, In<kernels::Deflation<R>>,
                   Out<kernels::Root<R>>, Out<R>) {
    return {.flops = 200 * static_cast<double>(level.width * positions.size()), .gpu_steps = 4};
  }

  static void run(const auto& context, kernels::Level level, Range positions, In<R> poles,
                  In<kernels::Deflation<R>> deflation, Out<kernels::Root<R>> roots, Out<R> values) {
    kernels::solve_secular<R>(context, level, positions, {poles, deflation}, roots, values);
  }
};

}  // namespace eigentile::codelets
