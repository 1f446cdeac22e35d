// QR of all members in lock-step. A block factors each member's panel in shared memory and writes the product
// of its reflectors as I + Y V^H, which two GEMMs apply to all members. Those are bound by global memory.
#include "kernels/cuda/batch/blocked_qr.cuh"

#include "kernels/cuda/batch/gemm.hpp"
#include "kernels/cuda/batch/householder.cuh"

namespace eigentile::kernels::batch {
namespace {

constexpr int panel_threads = 256;

/// A thread keeps a row of Y in registers.
template <class T>
constexpr int panel_width = sizeof(T) <= 8 ? 32 : 16;

/// The same block of every member.
template <class T>
struct Blocks {
  Tile<T> first;
  Index stride;

  Blocks(Packed<T> members, Index row, Index col, Index cols)
      : first(members[0].block(row, col, members.rows - row, cols)), stride(members.rows * members.cols) {}

  __device__ Slab<T> operator[](Index k) const {
    return {first.data + k * stride, static_cast<int>(first.rows), static_cast<int>(first.cols),
            static_cast<int>(first.ld)};
  }
};

template <class T>
struct Arrays {
  T* spare;
  T* taus;
  Slab<T> gram;
  Slab<T> panel;

  EIGENTILE_HOST_DEVICE Arrays(Room& room, int rows, int cols)
      : spare(room.take<T>(panel_threads)),
        taus(room.take<T>(panel_width<T>)),
        gram(room.take_matrix<T>(panel_width<T>, panel_width<T>)),
        panel(room.take_matrix<T>(rows, cols)) {}
};

template <class T>
__global__ void __launch_bounds__(largest_team)
    load_kernel(Members<T> members, Packed<T> copies, int* exponents, StatusRow statuses) {
  const Index k = blockIdx.x;
  const Loaded loaded = load(members[k], slab_of(copies, k), shared_instance<T[largest_team / warp_size]>());
  if (threadIdx.x > 0) return;
  statuses.set(k, loaded.status());
  exponents[k] = loaded.exponent;
}

/// Column j of Y is -tau_j (v_j + Y V^H v_j), with the columns before it. A thread for each row.
template <class T>
__device__ void form_y(const Arrays<T>& arrays, Slab<T> y) {
  const Slab<T> v = arrays.panel;
  for_entries(v.cols, v.cols, [&](int l, int j) {
    if (l >= j) return;
    const Line<T> earlier = first_column(v.corner(0, l));
    arrays.gram(l, j) = conjugate(weighted_sum(earlier, j, 1, [&](int i) { return conjugate(v(i, j)); }));
  });
  for (int i = threadIdx.x; i < v.rows; i += blockDim.x) {
    T row[panel_width<T>];
#pragma unroll
    for (int j = 0; j < panel_width<T>; ++j) {
      if (j >= v.cols) continue;
      T sum = v(i, j);
#pragma unroll
      for (int l = 0; l < j; ++l) sum += row[l] * arrays.gram(l, j);
      y(i, j) = row[j] = -arrays.taus[j] * sum;
    }
  }
}

/// Leaves R in the upper triangle of each panel.
template <class T>
__global__ void __launch_bounds__(panel_threads)
    panel_kernel(Room room, Blocks<T> panels, Blocks<T> vs, Blocks<T> ys) {
  const Slab<T> a = panels[blockIdx.x];
  const Slab<T> v = vs[blockIdx.x];
  room = room.of_block();
  const Arrays<T> arrays(room, a.rows, a.cols);
  const Slab<T> panel = arrays.panel;
  for_entries(a.rows, a.cols, [&](int i, int j) { panel(i, j) = a(i, j); });
  for (int j = 0; j < a.cols; ++j) {
    const Line<T> column = first_column(panel.corner(j, j));
    const Reflector<T> reflector = reflect(column);
    if (threadIdx.x == 0) {
      arrays.taus[j] = reflector.tau;
      a(j, j) = reflector.beta;
    }
    apply_reflector<Side::left>(panel.corner(j, j + 1), column, conjugate(reflector.tau), arrays.spare);
  }
  __syncthreads();
  for_entries(a.rows, a.cols, [&](int i, int j) {
    if (i < j) a(i, j) = std::exchange(panel(i, j), T{});
    v(i, j) = panel(i, j);
  });
  form_y(arrays, ys[blockIdx.x]);
}

/// Delivers R, and starts Q as the identity. A block for each member.
template <class T>
__global__ void finish_kernel(Packed<T> copies, const int* exponents, Packed<T> qs, Packed<T> rs) {
  const Slab<T> a = slab_of(copies, blockIdx.x);
  const Slab<T> q = slab_of(qs, blockIdx.x);
  const Slab<T> r = slab_of(rs, blockIdx.x);
  const int exponent = exponents[blockIdx.x];
  for_entries(r.rows, r.cols,
              [&](int i, int j) { r(i, j) = i > j ? T{} : times_power_of_two(a(i, j), exponent); });
  for_entries(q.rows, q.cols, [&](int i, int j) { q(i, j) = i == j ? 1 : 0; });
}

/// c += left (right^H c)
template <class T>
void update(const CudaContext& context, Index count, Blocks<T> left, Blocks<T> right, Blocks<T> c,
            Packed<T> work) {
  const Tile<T> product = work[0].block(0, 0, right.first.cols, c.first.cols);
  const Index stride = work.rows * work.cols;
  multiply_members(context, {count, right.stride, c.stride, stride}, Op::adjoint, right.first, c.first,
                   product);
  multiply_members(context, {count, left.stride, stride, c.stride}, Op::none, left.first, product, c.first,
                   true);
}

}  // namespace

template <class T>
void blocked_qr(const CudaContext& context, const Members<T>& members, Packed<T> q, Packed<T> r,
                StatusRow statuses) {
  using N = Native<T>;
  constexpr Index width = panel_width<T>;
  const Index count = members.count();
  const Index m = members.rows();
  const Index n = members.cols();
  const Index reflectors = std::min(m, n);
  const Packed<T> a = packed_scratch<T>(context, count, m, n);
  // Only Q needs a panel's reflectors again.
  const Packed<T> v = packed_scratch<T>(context, count, m, q.empty() ? width : reflectors);
  const Packed<T> y = packed_scratch<T>(context, count, m, v.cols);
  const Packed<T> work = packed_scratch<T>(context, count, width, std::max(n, q.cols));
  int* exponents = packed_scratch<int>(context, count, 1).data;
  const Room room = reserve_room<Arrays<N>>(context, count, static_cast<int>(m), static_cast<int>(width));
  const auto of_panel = [&](Packed<T> kept, Index first) {
    return Blocks<T>(kept, first, q.empty() ? 0 : first, std::min(width, reflectors - first));
  };

  launch(context, load_kernel<N>, {count, largest_team}, as_native(members), as_native(a), exponents,
         statuses);
  for (Index first = 0; first < reflectors; first += width) {
    const Index end = std::min(first + width, reflectors);
    launch(context, panel_kernel<N>, grid_of(count, panel_threads, room), room,
           as_native(Blocks<T>(a, first, first, end - first)), as_native(of_panel(v, first)),
           as_native(of_panel(y, first)));
    update(context, count, of_panel(v, first), of_panel(y, first), {a, first, end, n - end}, work);
  }
  launch(context, finish_kernel<N>, {count, largest_team}, as_native(a), exponents, as_native(q),
         as_native(r));
  if (q.empty()) return;
  for (Index first = (reflectors - 1) / width * width; first >= 0; first -= width)
    update(context, count, of_panel(y, first), of_panel(v, first), {q, first, first, q.cols - first}, work);
}

#define INSTANTIATE(T) \
  template void blocked_qr<T>(const CudaContext&, const Members<T>&, Packed<T>, Packed<T>, StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
