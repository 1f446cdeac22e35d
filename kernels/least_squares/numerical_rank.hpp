// The rank of a least-squares problem, and the method that suits it.
//
// A matrix is "normalised" when each of its columns is scaled to norm one, which takes out their units.
#pragma once

#include <algorithm>
#include <eigentile/tile.hpp>

#include "kernels/elementwise/column_scaling.hpp"

namespace eigentile::kernels {

/// The caller's `rcond` if there is none.
inline constexpr double no_rcond = -1;

/// The default rank comes from the singular values of the normalised matrix.
constexpr bool needs_normalized_values(double rcond) { return rcond < 0; }
/// A positive `rcond` asks for the truncated SVD of the matrix as it is.
constexpr bool may_need_pivoting(double rcond) { return rcond <= 0; }

enum class FitMethod {
  /// With R, at full rank. The SVD stands in where that overflows.
  substitution,
  /// Of the matrix in the caller's units.
  truncated_svd,
  /// See pivoted_qr.hpp.
  pivoted_qr,
};

struct RankDecision {
  Index rank = 0;
  FitMethod method = FitMethod::truncated_svd;
  /// For `pivoted_qr`: singular values of the normalised matrix up to this are rounding errors.
  double noise = 0;
};

/// Column j has the length `norms[j]` times the power of two in `magnitudes[j]`.
struct ColumnLengths {
  Tile<const double> norms;
  Tile<const double> magnitudes;

  /// The longest over the shortest that is not zero.
  EIGENTILE_HOST_DEVICE double spread(double largest_magnitude) const {
    double longest = 0;
    double shortest = infinity;
    for (Index j = 0; j < norms.rows; ++j) {
      if (norms[j] == 0) continue;
      const double length = scaled<double>(norms[j], exponent_ratio(magnitudes[j], largest_magnitude));
      longest = std::fmax(longest, length);
      shortest = std::fmin(shortest, length);
    }
    return longest / shortest;
  }
};

struct RankRule {
  Index cols = 0;
  double epsilon = 0;
  double rcond = no_rcond;

  /// The factor of accuracy that a solution in the caller's units may lose to one with normalised columns.
  static constexpr double tolerated_loss = 64;
  /// Columns whose lengths are within this factor have the same unit.
  static constexpr double alike_spread = 4;

  /// For the normalised matrix. The rounding errors of our QR reach about 60 epsilon, for constant columns of
  /// any height. With few columns they are less, and so is what the cut-off may drop.
  constexpr double default_cutoff() const {
    return static_cast<double>(cols < 14 ? 15 * cols : 200) * epsilon;
  }

  /// Values descend. `diagonal` is that of R, and is read only if `rcond` is zero. `largest` is the largest
  /// magnitude in the matrix.
  template <class V, class T>
  EIGENTILE_HOST_DEVICE RankDecision decide(Tile<const V> values, Tile<const V> normalized_values,
                                            const View<const T>& diagonal, double largest,
                                            ColumnLengths lengths) const {
    const Index order = values.rows;
    // The computed values of a zero matrix are only nearly zero.
    if (order == 0 || !(largest > 0 && largest < infinity)) return {};
    if (rcond > 0) {
      const Index rank = count_above(values, rcond);
      return {rank, rank == order ? FitMethod::substitution : FitMethod::truncated_svd};
    }
    if (rcond == 0) {
      Index pivots = 0;
      for (Index i = 0; i < order; ++i) pivots += real_part(diagonal(i, 0)) != 0 ? 1 : 0;
      return {pivots, pivots == order ? FitMethod::substitution : FitMethod::pivoted_qr, default_cutoff()};
    }
    const Index rank = count_above(normalized_values, default_cutoff());
    // Substitution does not depend on the units of the columns, unless the QR was that of the adjoint.
    if (rank == cols) return {rank, FitMethod::substitution};
    if (rank == 0) return {};
    // Otherwise the factors in the caller's units serve as long as those units cost few digits, and cannot
    // have lifted a direction that is dropped among those that count.
    const double spread = static_cast<double>(values[rank - 1]) / values[0];
    const double normalized_spread = static_cast<double>(normalized_values[rank - 1]) / normalized_values[0];
    const double dropped = rank < order ? normalized_values[rank] : 0;
    if ((spread > default_cutoff() && spread > tolerated_loss * dropped &&
         tolerated_loss * spread >= normalized_spread) ||
        lengths.spread(largest) <= alike_spread)
      return {rank, rank == order ? FitMethod::substitution : FitMethod::truncated_svd};
    return {rank, FitMethod::pivoted_qr, default_cutoff() * normalized_values[0]};
  }

 private:
  template <class V>
  static constexpr Index count_above(Tile<const V> values, double cutoff) {
    Index count = values.rows;
    while (count > 0 && !(values[count - 1] > cutoff * values[0])) --count;
    return count;
  }
};

template <class T>
constexpr RankRule rank_rule(Index cols, double rcond) {
  return {cols, std::numeric_limits<Real<T>>::epsilon(), rcond};
}

template <class T>
constexpr View<const T> diagonal_of(Tile<const T> a) {
  return {a.data, a.rows, 1, a.ld + 1, 0};
}

}  // namespace eigentile::kernels
