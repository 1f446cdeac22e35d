// The lowest levels of divide and conquer, one after another.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include "kernels/spectrum/merge.hpp"

namespace eigentile::kernels {

constexpr int levels_within(Level window) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(window.period - 1)));
}

/// All the levels inside each run of `window.period` positions. The vectors end up in the diagonal blocks of
/// `right` and, for a bidiagonal problem, `left`. The spares are overwritten.
template <class R>
void solve_leaves(const auto& context, Level window, ConstTile<double> diagonals, Tile<R> values,
                  Tile<R> right, Tile<R> right_spare, Tile<R> left, Tile<R> left_spare) {
  const Index size = window.size;
  const Tile<R> poles = context.template scratch<R>(size, 2);
  const Tile<Deflation<R>> deflation = context.template scratch<Deflation<R>>(size);
  const Tile<Root<R>> roots = context.template scratch<Root<R>>(size);
  const Tile<R> weights = context.template scratch<R>(size);
  const Tile<R> coefficients = context.template scratch<R>(2 * window.period, size);
  const Solution<R> solution{{poles, deflation}, roots, weights};
  const auto swap_with_spares = [&] {
    std::swap(right, right_spare);
    std::swap(left, left_spare);
  };

  if (levels_within(window) % 2 == 1) swap_with_spares();
  tear(context, window, diagonals, values, right, left);
  for (Level level = window; (level.width *= 2) < 2 * window.period; swap_with_spares()) {
    deflate<R>(context, level, diagonals, right, values, poles, deflation);
    solve_secular(context, level, {0, size}, solution.equations, roots, values);
    refit_weights<R>(context, level, {0, size}, solution.equations, roots, weights);
    merge_vectors(context, level, {0, size}, Side::right, solution, right, coefficients, right_spare);
    if (!left.empty())
      merge_vectors(context, level, {0, size}, Side::left, solution, left, coefficients, left_spare);
  }
}

}  // namespace eigentile::kernels
