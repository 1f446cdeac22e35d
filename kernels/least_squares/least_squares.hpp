// The steps of least squares around its factorisations. Singular values descend.
#pragma once

#include <cstdint>
#include <eigentile/context.hpp>
#include <limits>

#include "kernels/elementwise/column_scaling.hpp"
#include "kernels/least_squares/numerical_rank.hpp"
#include "kernels/least_squares/pivoted_qr.hpp"

namespace eigentile::kernels {

/// The most terms of a sum that a fit with this many equations can bear. Where a row is nearly constant, the
/// rounding errors of its sum all have one sign. A fit with longer rows is refined, by sums of this length.
constexpr Index longest_plain_sum(Index equations) { return 8 * equations; }

constexpr bool is_very_wide(Index rows, Index cols) { return rows > 0 && cols > longest_plain_sum(rows); }

/// A step of refinement leaves out the directions that rounding errors have chosen, whatever the rank.
template <class T>
inline constexpr double refinement_cutoff = std::numeric_limits<Real<T>>::epsilon();

/// Entry i of the pseudo-inverse of the first `rank` values, without those up to `cutoff` times the largest.
template <class V>
constexpr ScaleFactor inverse_value(Tile<const V> values, Index rank, double cutoff, Index i) {
  return {i < rank && values[i] > cutoff * values[0] ? 1.0 / values[i] : 0};
}

/// A sum of squares of numbers that had been divided by the power of two in `magnitude`. NaN, which a
/// solution that has overflowed leaves, becomes infinity.
template <class R>
EIGENTILE_HOST_DEVICE R unscaled_squares(double sum, double magnitude) {
  const ScaleFactor factor = exponent_ratio(magnitude, 1);
  return sum < infinity ? scaled<R>(scaled<double>(sum, factor), factor) : std::numeric_limits<R>::infinity();
}

/// y += factor x
template <class T>
void add_multiple(const CpuContext&, Real<T> factor, ConstTile<T> x, Tile<T> y);
template <class T>
void add_multiple(const CudaContext&, Real<T> factor, ConstTile<T> x, Tile<T> y);

/// What `RankRule::decide` reads. The vectors that its `rcond` does not need may be empty.
struct RankEvidence {
  Tile<const double> values;
  Tile<const double> normalized_values;
  Tile<const double> diagonal;
  Tile<const double> largest;
  ColumnLengths lengths;

  EIGENTILE_HOST_DEVICE RankDecision decide(const RankRule& rule) const {
    return rule.decide(values, normalized_values, diagonal.view(), largest[0], lengths);
  }
};

void decide_rank(const CpuContext&, RankRule, RankEvidence, Tile<RankDecision> decision, Tile<Index> rank);
void decide_rank(const CudaContext&, RankRule, RankEvidence, Tile<RankDecision> decision, Tile<Index> rank);

/// Multiplies each row of c by its `inverse_value`.
template <class T>
void divide_by_values(const CpuContext&, ConstTile<double> values, ConstTile<RankDecision>, double cutoff,
                      Tile<T> c);
template <class T>
void divide_by_values(const CudaContext&, ConstTile<double> values, ConstTile<RankDecision>, double cutoff,
                      Tile<T> c);

/// If substitution is the method, replaces each column of x by that of `substituted`, rescaled, if it is
/// finite.
template <class T>
void prefer_substitution(const CpuContext&, ConstTile<RankDecision>, ConstTile<T> substituted, Rescaling,
                         Tile<T> x);
template <class T>
void prefer_substitution(const CudaContext&, ConstTile<RankDecision>, ConstTile<T> substituted, Rescaling,
                         Tile<T> x);

/// The two steps of pivoted_qr.hpp. They write nothing unless that is the method.
template <class T>
void factor_pivoted(const CpuContext&, ConstTile<RankDecision>, PivotedQr<T>, Tile<Index> rank);
template <class T>
void factor_pivoted(const CudaContext&, ConstTile<RankDecision>, PivotedQr<T>, Tile<Index> rank);
template <class T>
void fit_pivoted(const CpuContext&, ConstTile<RankDecision>, PivotedQr<const T>, ConstTile<Index> rank,
                 ConstTile<T> c, ConstTile<double> sides, Tile<T> x);
template <class T>
void fit_pivoted(const CudaContext&, ConstTile<RankDecision>, PivotedQr<const T>, ConstTile<Index> rank,
                 ConstTile<T> c, ConstTile<double> sides, Tile<T> x);

/// Pseudo-random, uniform between -1 and 1, and the same on every device. It is SplitMix64 of the position.
constexpr float probe_entry(Index i, Index j) {
  auto z = static_cast<std::uint64_t>((j << 40) + i + 1) * 0x9E3779B97F4A7C15;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27) * 0x94D049BB133111EB;
  return static_cast<float>(z >> 40) * 0x1p-23F - 1;
}

template <class T>
void fill_with_probes(const CpuContext&, Tile<T> probes);
template <class T>
void fill_with_probes(const CudaContext&, Tile<T> probes);

/// The `unscaled_squares` of each column of c. No magnitudes stand for ones.
template <class T>
void squared_column_norms(const CpuContext&, ConstTile<T> c, ConstTile<double> magnitudes,
                          Tile<Real<T>> norms);
template <class T>
void squared_column_norms(const CudaContext&, ConstTile<T> c, ConstTile<double> magnitudes,
                          Tile<Real<T>> norms);

}  // namespace eigentile::kernels
