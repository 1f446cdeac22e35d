// Whole solves of every member of a chunk. No member is empty. The results' shapes say how much is wanted:
// an empty one is not computed. Each member gets a status, and a failed one's results may hold anything.
#pragma once

#include <eigentile/context.hpp>
#include <eigentile/status.hpp>

#include "kernels/batch/members.hpp"

namespace eigentile::kernels::batch {

/// On a GPU, eigh uses implicit QR up to this order, and divide and conquer or bisection above it.
inline constexpr Index largest_iterated_order = 96;
/// On a GPU, qr works in panels if both sides are longer than this.
inline constexpr Index largest_unblocked_order = 96;

/// Reads the lower triangle, and gives the eigenpairs from position `first` on.
template <class T>
void eigh(const CpuContext&, const Members<T>& a, Index first, Packed<Real<T>> values, Packed<T> vectors,
          Status*);
template <class T>
void eigh(const CudaContext&, const Members<T>& a, Index first, Packed<Real<T>> values, Packed<T> vectors,
          Status*);

template <class T>
void svd(const CpuContext&, const Members<T>& a, Packed<T> u, Packed<Real<T>> s, Packed<T> vh, Status*);
template <class T>
void svd(const CudaContext&, const Members<T>& a, Packed<T> u, Packed<Real<T>> s, Packed<T> vh, Status*);

template <class T>
void qr(const CpuContext&, const Members<T>& a, Packed<T> q, Packed<T> r, Status*);
template <class T>
void qr(const CudaContext&, const Members<T>& a, Packed<T> q, Packed<T> r, Status*);

template <class T>
void eig(const CpuContext&, const Members<T>& a, Packed<Complex<T>> values, Packed<Complex<T>> vectors,
         Status*);
template <class T>
void eig(const CudaContext&, const Members<T>& a, Packed<Complex<T>> values, Packed<Complex<T>> vectors,
         Status*);

/// Balancing can spoil eigenvectors. Where they miss this residual, in units of n epsilon times the matrix's
/// norm, `eig` starts again without it.
inline constexpr double balanced_residual_limit = 2;

template <class T>
struct Solutions {
  Packed<T> x;
  Packed<Real<T>> residuals;
  Index* ranks = nullptr;
  Packed<Real<T>> singular_values;
};

template <class T>
void lstsq(const CpuContext&, const Members<T>& a, const Members<T>& b, double rcond, Solutions<T>, Status*);
template <class T>
void lstsq(const CudaContext&, const Members<T>& a, const Members<T>& b, double rcond, Solutions<T>, Status*);

/// Fails the operation unless the status is `ok`.
void require_ok(const CpuContext&, const Status*);
void require_ok(const CudaContext&, const Status*);

/// Stores the fault of a member that has failed, if there is one. `statuses` is a row.
void flag_failures(const CpuContext&, Tile<const Status> statuses, Fault* flag);
void flag_failures(const CudaContext&, Tile<const Status> statuses, Fault* flag);

constexpr Fault fault_of(Status failure) {
  return failure == Status::non_finite ? Fault::non_finite : Fault::numerical;
}

}  // namespace eigentile::kernels::batch
