// Moving matrices: with transposition, conversion, and scaling by the powers of two of safe_range.hpp.
#pragma once

#include <algorithm>
#include <eigentile/context.hpp>

#include "kernels/safe_range.hpp"

namespace eigentile::kernels {

/// Which entries of a source are read.
struct Part {
  enum class Kind {
    all,
    /// The rest counts as zero.
    upper,
    lower,
    /// The lower triangle stands for the upper one too, and the diagonal is real.
    hermitian,
  };
  Kind kind = Kind::all;
  /// For `upper` and `lower`: the row in which the diagonal meets the first column.
  Index diagonal = 0;
};

/// Each is a result of `measure`, or empty for one. Only their exponents count.
struct Scaling {
  Tile<const double> divide_by{};
  Tile<const double> multiply_by{};
};

/// In two factors, as one double cannot span the distance between the extremes.
struct ScaleFactor {
  double first = 1;
  double second = 1;
};

/// Zero if the input was not finite, so that the kernels which are already queued behind it get zeros.
inline EIGENTILE_HOST_DEVICE ScaleFactor scale_factor(const Scaling& scaling) {
  const double divisor = scaling.divide_by.empty() ? 1 : scaling.divide_by[0];
  const double multiplier = scaling.multiply_by.empty() ? 1 : scaling.multiply_by[0];
  if (!(divisor < infinity && multiplier < infinity) || divisor == 0 || multiplier == 0) return {0, 0};
  const int exponent = std::clamp(std::ilogb(multiplier) - std::ilogb(divisor), -2044, 2044);
  return {std::ldexp(1.0, exponent / 2), std::ldexp(1.0, exponent - exponent / 2)};
}

template <class S>
constexpr S entry_of(const View<const S>& source, Part part, Index i, Index j) {
  const auto read = [&](Index row, Index col, bool conjugated) {
    return conjugated ? conjugate(source(row, col)) : source(row, col);
  };
  if (part.kind == Part::Kind::upper && i > j + part.diagonal) return S{};
  if (part.kind == Part::Kind::lower && i < j + part.diagonal) return S{};
  if (part.kind == Part::Kind::hermitian && i <= j) {
    return i == j ? S(real_part(source(i, i))) : read(j, i, !source.conjugated);
  }
  return read(i, j, source.conjugated);
}

template <class T, class S>
constexpr T scaled(const S& x, ScaleFactor factor) {
  if (factor.first == 0) return T{};
  return from_parts<T>(real_part(x) * factor.first * factor.second,
                       imag_part(x) * factor.first * factor.second);
}

/// Whether to walk down columns, or along rows, to read memory in order.
template <class S>
constexpr bool columns_are_denser(const View<const S>& source) {
  const auto length = [](Index stride) { return stride < 0 ? -stride : stride; };
  return length(source.row_stride) <= length(source.col_stride);
}

/// Sets `magnitude` to the divisor that brings the exponent of the largest real or imaginary part between
/// zero and `highest`. For a `highest` of zero that is this part itself. A source that is not finite gives
/// infinity, and fails the operation with NonFiniteInput.
template <class T>
void measure(const CpuContext&, View<const T> source, Part part, Tile<double> magnitude, int highest = 0);
template <class T>
void measure(const CudaContext&, View<const T> source, Part part, Tile<double> magnitude, int highest = 0);

/// What `measure` makes of a largest part. Its exponent never falls as that part grows.
inline EIGENTILE_HOST_DEVICE double magnitude_of(double largest, int highest) {
  if (largest == 0 || largest == infinity) return largest;
  return std::ldexp(largest, excess_exponent(largest, highest) - std::ilogb(largest));
}

/// A complex source loses its imaginary part in a real target.
template <class S, class T>
void copy(const CpuContext&, View<const S> source, Tile<T> target, Part part = {}, Scaling scaling = {});
template <class S, class T>
void copy(const CudaContext&, View<const S> source, Tile<T> target, Part part = {}, Scaling scaling = {});

/// Zeros, and `diagonal` on the diagonal that meets the first column in row `first_row`.
template <class T>
void fill(const CpuContext&, Tile<T> target, std::type_identity_t<T> diagonal = {}, Index first_row = 0);
template <class T>
void fill(const CudaContext&, Tile<T> target, std::type_identity_t<T> diagonal = {}, Index first_row = 0);

/// Expands `X(S, T)` for the pairs of types that `copy` converts between.
// clang-format off
#define EIGENTILE_FOR_EACH_CONVERSION(X)                                                    \
  X(float, float) X(double, float) X(std::complex<float>, std::complex<float>)              \
  X(float, double) X(double, double) X(std::complex<double>, std::complex<double>)          \
  X(std::complex<float>, double) X(std::complex<double>, double)
// clang-format on

}  // namespace eigentile::kernels
