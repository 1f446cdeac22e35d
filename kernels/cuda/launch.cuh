// Launching kernels on a task's stream, and the device's view of our types.
#pragma once

#include <cuda_runtime.h>

// Products and quotients without the special cases for Inf, as in BLAS.
#define LIBCUDACXX_ENABLE_SIMPLIFIED_COMPLEX_OPERATIONS
#include <algorithm>
#include <cuda/std/complex>
#include <eigentile/context.hpp>
#include <eigentile/error.hpp>
#include <string>

#include "kernels/arithmetic.hpp"
#include "kernels/cuda/member_offsets.cuh"

namespace eigentile::kernels {

template <class T>
using Native = std::conditional_t<is_complex<T>, cuda::std::complex<Real<T>>, T>;

template <class T>
using Wide = std::conditional_t<is_complex<T>, cuda::std::complex<double>, double>;

template <class T>
Tile<Native<T>> native(Tile<T> a) {
  return {reinterpret_cast<Native<T>*>(a.data), a.rows, a.cols, a.ld};
}
template <class T>
Tile<const Native<T>> native(Tile<const T> a) {
  return {reinterpret_cast<const Native<T>*>(a.data), a.rows, a.cols, a.ld};
}
template <class T>
View<const Native<T>> native(View<const T> a) {
  return {reinterpret_cast<const Native<T>*>(a.data),
          a.rows,
          a.cols,
          a.row_stride,
          a.col_stride,
          a.device,
          a.conjugated};
}
template <class T>
Native<T> native_scalar(T x) {
  return from_parts<Native<T>>(real_part(x), imag_part(x));
}

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw ResourceError(std::string("a kernel could not be launched: ") + cudaGetErrorString(status));
}

struct Grid {
  Index blocks = 1;
  int threads = 256;
  std::size_t shared_bytes = 0;
  /// For kernels whose blocks wait for each other: all are resident at once, whoever else uses the GPU.
  bool cooperative = false;
};

/// For a kernel that gives each of `count` items its own `threads_per_item` threads.
inline Grid one_per_item(Index count, int threads_per_item = 1) {
  constexpr int threads = 128;
  return {ceil_div(count * threads_per_item, threads), threads};
}

/// Raises the kernel's limit on dynamic shared memory, on the current GPU. The limit never falls, as another
/// thread may be about to launch the kernel with more, or a CUDA graph may hold such a launch.
void allow_shared_bytes(const void* kernel, std::size_t bytes);

/// The compute capability whose instructions kernels may use: the GPU's, or that of older code that it runs.
int usable_capability(const CudaContext& context);

/// How many blocks one multiprocessor holds at once.
template <class... Parameters>
int resident_blocks(void (*kernel)(Parameters...), int threads, std::size_t shared_bytes = 0) {
  allow_shared_bytes(reinterpret_cast<const void*>(kernel), shared_bytes);
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes));
  return blocks;
}

inline Index members_of(const CudaContext& context) {
  return context.lockstep() == nullptr ? 1 : context.lockstep()->members();
}

/// With a row of the grid for each of `members`.
void launch_rows(const CudaContext& context, const void* kernel, Grid grid, Index members, void** arguments);

template <class... Parameters>
void launch(const CudaContext& context, void (*kernel)(Parameters...), Grid grid,
            std::type_identity_t<Parameters>... arguments) {
  void* addresses[] = {&arguments...};
  launch_rows(context, reinterpret_cast<const void*>(kernel), grid, 1, addresses);
}

template <class... Parameters>
void launch(const CudaContext& context, void (*kernel)(MemberOffsets, Parameters...), Grid grid,
            std::type_identity_t<Parameters>... arguments) {
  MemberOffsets offsets(context.lockstep(), arguments...);
  void* addresses[] = {&offsets, &arguments...};
  launch_rows(context, reinterpret_cast<const void*>(kernel), grid, members_of(context), addresses);
}

void set_to_zero(const CudaContext& context, void* memory, std::size_t bytes);

template <class T>
T* zeroed_scratch(const CudaContext& context, Index count) {
  T* memory = context.scratch<T>(count).data;
  set_to_zero(context, memory, count * sizeof(T));
  return memory;
}

/// Two arrays in transient scratch memory. A's size is a multiple of B's alignment.
template <class A, class B>
std::pair<A*, B*> transient_arrays(const CudaContext& context, Index a_count, Index b_count) {
  auto* const a = reinterpret_cast<A*>(context.transient_scratch(a_count * sizeof(A) + b_count * sizeof(B)));
  return {a, reinterpret_cast<B*>(a + a_count)};
}

/// The block's one T in shared memory, uninitialised even if its members have constructors.
template <class T>
__device__ T& shared_instance() {
  __shared__ __align__(16) unsigned char storage[sizeof(T)];
  return *reinterpret_cast<T*>(storage);
}

/// The bytes that `Grid::shared_bytes` asked for.
template <class T>
__device__ T* dynamic_shared() {
  extern __shared__ __align__(16) unsigned char dynamic_storage[];
  return reinterpret_cast<T*>(dynamic_storage);
}

__device__ inline Index global_thread() { return static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x; }

template <class Action>
__global__ void for_each_entry_kernel(MemberOffsets offsets, Index rows, Index cols, Action action) {
  offsets.apply(rows, cols, action);
  const Index entry = global_thread();
  if (entry < rows * cols) action(entry % rows, entry / rows);
}

/// Calls `action(i, j)` on a thread of its own for every entry. For the steps that take no time.
template <class Action>
void for_each_entry(const CudaContext& context, Index rows, Index cols, Action action) {
  launch(context, for_each_entry_kernel<Action>, one_per_item(rows * cols), rows, cols, action);
}

}  // namespace eigentile::kernels
