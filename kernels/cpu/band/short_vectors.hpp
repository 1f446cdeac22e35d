// For vectors so short that a BLAS call would cost as much as its work.
#pragma once

#include "kernels/arithmetic.hpp"

namespace eigentile::kernels {

/// x^H y
template <class T>
T dot(const T* x, const T* y, Index size) {
  Real<T> real = 0;
  Real<T> imag = 0;
#pragma omp simd reduction(+ : real, imag)
  for (Index i = 0; i < size; ++i) {
    const T term = conjugate(x[i]) * y[i];
    real += real_part(term);
    imag += imag_part(term);
  }
  return from_parts<T>(real, imag);
}

template <class T>
void add_multiple(T factor, const T* x, T* y, Index size) {
#pragma omp simd
  for (Index i = 0; i < size; ++i) y[i] += factor * x[i];
}

}  // namespace eigentile::kernels
