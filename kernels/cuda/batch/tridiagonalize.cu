// A block reduces each member to tridiagonal form, holding only its lower triangle.
//
// For each column there is one pass, which makes the rank-2 update that is pending from the column before,
// and multiplies by the new reflector. A warp takes a strip and a lane a row, so that an entry is loaded and
// stored once and serves both triangles. Bound by the issue of instructions as far as the strips fit in
// shared memory. Those that do not, which are the first to be finished, are bound by global memory.
#include "kernels/cuda/batch/eigh_stages.cuh"
#include "kernels/cuda/batch/strips.cuh"
#include "kernels/householder/reflector.hpp"

namespace eigentile::kernels::batch {
namespace {

constexpr int least_warps = 4;
constexpr int most_warps = largest_team / warp_size;

template <class T>
struct alignas(16) Shared {
  Real<T> curvature_shares[most_warps];
  Real<T> tail_shares[most_warps];
  T first_product;
  T head;
};

/// All zero in the rows that are finished, so that a pass needs no other test for those.
template <class T>
struct Vectors {
  /// The update A -= v w^H + w v^H is pending.
  T* v;
  T* w;
  T* reflector;
  /// Of the product with the reflector, a vector for each warp.
  T* shares;

  static constexpr Index size(int rows, int warps) { return Index{rows} * (3 + warps); }
  __device__ Vectors(T* memory, int rows)
      : v(memory), w(v + rows), reflector(w + rows), shares(reflector + rows) {}
};

/// A strip's entries in one row, or a vector's in that strip's columns.
template <class T>
struct Row {
  using Pack = Strips<T>::Pack;
  static constexpr int pack_size = Strips<T>::pack_size;

  Pack packs[Strips<T>::packs_in_row];

  __device__ T& operator[](int k) { return packs[k / pack_size].at[k % pack_size]; }

  __device__ __forceinline__ void load(const T* first, int height = 1) {
#pragma unroll
    for (int k = 0; k < Strips<T>::packs_in_row; ++k)
      packs[k] = reinterpret_cast<const Pack*>(first)[k * height];
  }
  __device__ __forceinline__ void store(T* first, int height) const {
#pragma unroll
    for (int k = 0; k < Strips<T>::packs_in_row; ++k) reinterpret_cast<Pack*>(first)[k * height] = packs[k];
  }
};

/// Strips get shorter, so they are dealt to the warps back and forth.
template <class Action>
__device__ __forceinline__ void for_own_strips(int first, int end, Action action) {
#pragma unroll 1
  for (int turn = warp_id(); first + turn < end; first += warp_count(), turn = warp_count() - 1 - turn)
    action(first + turn);
}

/// `top` is the strip's first row and column. A lane has `bytes_at_once` in flight.
template <int bytes_at_once, class T>
__device__ __forceinline__ void update_and_multiply(T* strip, int top, int height, const Vectors<T>& vectors,
                                                    T* own_shares) {
  constexpr int width = Strips<T>::width;
  constexpr int at_once = bytes_at_once / sizeof(Row<T>);
  Row<T> v, w, reflector;
  v.load(vectors.v + top);
  w.load(vectors.w + top);
  reflector.load(vectors.reflector + top);
  T dots[width] = {};
#pragma unroll 1
  for (int first = lane_id(); first < height; first += at_once * warp_size) {
    Row<T> rows[at_once];
#pragma unroll
    for (int r = 0; r < at_once; ++r) {
      if (const int i = first + r * warp_size; i < height)
        rows[r].load(strip + i * Row<T>::pack_size, height);
    }
#pragma unroll
    for (int r = 0; r < at_once; ++r) {
      const int i = first + r * warp_size;
      if (i >= height) continue;
      const T row_v = vectors.v[top + i];
      const T row_w = vectors.w[top + i];
      // The diagonal block has both triangles already.
      const T mirrored = i < width ? T{} : vectors.reflector[top + i];
      T sum = own_shares[top + i];
#pragma unroll
      for (int k = 0; k < width; ++k) {
        T& entry = rows[r][k];
        entry = entry - row_v * conjugate(w[k]) - row_w * conjugate(v[k]);
        sum += entry * reflector[k];
        dots[k] += conjugate(entry) * mirrored;
      }
      own_shares[top + i] = sum;
      rows[r].store(strip + i * Row<T>::pack_size, height);
    }
  }
  const T dot = warp_sums(dots);
  if (lane_id() < width) own_shares[top + lane_id()] += dot;
  __syncwarp();
}

/// As `load`, into the strips that `place(strip)` points to. A member that is not finite becomes zero.
template <class T, class Place>
__device__ Loaded load_strips(const View<const T>& source, Real<T>* spare, Place place) {
  constexpr int width = Strips<T>::width;
  const int n = static_cast<int>(source.rows);
  const Strips<T> strips(n);
  const auto for_rows = [&](auto action) {
    for_own_strips(0, strips.count(), [&](int strip) {
      for (int i = lane_id(); i < strips.height(strip); i += warp_size) {
        Row<T> row;
#pragma unroll
        for (int k = 0; k < width; ++k) {
          const int lower = strip * width + max(i, k);
          const T x = source(min(lower, n - 1), min(strip * width + min(i, k), n - 1));
          row[k] = lower >= n
                       ? T{}
                       : (i == k ? T(real_part(x)) : ((i < k) != source.conjugated ? conjugate(x) : x));
        }
        action(strip, i, row);
      }
    });
  };

  Real<T> largest = 0;
  for_rows([&](int, int, Row<T>& row) {
#pragma unroll
    for (int k = 0; k < width; ++k) largest = std::fmax(largest, size_of(row[k]));
  });
  const Loaded loaded = Loaded::to_safe_range(team_max(largest, spare), n, n);
  for_rows([&](int strip, int i, Row<T>& row) {
#pragma unroll
    for (int k = 0; k < width; ++k)
      row[k] = loaded.finite ? times_power_of_two(row[k], -loaded.exponent) : T{};
    row.store(place(strip) + i * Row<T>::pack_size, strips.height(strip));
  });
  return loaded;
}

/// Shared memory holds the vectors, unless those are `far_vectors`, and the strips from `first_near` on.
template <class T, bool near_vectors>
__global__ void __launch_bounds__(largest_team, 1)
    tridiagonalize_kernel(Members<T> members, int first_near, Packed<T> far_vectors, Reduction<T> reduction,
                          StatusRow statuses) {
  using R = Real<T>;
  constexpr int width = Strips<T>::width;
  const Index member = blockIdx.x;
  const int n = static_cast<int>(members.rows());
  const Strips<T> strips(n);
  const int rows = strips.height();
  auto& shared = shared_instance<Shared<T>>();
  T* const near = dynamic_shared<T>();
  T* const far = reduction.reflectors.strips[member].data;
  const Vectors<T> vectors(near_vectors ? near + strips.size(first_near) : far_vectors[member].data, rows);
  const Tile<double> diagonals = reduction.tridiagonals.diagonals.block(member * n, 0, n, 2);

  const Loaded loaded = load_strips(members[member], shared.tail_shares, [&](int strip) {
    return (strip < first_near ? far : near) + strips.offset(strip);
  });
  if (threadIdx.x == 0) {
    statuses.set(member, loaded.status());
    reduction.tridiagonals.exponents[member] = loaded.exponent;
  }
  if (threadIdx.x < most_warps) shared.curvature_shares[threadIdx.x] = shared.tail_shares[threadIdx.x] = 0;
  for (int i = threadIdx.x; i < Vectors<T>::size(rows, warp_count()); i += blockDim.x) vectors.v[i] = T{};

  T tau{};
  // The reflector acts on the rows from j on. The first one is zero.
  for (int j = 0; j < n; ++j) {
    __syncthreads();
    T* const own_shares = vectors.shares + warp_id() * rows;
    for_own_strips(j / width, strips.count(), [&](int strip) {
      const int top = strip * width;
      if (near_vectors && strip >= first_near) {
        update_and_multiply<64>(near + strips.offset(strip), top, rows - top, vectors, own_shares);
      } else {
        update_and_multiply<128>(far + strips.offset(strip), top, rows - top, vectors, own_shares);
      }
    });
    __syncthreads();

    // w = tau A v - |tau|^2 (v^H A v) v / 2
    R curvature = 0;
#pragma unroll 1
    for (int i = j + threadIdx.x; i < n; i += blockDim.x) {
      T product{};
#pragma unroll 1
      for (T* share = vectors.shares + i; share < vectors.shares + warp_count() * rows;
           share += least_warps * rows) {
        product += sum_of_shares<least_warps>(share, rows);
#pragma unroll
        for (int k = 0; k < least_warps; ++k) share[k * rows] = T{};
      }
      curvature += real_part(conjugate(vectors.reflector[i]) * product);
      vectors.w[i] = tau * product;
      if (i == j) shared.first_product = tau * product;
    }
    const R correction = squared_magnitude(tau) * block_sum(curvature, shared.curvature_shares) / 2;
    const T first_w = shared.first_product - correction;

    R tail = 0;
#pragma unroll 1
    for (int i = j + threadIdx.x; i < n; i += blockDim.x) {
      const T v = vectors.reflector[i];
      const T w = vectors.w[i] - correction * v;
      const T entry = j / width < first_near ? far[strips.offset(i, j)] : near[strips.offset(i, j)];
      const T x = entry - v * conjugate(first_w) - w;
      vectors.v[i] = i == j ? T{} : v;
      vectors.w[i] = i == j ? T{} : w;
      vectors.reflector[i] = i == j ? T{} : x;
      if (i == j) diagonals(j, 0) = real_part(x);
      if (i == j + 1) shared.head = x;
      if (i > j + 1) tail += squared_magnitude(x);
    }
    tail = block_sum(tail, shared.tail_shares);

    const Reflector<T> h = make_reflector(j + 1 < n ? shared.head : T{}, tail, [&](R factor) {
      R squares = 0;
#pragma unroll 1
      for (int i = j + 2 + threadIdx.x; i < n; i += blockDim.x)
        squares += squared_magnitude(vectors.reflector[i] * factor);
      __syncthreads();
      return block_sum(squares, shared.tail_shares);
    });
    tau = h.tau;
    if (threadIdx.x == 0) {
      diagonals(j, 1) = h.beta;
      reduction.reflectors.taus[member][j] = tau;
    }
#pragma unroll 1
    for (int i = j + 1 + threadIdx.x; i < n; i += blockDim.x)
      far[strips.offset(i, j)] = vectors.reflector[i] = i == j + 1 ? T(1) : vectors.reflector[i] * h.scale;
  }
}

}  // namespace

template <class T>
Reduction<T> reduce_to_tridiagonal(const CudaContext& context, const Members<T>& a, StatusRow statuses) {
  using N = Native<T>;
  const Index count = a.count();
  const Index n = a.rows();
  const Strips<N> strips(n);
  const auto bytes = [&](int warps, int first_near) {
    return (strips.size(first_near) + Vectors<N>::size(strips.height(), warps)) *
           static_cast<Index>(sizeof(T));
  };
  const auto fit = [&](int blocks, Index each) {
    constexpr Index reserved_for_block = 1024;
    return blocks * (each + static_cast<Index>(sizeof(Shared<N>))) + (blocks - 1) * reserved_for_block <=
           context.limits().shared_memory;
  };
  // Several small blocks on a multiprocessor hide each other's barriers.
  int warps = least_warps;
  while (warps < most_warps && !fit(most_warps / warps, bytes(warps, 0))) warps *= 2;
  int first_near = 0;
  while (first_near < strips.count() && !fit(1, bytes(warps, first_near))) ++first_near;
  const bool near_vectors = fit(1, bytes(warps, first_near));

  const Reduction<T> reduction{
      {count, n, context.scratch<double>(count * n, 2), context.scratch<int>(count).data},
      {packed_scratch<T>(context, count, strips.size()), packed_scratch<T>(context, count, n)}};
  launch(context, near_vectors ? tridiagonalize_kernel<N, true> : tridiagonalize_kernel<N, false>,
         {count, warps * warp_size, static_cast<std::size_t>(near_vectors ? bytes(warps, first_near) : 0)},
         as_native(a), first_near,
         packed_scratch<N>(context, count, near_vectors ? 0 : Vectors<N>::size(strips.height(), warps)),
         as_native(reduction), statuses);
  return reduction;
}

#define INSTANTIATE(T) \
  template Reduction<T> reduce_to_tridiagonal<T>(const CudaContext&, const Members<T>&, StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
