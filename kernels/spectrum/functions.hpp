// The steps from a decomposition to V f(w) V^H. Each takes the members of a chunk side by side, or one
// matrix.
#pragma once

#include <algorithm>
#include <eigentile/tile.hpp>

#include "kernels/batch/status_row.hpp"

namespace eigentile::kernels {

/// f(w + shift)
struct SpectralFunction {
  enum class Kind { power, logarithm, exponential };
  Kind kind = Kind::power;
  double exponent = 1;
  double shift = 0;
  /// How far below zero rounding may have put an eigenvalue, relative to the largest magnitude.
  double noise = 0;

  EIGENTILE_HOST_DEVICE bool takes_negatives() const {
    return kind == Kind::exponential || (kind == Kind::power && exponent == std::floor(exponent));
  }
  constexpr bool takes_zero() const {
    return kind == Kind::exponential || (kind == Kind::power && exponent >= 0);
  }

  /// NaN where the function is not defined.
  EIGENTILE_HOST_DEVICE double operator()(double value, double largest) const {
    constexpr double undefined = std::numeric_limits<double>::quiet_NaN();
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

template <class R>
struct ApplyToEntry {
  SpectralFunction function;
  Tile<const R> values;
  Tile<R> weights;
  batch::StatusRow statuses;

  EIGENTILE_HOST_DEVICE void operator()(Index i, Index member) const {
    const R largest = std::max(std::abs(values(0, member)), std::abs(values(values.rows - 1, member)));
    const double weight = function(values(i, member), largest);
    weights(i, member) = static_cast<R>(weight);
    // The values of a member that has already failed mean nothing.
    if (std::isnan(weight) && statuses[member] == Status::ok)
      statuses.set(member, Status::not_positive_definite);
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
