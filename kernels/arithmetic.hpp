// Scalar arithmetic that reads the same for real and complex types, on the host and on a GPU.
#pragma once

#include <cmath>
#include <eigentile/scalar.hpp>
#include <limits>

#ifdef __CUDACC__
#define EIGENTILE_HOST_DEVICE __host__ __device__
#else
#define EIGENTILE_HOST_DEVICE
#endif
#define EIGENTILE_ALWAYS_INLINE EIGENTILE_HOST_DEVICE inline __attribute__((always_inline))

namespace eigentile::kernels {

template <class T>
constexpr Real<T> real_part(const T& x) {
  if constexpr (is_complex<T>) {
    return x.real();
  } else {
    return x;
  }
}

template <class T>
constexpr Real<T> imag_part([[maybe_unused]] const T& x) {
  if constexpr (is_complex<T>) {
    return x.imag();
  } else {
    return 0;
  }
}

/// A real T drops the imaginary part.
template <class T, class Part>
constexpr T from_parts(Part real, [[maybe_unused]] Part imag) {
  if constexpr (is_complex<T>) {
    return T(static_cast<Real<T>>(real), static_cast<Real<T>>(imag));
  } else {
    return static_cast<T>(real);
  }
}

template <class T>
constexpr T conjugate(const T& x) {
  return from_parts<T>(real_part(x), -imag_part(x));
}

template <class T>
constexpr Real<T> squared_magnitude(const T& x) {
  if constexpr (is_complex<T>) {
    return x.real() * x.real() + x.imag() * x.imag();
  } else {
    return x * x;
  }
}

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The larger magnitude of the two parts, which cannot overflow. Infinite for NaN.
template <class T>
EIGENTILE_HOST_DEVICE double largest_part(const T& x) {
  const double real = std::abs(real_part(x));
  const double imag = std::abs(imag_part(x));
  if (!(real < infinity && imag < infinity)) return infinity;
  return real > imag ? real : imag;
}

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

/// Chooses among a routine's four versions.
template <class T>
constexpr auto for_type(auto single, auto twice, auto complex_single, auto complex_twice) {
  if constexpr (std::same_as<T, float>) {
    return single;
  } else if constexpr (std::same_as<T, double>) {
    return twice;
  } else if constexpr (std::same_as<Real<T>, float>) {
    return complex_single;
  } else {
    return complex_twice;
  }
}

}  // namespace eigentile::kernels
