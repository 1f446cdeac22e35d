#pragma once

#include <algorithm>

#include "codelets/costs.hpp"
#include "kernels/spectrum/merge.hpp"

namespace eigentile::codelets {

/// The merged vectors at some positions of a level.
template <class R>
struct MergeVectors {
  static Cost cost(kernels::Level level, Range positions, Side, In<R>, In<kernels::Deflation<R>>,
                   In<kernels::Root<R>>, In<R>, In<R>, Out<R>) {
    return product_cost<R>(1, level.width, positions.size(), level.width / 2 + 50,
                           2 + 2 * positions.size() / level.width);
  }

  static void run(const auto& context, kernels::Level level, Range positions, Side side, In<R> poles,
                  In<kernels::Deflation<R>> deflation, In<kernels::Root<R>> roots, In<R> weights,
                  In<R> vectors, Out<R> merged) {
    const Index most_coefficients = std::max(Index{1} << 22, level.width * level.width / 8);
    const Index columns = std::clamp<Index>(most_coefficients / level.width, 1, positions.size());
    kernels::merge_vectors<R>(context, level, positions, side, {{poles, deflation}, roots, weights}, vectors,
                              context.template scratch<R>(level.width, columns), merged);
  }
};

}  // namespace eigentile::codelets
