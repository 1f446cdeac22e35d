// Householder reflectors of at most a band's width, which are applied without BLAS.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/band/band.hpp"
#include "kernels/cpu/band/short_vectors.hpp"
#include "kernels/cpu/lapack.hpp"
#include "kernels/householder/reflector.hpp"

namespace eigentile::kernels {

template <class T>
struct ShortReflector {
  std::array<T, band_width> v{};
  T tau{};

  static ShortReflector load(const T* stored, Index size) {
    ShortReflector h{{}, stored[0]};
    std::copy_n(stored, size, h.v.begin());
    h.v[0] = 1;
    return h;
  }
  void store(T* stored, Index size) const {
    std::copy_n(v.begin(), size, stored);
    stored[0] = tau;
  }
  ShortReflector adjoint() const { return {v, conjugate(tau)}; }
};

/// Clears all but the first entry of a column, from the left, or of a row, from the right.
template <class T>
ShortReflector<T> annihilate(Side side, T* entries, Index stride, Index size) {
  using namespace lapack;
  ShortReflector<T> h;
  for (Index i = 0; i < size; ++i) {
    h.v[i] = side == Side::left ? entries[i * stride] : conjugate(entries[i * stride]);
    entries[i * stride] = 0;
  }
  T head = std::exchange(h.v[0], T{});
  const Real<T> tail = real_part(dot(h.v.data(), h.v.data(), band_width));
  if (is_safe_square(tail) && is_safe_square(tail + squared_magnitude(head))) {
    const auto [beta, tau, scale] = make_reflector(head, tail);
    for (T& entry : h.v) entry *= scale;
    head = beta;
    h.tau = tau;
  } else {
    for_type<T>(slarfg_, dlarfg_, clarfg_, zlarfg_)(Int(size), &head, h.v.data() + 1, Int(1), &h.tau);
  }
  entries[0] = head;
  h.v[0] = 1;
  return h;
}

/// a = H^H a
template <class T>
void reflect_rows(const ShortReflector<T>& h, Tile<T> a) {
  for (Index j = 0; j < a.cols; ++j) {
    add_multiple(-conjugate(h.tau) * dot(h.v.data(), &a(0, j), a.rows), h.v.data(), &a(0, j), a.rows);
  }
}

/// a = a H
template <class T>
void reflect_columns(const ShortReflector<T>& h, Tile<T> a) {
  std::array<T, band_width> product{};
  for (Index j = 0; j < a.cols; ++j) add_multiple(h.v[j], &a(0, j), product.data(), a.rows);
  for (Index j = 0; j < a.cols; ++j)
    add_multiple(-h.tau * conjugate(h.v[j]), product.data(), &a(0, j), a.rows);
}

/// a = H^H a H. Only the lower triangle is kept up to date between steps, but whole columns vectorise better.
template <class T>
void reflect_hermitian(const ShortReflector<T>& h, Tile<T> a) {
  const Index n = a.rows;
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < j; ++i) a(i, j) = conjugate(a(j, i));
    a(j, j) = real_part(a(j, j));
  }
  std::array<T, band_width> w{};
  for (Index j = 0; j < n; ++j) add_multiple(h.tau * h.v[j], &a(0, j), w.data(), n);
  add_multiple(-h.tau * dot(w.data(), h.v.data(), n) / Real<T>(2), h.v.data(), w.data(), n);
  for (Index j = 0; j < n; ++j) {
    const T wj = conjugate(w[j]);
    const T vj = conjugate(h.v[j]);
#pragma omp simd
    for (Index i = 0; i < n; ++i) a(i, j) -= h.v[i] * wj + w[i] * vj;
  }
}

}  // namespace eigentile::kernels
