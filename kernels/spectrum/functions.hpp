// The steps from a decomposition to V f(w) V^H, a rank or a condition number. Each takes the members of a
// chunk side by side, or one matrix.
#pragma once

#include <algorithm>
#include <eigentile/tile.hpp>

#include "kernels/batch/status_row.hpp"

namespace eigentile::kernels {

/// Values of at most the larger of these magnitudes count as zero.
struct Cutoff {
  double absolute = 0;
  /// To the largest magnitude.
  double relative = 0;

  EIGENTILE_HOST_DEVICE bool keeps(double value, double largest) const {
    return std::abs(value) > std::max(absolute, relative * largest);
  }
};

/// f(w + shift)
struct SpectralFunction {
  enum class Kind { power, logarithm, exponential, pseudo_inverse };
  Kind kind = Kind::power;
  double exponent = 1;
  double shift = 0;
  /// How far below zero rounding may have put an eigenvalue, relative to the largest magnitude.
  double noise = 0;
  /// For the pseudo-inverse.
  Cutoff cutoff{};

  EIGENTILE_HOST_DEVICE bool takes_negatives() const {
    return kind == Kind::exponential || (kind == Kind::power && exponent == std::floor(exponent));
  }
  constexpr bool takes_zero() const {
    return kind == Kind::exponential || (kind == Kind::power && exponent >= 0);
  }

  /// NaN where the function is not defined.
  EIGENTILE_HOST_DEVICE double operator()(double value, double largest) const {
    constexpr double undefined = std::numeric_limits<double>::quiet_NaN();
    if (kind == Kind::pseudo_inverse) return cutoff.keeps(value, largest) ? 1 / value : 0;
    double x = value + shift;
    if (x <= 0 && !takes_negatives()) {
      const double tolerance = noise * largest;
      if (x < -tolerance || x == -infinity) return undefined;
      // If the eigenvalue itself is only noise it counts as zero, so that a small shift still regularises.
      x = shift > 0 && shift <= tolerance ? shift : 0;
    }
    if (x == 0 && !takes_zero()) return undefined;
    if (kind == Kind::power) return std::pow(x, exponent);
    return kind == Kind::logarithm ? std::log(x) : std::exp(x);
  }
};

/// Of a column of sorted values.
template <class R>
EIGENTILE_HOST_DEVICE R largest_magnitude(Tile<const R> values, Index member) {
  return values.rows == 0 ? 0
                          : std::max(std::abs(values(0, member)), std::abs(values(values.rows - 1, member)));
}

template <class R>
struct ApplyToEntry {
  SpectralFunction function;
  Tile<const R> values;
  Tile<R> weights;
  batch::StatusRow statuses;

  EIGENTILE_HOST_DEVICE void operator()(Index i, Index member) const {
    const double weight = function(values(i, member), largest_magnitude(values, member));
    weights(i, member) = static_cast<R>(weight);
    // The values of a member that has already failed mean nothing.
    if (std::isnan(weight) && statuses[member] == Status::ok)
      statuses.set(member, Status::not_positive_definite);
  }
};

/// What a member's sorted values say of it. Either result may be empty.
template <class R>
struct SummarizeMember {
  Cutoff cutoff;
  Tile<const R> values;
  Tile<Index> ranks;
  Tile<R> conditions;

  constexpr Index members() const { return std::max(ranks.cols, conditions.cols); }
  EIGENTILE_HOST_DEVICE void operator()(Index, Index member) const {
    const R largest = largest_magnitude(values, member);
    R least = largest;
    Index rank = 0;
    for (Index i = 0; i < values.rows; ++i) {
      least = std::min(least, std::abs(values(i, member)));
      rank += cutoff.keeps(values(i, member), largest) ? 1 : 0;
    }
    if (!ranks.empty()) ranks[member] = rank;
    if (!conditions.empty())
      conditions[member] = least > 0 ? largest / least : std::numeric_limits<R>::infinity();
  }
};

template <class T>
struct ScaleEntry {
  View<const T> first;
  Index member_stride;
  const Real<T>* weights;
  Tile<T> scaled;

  constexpr void operator()(Index i, Index member, Index j) const {
    const Index column = member * first.cols + j;
    const T entry = (&first(i, j))[member * member_stride];
    scaled(i, column) = (first.conjugated ? conjugate(entry) : entry) * weights[column];
  }
};

template <class T>
constexpr void mirror_entry(Tile<T> member, Index i, Index j) {
  if (i < j) member(i, j) = conjugate(member(j, i));
  if (i == j) member(i, i) = real_part(member(i, i));
}

/// Each column of `values` is sorted. A member with one outside the function's domain gets the status
/// `not_positive_definite`.
template <class R>
void apply_function(const CpuContext&, SpectralFunction, Tile<const R> values, Tile<R> weights,
                    batch::StatusRow);
template <class R>
void apply_function(const CudaContext&, SpectralFunction, Tile<const R> values, Tile<R> weights,
                    batch::StatusRow);

template <class R>
void summarize(const CpuContext&, const SummarizeMember<R>&);
template <class R>
void summarize(const CudaContext&, const SummarizeMember<R>&);

/// Multiplies each column by its weight. The source's members are `member_stride` entries apart.
template <class T>
void scale_columns(const CpuContext&, View<const T> first, Index member_stride, const Real<T>* weights,
                   Tile<T> scaled);
template <class T>
void scale_columns(const CudaContext&, View<const T> first, Index member_stride, const Real<T>* weights,
                   Tile<T> scaled);

/// Makes each square member Hermitian, from its lower triangle.
template <class T>
void mirror_lower(const CpuContext&, Tile<T> members);
template <class T>
void mirror_lower(const CudaContext&, Tile<T> members);

}  // namespace eigentile::kernels
