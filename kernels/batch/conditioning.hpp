// Bounds on a small least-squares problem's condition, from the explicit inverse of its triangle. They spare
// most members their SVDs.
#pragma once

#include "kernels/least_squares/least_squares.hpp"

namespace eigentile::kernels::batch {

/// Each is the longest column times the longest row of the inverse. The condition number is at least that,
/// and at most that times the order.
struct Conditioning {
  /// With columns of norm one.
  double normalized = infinity;
  /// In the caller's units.
  double unscaled = infinity;
};

/// `r` times `units`, column by column, is the triangle in the caller's units. `inverse` is workspace.
template <class S, class Team>
EIGENTILE_HOST_DEVICE Conditioning conditioning_of(Team& team, Tile<S> r, Rescaling units, Tile<S> inverse) {
  team.for_each(r.rows, r.cols, [&](Index i, Index j) { inverse(i, j) = S(i == j ? 1 : 0); });
  team.substitute(Op::none, r, inverse);
  double normalized = 0;
  double longest_column = 0;
  double longest_row = 0;
  // The entries beside the triangles are zeros.
  team.for_lines(r.cols, r.rows, [&](Index j, typename Team::Lanes lanes) {
    const double column = lanes.sum([&](Index i) { return wide_square(r(i, j)); });
    const double row = lanes.sum([&](Index i) { return wide_square(inverse(j, i)); });
    const double unit = scaled<double>(1.0, units.at(0, j));
    // NaN counts as infinity.
    normalized = std::max(normalized, largest_part(std::sqrt(column * row)));
    longest_column = std::max(longest_column, std::sqrt(column) * unit);
    longest_row = std::max(longest_row, largest_part(std::sqrt(row) / unit));
  });
  normalized = team.maximum(normalized);
  longest_column = team.maximum(longest_column);
  return {normalized, largest_part(longest_column * team.maximum(longest_row))};
}

/// Whether `RankRule::decide` must choose substitution, with a factor of two to spare for rounding errors.
/// `spread` is a wide matrix's longest column over its shortest.
constexpr bool is_surely_of_full_rank(const RankRule& rule, Index order, Conditioning conditioning,
                                      double spread) {
  const auto is_below = [&](double condition, double cutoff) {
    return 2 * condition * static_cast<double>(order) * cutoff < 1;
  };
  const double cutoff = rule.default_cutoff();
  if (order == rule.cols && rule.rcond <= 0) return is_below(conditioning.normalized, cutoff);
  if (rule.rcond >= 0) return is_below(conditioning.unscaled, std::max(rule.rcond, cutoff));
  // Normalising the columns changes the condition number by at most their spread.
  return spread <= RankRule::tolerated_loss && is_below(conditioning.unscaled * spread, cutoff);
}

}  // namespace eigentile::kernels::batch
