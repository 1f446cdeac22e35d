// The three kernels of iteration.cuh. Replaying is bound by shared memory: a load, a store and a broadcast
// for each rotation and warp.
#include "kernels/cuda/batch/iteration.cuh"

namespace eigentile::kernels::batch {
namespace {

/// Gaussian matrices need about n^2 rotations a side. What does not fit is left to `complete_kernel`.
constexpr Index log_size(Index n) { return 5 * n * n / 4 + 8 * n; }

template <class R>
__device__ void advance(const Iteration<R>& iteration, Index k, Line<R> d, Line<R> e) {
  const Tile<Rotation<R>> logs = iteration.logs[k];
  Sweeps<R> sweeps(iteration.problem, d, e, {logs.cols > 0 ? logs.data : nullptr},
                   {logs.cols > 1 ? logs.data + logs.ld : nullptr});
  if (!sweeps.run(iteration.progress[k], logs.rows)) iteration.statuses.set(k, Status::no_convergence);
}

/// A thread for each member, with the diagonals interleaved in shared memory.
template <class R>
__global__ void record_kernel(Iteration<R> iteration, Index count) {
  const Index k = global_thread();
  if (k >= count || !iteration.is_live(k)) return;
  const int n = iteration.size();
  const int stride = blockDim.x;
  const Line<R> both{dynamic_shared<R>() + threadIdx.x, 2 * n, stride};
  R* stored = iteration.diagonals[k].data;
  for (int i = 0; i < 2 * n; ++i) both[i] = stored[i];
  advance(iteration, k, {&both[0], n, stride}, {&both[n], n, stride});
  for (int i = 0; i < 2 * n; ++i) stored[i] = both[i];
}

/// One sweep on one row, whose entry `x[0]` is in the sweep's first column.
template <class T, class R = Real<T>>
__device__ __forceinline__ void rotate_row(T* x, int stride, const Rotation<R>* rotations, int length) {
  constexpr int ahead = 8;
  T carried = x[0];
  const auto rotate = [&](int k, Rotation<R> rotation, T next) {
    x[k * stride] = rotation.c * carried + rotation.s * next;
    carried = rotation.c * next - rotation.s * carried;
  };
  int k = 0;
  for (; k + ahead <= length; k += ahead) {
    T next[ahead];
    Rotation<R> rotation[ahead];
#pragma unroll
    for (int i = 0; i < ahead; ++i) {
      next[i] = x[(k + i + 1) * stride];
      rotation[i] = rotations[k + i];
    }
#pragma unroll
    for (int i = 0; i < ahead; ++i) rotate(k + i, rotation[i], next[i]);
  }
  for (; k < length; ++k) rotate(k, rotations[k], x[(k + 1) * stride]);
  x[length * stride] = carried;
}

template <class T>
constexpr Index replay_bytes(Index n) {
  return n * static_cast<Index>(warp_size * sizeof(T) + sizeof(Rotation<Real<T>>));
}

/// A warp for each 32 rows of each member.
template <class T, class R = Real<T>>
__global__ void replay_kernel(Iteration<R> iteration, Packed<T> vectors, int side) {
  const int slabs = static_cast<int>(ceil_div(vectors.rows, warp_size));
  const Index k = blockIdx.x / slabs;
  if (!iteration.is_live(k)) return;
  const int n = iteration.size();
  const int row = blockIdx.x % slabs * warp_size + lane_id();
  const Slab<T> stored = slab_of(vectors, k);
  T* mine = dynamic_shared<T>() + lane_id();
  auto* staged = reinterpret_cast<Rotation<R>*>(dynamic_shared<T>() + n * warp_size);
#pragma unroll 8
  for (int j = 0; j < n; ++j) mine[j * warp_size] = row < stored.rows ? stored(row, j) : T{};

  const Rotation<R>* log = &iteration.logs[k](0, side);
  for (Rotation<R> header = *log++; header.s != 0;) {
    const int length = static_cast<int>(std::abs(header.s));
    // The next header comes along.
#pragma unroll 4
    for (int i = lane_id(); i <= length; i += warp_size) staged[i] = log[i];
    __syncwarp();
    // A constant stride goes into the instructions' offsets.
    T* const first = mine + static_cast<int>(header.c) * warp_size;
    header.s > 0 ? rotate_row(first, warp_size, staged, length)
                 : rotate_row(first, -warp_size, staged, length);
    header = staged[length];
    log += length + 1;
    __syncwarp();
  }
  for (int j = 0; row < stored.rows && j < n; ++j) stored(row, j) = mine[j * warp_size];
}

template <class T>
__device__ void replay_in_place(const Rotation<Real<T>>* log, Slab<T> vectors) {
  for (int row = threadIdx.x; row < vectors.rows; row += blockDim.x) {
    for (const auto* header = log; header->s != 0;) {
      const int length = static_cast<int>(std::abs(header->s));
      rotate_row(&vectors(row, static_cast<int>(header->c)), header->s > 0 ? vectors.ld : -vectors.ld,
                 header + 1, length);
      header += length + 1;
    }
  }
}

/// A block for each member: finishes the rare one whose log ran full, and sorts the values by counting.
template <class T, class R = Real<T>>
__global__ void __launch_bounds__(largest_team)
    complete_kernel(Iteration<R> iteration, Packed<T> right, Packed<T> left) {
  const Index k = blockIdx.x;
  const int n = iteration.size();
  if (iteration.statuses.is_settled(k)) return;
  R* d = iteration.diagonals[k].data;
  while (iteration.progress[k].open > 1) {
    __syncthreads();
    if (threadIdx.x == 0) advance(iteration, k, {d, n, 1}, {d + n, n, 1});
    __syncthreads();
    if (!right.empty()) replay_in_place(&iteration.logs[k](0, 0), slab_of(right, k));
    if (!left.empty()) replay_in_place(&iteration.logs[k](0, 1), slab_of(left, k));
  }
  if (!iteration.is_live(k)) return;
  const auto key = [&](int i) { return iteration.problem == Problem::tridiagonal ? d[i] : -std::abs(d[i]); };
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    int position = 0;
    for (int other = 0; other < n; ++other)
      position += key(other) < key(i) || (key(other) == key(i) && other < i);
    iteration.order[k][position] = i;
  }
}

}  // namespace

template <class R>
Iteration<R> reserve_iteration(const CudaContext& context, Problem problem, Index count, Index order,
                               bool vectors, StatusRow statuses) {
  const Index sides = !vectors ? 0 : (problem == Problem::tridiagonal ? 1 : 2);
  const Packed<R> diagonals = packed_scratch<R>(context, count, order, 2);
  Progress* progress = context.scratch<Progress>(count).data;
  const Packed<int> positions = packed_scratch<int>(context, count, order);
  return {problem,   diagonals, progress, packed_scratch<Rotation<R>>(context, count, log_size(order), sides),
          positions, statuses};
}

template <class T>
void diagonalize(const CudaContext& context, const Iteration<Real<T>>& iteration, Index count,
                 Packed<T> right, Packed<T> left) {
  using R = Real<T>;
  const Index n = iteration.diagonals.rows;
  const GpuLimits limits = context.limits();
  const Index member_bytes = 2 * n * static_cast<Index>(sizeof(R));
  if ((right.empty() ? member_bytes : replay_bytes<T>(n)) <= limits.shared_memory) {
    // The lanes of a warp wait for each other's sweeps, so use only as many as it takes to hold all members.
    const Index lanes = std::clamp<Index>(
        std::min(ceil_div(count, 4 * limits.multiprocessors), limits.shared_memory / 8 / member_bytes), 1,
        warp_size);
    launch(context, record_kernel<R>,
           {ceil_div(count, lanes), static_cast<int>(lanes), static_cast<std::size_t>(lanes * member_bytes)},
           iteration, count);
    for (int side = 0; const Packed<T>& vectors : {right, left}) {
      const Index blocks = vectors.empty() ? 0 : count * ceil_div(vectors.rows, warp_size);
      launch(context, replay_kernel<Native<T>>,
             {blocks, warp_size, static_cast<std::size_t>(replay_bytes<T>(n))}, iteration, as_native(vectors),
             side++);
    }
  }
  launch(context, complete_kernel<Native<T>>, {count, team_size(n, n)}, iteration, as_native(right),
         as_native(left));
}

#define INSTANTIATE_REAL(R) \
  template Iteration<R> reserve_iteration<R>(const CudaContext&, Problem, Index, Index, bool, StatusRow);
EIGENTILE_FOR_EACH_REAL(INSTANTIATE_REAL)

#define INSTANTIATE(T) \
  template void diagonalize<T>(const CudaContext&, const Iteration<Real<T>>&, Index, Packed<T>, Packed<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
