// Whole solves of every member of a chunk. No member is empty. The results' shapes say how much is wanted:
// an empty one is not computed. Each member gets a status, and a failed one's results may hold anything.
#pragma once

#include <eigentile/context.hpp>

#include "kernels/batch/members.hpp"
#include "kernels/batch/status_row.hpp"

namespace eigentile::kernels::batch {

/// On a GPU, eigh uses implicit QR up to this order, and divide and conquer or bisection above it.
inline constexpr Index largest_iterated_order = 96;

/// Above that order, the entries in which a GPU lays out one member's reflectors for its tensor cores.
template <class T>
constexpr Index transform_back_squares(Index order) {
  const Index chunks = ceil_div(order, 32);
  return chunks * (chunks + 2) * 32 * 32 * (std::same_as<Real<T>, float> ? 2 : 1);
}

/// Reads the lower triangle, and gives the eigenpairs from position `first` on.
template <class T>
void eigh(const CpuContext&, const Members<T>& a, Index first, Packed<Real<T>> values, Packed<T> vectors,
          StatusRow);
template <class T>
void eigh(const CudaContext&, const Members<T>& a, Index first, Packed<Real<T>> values, Packed<T> vectors,
          StatusRow);

template <class T>
void svd(const CpuContext&, const Members<T>& a, Packed<T> u, Packed<Real<T>> s, Packed<T> vh, StatusRow);
template <class T>
void svd(const CudaContext&, const Members<T>& a, Packed<T> u, Packed<Real<T>> s, Packed<T> vh, StatusRow);

template <class T>
void qr(const CpuContext&, const Members<T>& a, Packed<T> q, Packed<T> r, StatusRow);
template <class T>
void qr(const CudaContext&, const Members<T>& a, Packed<T> q, Packed<T> r, StatusRow);

template <class T>
void eig(const CpuContext&, const Members<T>& a, Packed<Complex<T>> values, Packed<Complex<T>> vectors,
         StatusRow);
template <class T>
void eig(const CudaContext&, const Members<T>& a, Packed<Complex<T>> values, Packed<Complex<T>> vectors,
         StatusRow);

template <class T>
struct Solutions {
  Packed<T> x;
  Packed<Real<T>> residuals;
  Index* ranks = nullptr;
  Packed<Real<T>> singular_values;
};

template <class T>
void lstsq(const CpuContext&, const Members<T>& a, const Members<T>& b, double rcond, Solutions<T>,
           StatusRow);
template <class T>
void lstsq(const CudaContext&, const Members<T>& a, const Members<T>& b, double rcond, Solutions<T>,
           StatusRow);

}  // namespace eigentile::kernels::batch
