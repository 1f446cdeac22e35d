// Matrices defined entry by entry, in code that runs on the host and in a kernel alike.
#pragma once

#include <cmath>
#include <cstdint>
#include <eigentile/matrix.hpp>
#include <numbers>
#include <variant>

#ifdef __CUDACC__
#define EIGENTILE_ANYWHERE __host__ __device__
#else
#define EIGENTILE_ANYWHERE
#endif

namespace eigentile::bench {

/// Holds any scalar exactly. Unlike std::complex, it works in device code.
struct Entry {
  double real = 0;
  double imag = 0;

  EIGENTILE_ANYWHERE double magnitude() const { return std::sqrt(real * real + imag * imag); }
};

/// A Matrix of any scalar type, read and written as Entry. It does not own the elements.
class Entries {
 public:
  template <Scalar T>
  Entries(const Matrix<T>& matrix)
      : rows(matrix.rows()),
        cols(matrix.cols()),
        device(matrix.device()),
        data_(matrix.data()),
        is_double_(std::same_as<Real<T>, double>),
        is_complex_(is_complex<T>) {}

  EIGENTILE_ANYWHERE Entry load(Index i, Index j) const {
    const Index at = i + j * rows;
    return is_complex_ ? Entry{load_part(2 * at), load_part(2 * at + 1)} : Entry{load_part(at), 0};
  }

  /// A real matrix drops the imaginary part.
  EIGENTILE_ANYWHERE void store(Index i, Index j, Entry entry) const {
    const Index at = i + j * rows;
    store_part(is_complex_ ? 2 * at : at, entry.real);
    if (is_complex_) store_part(2 * at + 1, entry.imag);
  }

  Index rows;
  Index cols;
  Device device;

 private:
  EIGENTILE_ANYWHERE double load_part(Index at) const {
    return is_double_ ? static_cast<double*>(data_)[at] : static_cast<float*>(data_)[at];
  }
  EIGENTILE_ANYWHERE void store_part(Index at, double value) const {
    if (is_double_) {
      static_cast<double*>(data_)[at] = value;
    } else {
      static_cast<float*>(data_)[at] = static_cast<float>(value);
    }
  }

  void* data_;
  bool is_double_;
  bool is_complex_;
};

/// Standard normal parts, each a function of its position alone, so every run sees the same matrix.
struct Gaussian {
  bool hermitian = false;
  /// Of the square members that stand side by side. Zero for one matrix.
  Index order = 0;

  EIGENTILE_ANYWHERE Entry operator()(Index i, Index j) const {
    const Index col = order == 0 ? j : j % order;
    if (!hermitian || i > col) return draw(i, j);
    const Entry mirror = draw(col, j - col + i);
    return {mirror.real, i == col ? 0 : -mirror.imag};
  }

 private:
  /// The Box-Muller transform.
  EIGENTILE_ANYWHERE static Entry draw(Index row, Index col) {
    const auto position = static_cast<std::uint64_t>(col << 32 | row);
    const double radius = std::sqrt(-2 * std::log(uniform(2 * position)));
    const double angle = 2 * std::numbers::pi * uniform(2 * position + 1);
    return {radius * std::cos(angle), radius * std::sin(angle)};
  }

  /// Output number `n` of the SplitMix64 generator, in (0, 1].
  EIGENTILE_ANYWHERE static double uniform(std::uint64_t n) {
    std::uint64_t bits = (n + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    bits ^= bits >> 31;
    return static_cast<double>((bits >> 11) + 1) * 0x1p-53;
  }
};

struct Identity {
  EIGENTILE_ANYWHERE Entry operator()(Index i, Index j) const { return {i == j ? 1.0 : 0.0, 0}; }
};

struct CopyOf {
  Entries source;

  EIGENTILE_ANYWHERE Entry operator()(Index i, Index j) const { return source.load(i, j); }
};

struct UpperTriangleOf {
  Entries source;

  EIGENTILE_ANYWHERE Entry operator()(Index i, Index j) const { return i <= j ? source.load(i, j) : Entry{}; }
};

/// source diag(scales), for real scales.
struct ScaledColumnsOf {
  Entries source;
  Entries scales;

  EIGENTILE_ANYWHERE Entry operator()(Index i, Index j) const {
    const Entry entry = source.load(i, j);
    const double scale = scales.load(j, 0).real;
    return {scale * entry.real, scale * entry.imag};
  }
};

using Formula = std::variant<Gaussian, Identity, CopyOf, UpperTriangleOf, ScaledColumnsOf>;

}  // namespace eigentile::bench
