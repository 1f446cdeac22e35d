// A thread for each member, in one launch, so no lane waits for another's sums. The commonest orders are
// compiled apart. Bound by the issue of instructions.
#include "kernels/cuda/batch/tiny_spectra.cuh"

#include "kernels/batch/tiny_spectra.hpp"
#include "kernels/cuda/batch/own_matrix.cuh"

namespace eigentile::kernels::batch {
namespace {

using namespace tiny;

constexpr int warps = 2;
/// Beyond these, a block for each member is faster, or too few warps fit on a multiprocessor.
constexpr Index largest_order = 8;
constexpr Index most_bytes = 48 << 10;

/// `order` is zero, or the members'.
template <class T, int order>
__global__ __launch_bounds__(warps* warp_size) void eigh_kernel(Members<T> members, int warp_bytes, int first,
                                                                Packed<Real<T>> values, Packed<T> vectors,
                                                                StatusRow statuses) {
  const int n = order > 0 ? order : static_cast<int>(members.rows());
  OwnMemory memory = OwnMemory::of_warp(warp_bytes);
  const EighArrays<T> arrays(memory, n, !vectors.empty());
  const Index k = std::min(global_thread(), members.count() - 1);
  const Status status = solve_eigh(members[k], arrays);
  if (global_thread() == k) statuses.set(k, status);
  store_together(arrays.diagonals.corner(first, 0), values, members.count());
  store_together(arrays.z.corner(0, first), vectors, members.count());
}

/// `order` is zero, or that of square members.
template <class T, int order>
__global__ __launch_bounds__(warps* warp_size) void svd_kernel(Members<T> members, int warp_bytes,
                                                               Packed<T> u, Packed<Real<T>> s, Packed<T> vh,
                                                               StatusRow statuses) {
  const bool wide = order == 0 && members.rows() < members.cols();
  const Members<T> tall = wide ? members.adjoint() : members;
  const int m = order > 0 ? order : static_cast<int>(tall.rows());
  const int n = order > 0 ? order : static_cast<int>(tall.cols());
  OwnMemory memory = OwnMemory::of_warp(warp_bytes);
  const SvdArrays<T> arrays(memory, m, n, static_cast<int>(wide ? vh.rows : u.cols));
  const Index k = std::min(global_thread(), members.count() - 1);
  const Status status = solve_svd(tall[k], wide, arrays);
  if (global_thread() == k) statuses.set(k, status);
  store_together(arrays.diagonals, s, members.count());
  store_together(wide ? arrays.right : arrays.left, u, members.count());
  store_together((wide ? arrays.left : arrays.right).transposed(), vh, members.count());
}

template <class Arrays, class... Sizes>
int bytes_for_warp(Sizes... sizes) {
  OwnMemory memory;
  Arrays(memory, static_cast<int>(sizes)...);
  return static_cast<int>(memory.next);
}

Grid grid_for(Index count, int warp_bytes) {
  const int used = warps * warp_bytes <= most_bytes ? warps : 1;
  return {ceil_div(count, used * warp_size), used * warp_size, static_cast<std::size_t>(used * warp_bytes)};
}

}  // namespace

template <class T>
bool try_tiny_eigh(const CudaContext& context, const Members<T>& a, Index first, Packed<Real<T>> values,
                   Packed<T> vectors, StatusRow statuses) {
  using N = Native<T>;
  const Index n = a.rows();
  if (n > largest_order) return false;
  const int bytes = bytes_for_warp<EighArrays<N>>(n, !vectors.empty());
  if (bytes > most_bytes) return false;
  launch(context, n == 2 ? eigh_kernel<N, 2> : (n == 3 ? eigh_kernel<N, 3> : eigh_kernel<N, 0>),
         grid_for(a.count(), bytes), as_native(a), bytes, static_cast<int>(first), values, as_native(vectors),
         statuses);
  return true;
}

template <class T>
bool try_tiny_svd(const CudaContext& context, const Members<T>& a, Packed<T> u, Packed<Real<T>> s,
                  Packed<T> vh, StatusRow statuses) {
  using N = Native<T>;
  const Index m = std::max(a.rows(), a.cols());
  const Index n = std::min(a.rows(), a.cols());
  if (m * n > largest_order * largest_order) return false;
  const int bytes = bytes_for_warp<SvdArrays<N>>(m, n, a.rows() < a.cols() ? vh.rows : u.cols);
  if (bytes > most_bytes) return false;
  const Index order = m == n ? n : 0;
  launch(context, order == 2 ? svd_kernel<N, 2> : (order == 3 ? svd_kernel<N, 3> : svd_kernel<N, 0>),
         grid_for(a.count(), bytes), as_native(a), bytes, as_native(u), s, as_native(vh), statuses);
  return true;
}

#define INSTANTIATE(T)                                                                                     \
  template bool try_tiny_eigh<T>(const CudaContext&, const Members<T>&, Index, Packed<Real<T>>, Packed<T>, \
                                 StatusRow);                                                               \
  template bool try_tiny_svd<T>(const CudaContext&, const Members<T>&, Packed<T>, Packed<Real<T>>,         \
                                Packed<T>, StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
