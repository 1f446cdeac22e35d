// For a few small members on a GPU. Jacobi's method takes several times the work of a reduction and implicit
// QR, but half a member's columns are rotated at once, and it is one launch.
#pragma once

#include "kernels/batch/solvers.hpp"

namespace eigentile::kernels::batch {

inline constexpr Index largest_jacobi_order = 32;
/// Up to it, one thread does a whole member sooner.
inline constexpr Index most_entries_for_a_thread = 16;

/// Its extra work costs no time only where the type's arithmetic is fast. For `rows` >= `cols`.
constexpr bool suits_jacobi(Index rows, Index cols, Index element_size, bool is_double, GpuLimits limits) {
  // Beyond this, a pass of one warp over a column takes longer than the tiled algorithm's QR saves.
  constexpr Index most_rows = 1024;
  return cols > 1 && cols <= largest_jacobi_order && rows * cols > most_entries_for_a_thread &&
         rows <= most_rows && (limits.has_fast_fp64 || !is_double) &&
         (rows + 2 * cols + 4) * (cols + 1) * element_size <= limits.shared_memory;
}

// As `eigh` and `svd`. False, with nothing queued, for a problem that does not suit them.

template <class T>
bool try_jacobi_eigh(const CudaContext&, const Members<T>& a, Index first, Packed<Real<T>> values,
                     Packed<T> vectors, StatusRow);

template <class T>
bool try_jacobi_svd(const CudaContext&, const Members<T>& a, Packed<T> u, Packed<Real<T>> s, Packed<T> vh,
                    StatusRow);

}  // namespace eigentile::kernels::batch
