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
    // Low levels ask for as much as the top one, as a stream cannot give back the blocks that it outgrows.
    Index top_width = level.width;
    while (top_width < level.size) top_width *= 2;
    const Index plenty = std::max(Index{1} << 22, level.width * level.width / 8);
    const Index room = std::clamp(plenty, level.width, top_width * positions.size());
    const Tile<R> coefficients{context.template scratch<R>(room).data, level.width,
                               std::min(room / level.width, positions.size()), level.width};
    kernels::merge_vectors<R>(context, level, positions, side, {{poles, deflation}, roots, weights}, vectors,
                              coefficients, merged);
  }
};

}  // namespace eigentile::codelets
