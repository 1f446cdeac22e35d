#pragma once

#include "codelets/costs.hpp"
#include "kernels/spectrum/merge.hpp"

namespace eigentile::codelets {

/// Sets up the secular equations of a level's nodes.
template <class R>
struct Deflate {
  static Cost cost(kernels::Level level, In<double>, In<R>, In<R>, Out<R>, Out<kernels::Deflation<R>>) {
    return {.flops = 3000 * static_cast<double>(level.size),
            .gpu_steps = 2 + static_cast<double>(level.width) / 64};
  }

  static void run(const auto& context, kernels::Level level, In<double> diagonals, In<R> vectors,
                  In<R> values, Out<R> poles, Out<kernels::Deflation<R>> deflation) {
    kernels::deflate<R>(context, level, diagonals, vectors, values, poles, deflation);
  }
};

}  // namespace eigentile::codelets
