// Scaling each column by a power of two of its own. That is exact and commutes with QR, and it keeps columns
// whose sizes are further apart than the range of their type.
#pragma once

#include <bit>
#include <cstdint>
#include <eigentile/context.hpp>

#include "kernels/elementwise/copy.hpp"

namespace eigentile::kernels {

/// 2 to the difference of the two exponents. It is zero if either magnitude is zero or not finite, so that
/// the kernels which are already queued behind a bad input get zeros.
inline EIGENTILE_HOST_DEVICE ScaleFactor exponent_ratio(double multiplier, double divisor) {
  if (!(divisor < infinity && multiplier < infinity) || divisor == 0 || multiplier == 0) return {0, 0};
  const auto power_of_two = [](int k) { return std::bit_cast<double>(std::int64_t{k + 1023} << 52); };
  const auto exponent_of = [](double x) {
    const auto biased = static_cast<int>(std::bit_cast<std::int64_t>(x) >> 52);
    return biased > 0 ? biased - 1023 : std::ilogb(x);
  };
  const int exponent = std::clamp(exponent_of(multiplier) - exponent_of(divisor), -2044, 2044);
  return {power_of_two(exponent / 2), power_of_two(exponent - exponent / 2)};
}

/// The parts of a matrix that have one magnitude each.
enum class Per { matrix, row, column };

/// A vector of largest magnitudes. An empty one stands for ones.
struct Magnitudes {
  Tile<const double> values{};
  Per per = Per::matrix;

  constexpr double at(Index i, Index j) const {
    if (values.empty()) return 1;
    return values[per == Per::matrix ? 0 : (per == Per::row ? i : j)];
  }
};

/// Only the exponents of the magnitudes count.
struct Rescaling {
  Magnitudes multiply_by{};
  Magnitudes divide_by{};

  EIGENTILE_HOST_DEVICE ScaleFactor at(Index i, Index j) const {
    return exponent_ratio(multiply_by.at(i, j), divide_by.at(i, j));
  }
  constexpr bool varies_by_row() const { return multiply_by.per == Per::row || divide_by.per == Per::row; }
};

/// The squared magnitude, in a range that single precision cannot leave.
template <class T>
constexpr double wide_square(const T& x) {
  const double real = real_part(x);
  const double imag = imag_part(x);
  return real * real + imag * imag;
}

/// Copies column j with a norm of one, unless it is zero. Returns the norm that it had after scaling by
/// `factor`, which must bring it near one.
template <class T, class Lanes>
EIGENTILE_HOST_DEVICE double normalize_column(const Lanes& lanes, const View<const T>& source, Index j,
                                              ScaleFactor factor, Tile<T> target) {
  lanes.for_each([&](Index i) { target(i, j) = scaled<T>(entry_of(source, {}, i, j), factor); });
  const double norm = std::sqrt(lanes.sum([&](Index i) { return wide_square(target(i, j)); }));
  const ScaleFactor inverse{norm > 0 ? 1 / norm : 0};
  lanes.for_each([&](Index i) { target(i, j) = scaled<T>(target(i, j), inverse); });
  return norm;
}

/// Finds the largest real or imaginary part of each column. One that is not finite gives infinity, and fails
/// the operation with NonFiniteInput.
template <class T>
void measure_columns(const CpuContext&, View<const T> source, Tile<double> largest);
template <class T>
void measure_columns(const CudaContext&, View<const T> source, Tile<double> largest);

template <class T>
void rescale_entries(const CpuContext&, View<const T> source, Rescaling, Tile<T> target);
template <class T>
void rescale_entries(const CudaContext&, View<const T> source, Rescaling, Tile<T> target);

/// `normalize_column` for every column, divided by its magnitude.
template <class T>
void normalize_columns(const CpuContext&, View<const T> source, Magnitudes, Tile<T> target,
                       Tile<double> norms);
template <class T>
void normalize_columns(const CudaContext&, View<const T> source, Magnitudes, Tile<T> target,
                       Tile<double> norms);

}  // namespace eigentile::kernels
