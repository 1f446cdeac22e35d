// The stages of eigh for members above `largest_iterated_order`. Each takes all members of a chunk at once.
#pragma once

#include "kernels/cuda/batch/team.cuh"

namespace eigentile::kernels::batch {

/// The members as one tridiagonal matrix, with zeros where they meet. One that is not finite counts as zero.
struct Tridiagonals {
  Index count;
  Index order;
  /// The diagonal, and the entries beside it.
  Tile<double> diagonals;
  /// From `load`.
  int* exponents;
};

template <class T>
struct Reflectors {
  /// Laid out as `Strips`. Reflector j lies below the diagonal in column j, its leading one included.
  Packed<T> strips;
  Packed<T> taus;
};

template <class T>
struct Reduction {
  Tridiagonals tridiagonals;
  Reflectors<T> reflectors;
};

template <class T>
Reduction<T> reduce_to_tridiagonal(const CudaContext&, const Members<T>& a, StatusRow statuses);

/// The eigenvalues from position `first` on.
template <class R>
void bisect(const CudaContext&, const Tridiagonals&, Index first, Packed<R> values);

/// A member's entries of `work`.
constexpr Index divide_and_conquer_work(Index order) { return 3 * order * (order + 1); }

/// The eigenpairs from position `first` on.
template <class T>
void divide_and_conquer(const CudaContext&, const Tridiagonals&, Index first, Packed<Real<T>> values,
                        Packed<T> vectors, Real<T>* work);

/// The reflectors that one GEMM applies.
template <class T>
inline constexpr int reflectors_at_once = is_complex<T> ? 32 : 64;

template <class T>
constexpr Index transform_back_work(Index order) {
  return std::max(transform_back_squares<T>(order),
                  reflectors_at_once<T> * (3 * order + reflectors_at_once<T>));
}

/// Multiplies the vectors by the reflectors, and gives them their sign convention.
template <class T>
void transform_back(const CudaContext&, const Reflectors<T>&, Index count, Packed<T> vectors, T* work);

/// The multiplication alone. False, with nothing queued, if the GPU lacks the tensor cores for it.
template <class T>
bool try_tensor_transform_back(const CudaContext&, const Reflectors<T>&, Index count, Packed<T> vectors,
                               T* work);

}  // namespace eigentile::kernels::batch
