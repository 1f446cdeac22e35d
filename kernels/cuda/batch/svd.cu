// A block reduces each member, or its adjoint if it is wide, to bidiagonal form and forms both factors;
// iteration.cuh rotates those into the singular vectors; a last kernel puts them in order.
#include "kernels/cuda/batch/iteration.cuh"
#include "kernels/cuda/batch/tiny_spectra.cuh"

namespace eigentile::kernels::batch {
namespace {

template <class T>
struct Arrays {
  T* spare;
  T* left_taus;
  T* right_taus;
  /// Wide enough for the left factor too.
  Slab<T> a;
  Cache<T> cache;

  EIGENTILE_HOST_DEVICE Arrays(Room& room, int threads, int rows, int cols, int left_cols)
      : spare(room.take<T>(threads)),
        left_taus(room.take<T>(cols)),
        right_taus(room.take<T>(cols)),
        a(room.take_matrix<T>(rows, std::max(cols, left_cols))),
        cache(room.take_cache_for<T>(a.rows, a.cols)) {}
};

template <class T>
__device__ void bidiagonalize(Slab<T> a, const Arrays<T>& arrays, Slab<Real<T>> diagonals) {
  for_corners<Corners::shrinking>(a, a.cols, arrays.cache, [&](int j, Slab<T> corner) {
    const Line<T> column = first_column(corner);
    const Line<T> row = first_row(corner.corner(0, 1));
    const Reflector<T> left = reflect(column);
    apply_reflector<Side::left>(corner.corner(0, 1), column, conjugate(left.tau), arrays.spare);
    const Reflector<T> right = row.size > 0 ? reflect(row, true) : Reflector<T>{};
    apply_reflector<Side::right>(corner.corner(1, 1), row, right.tau, arrays.spare);
    if (threadIdx.x > 0) return;
    diagonals(j, 0) = left.beta;
    diagonals(j, 1) = right.beta;
    arrays.left_taus[j] = left.tau;
    arrays.right_taus[j] = right.tau;
  });
}

template <class T>
__global__ void __launch_bounds__(largest_team)
    reduce_kernel(Members<T> tall, Room room, Iteration<Real<T>> iteration, Packed<T> lefts,
                  Packed<T> rights) {
  const Index k = blockIdx.x;
  if (iteration.statuses.is_settled(k)) return;
  const int m = static_cast<int>(tall.rows());
  const int n = iteration.size();
  room = room.of_block();
  const Arrays<T> arrays(room, blockDim.x, m, n, static_cast<int>(lefts.cols));
  const Slab<T> a = arrays.a;
  const Loaded loaded = load(tall[k], a, arrays.spare);
  if (threadIdx.x == 0) iteration.begin(k, loaded);
  if (!loaded.finite) return;
  bidiagonalize(a.first(m, n), arrays, slab_of(iteration.diagonals, k));
  if (lefts.empty()) return;

  // The right reflectors wait in the place of their product, while the left factor takes the whole array.
  const Slab<T> left = slab_of(lefts, k);
  const Slab<T> right = slab_of(rights, k);
  for_entries(n - 1, n - 1, [&](int i, int j) { right(i, j) = a(j, i + 1); });
  form_product(a, n, arrays.left_taus, arrays.spare, arrays.cache);
  for_entries(m, left.cols, [&](int i, int j) { left(i, j) = a(i, j); });
  for_entries(n - 1, n - 1, [&](int i, int j) { a(i, j) = right(i, j); });
  form_product(a.first(n - 1, n - 1), n - 1, arrays.right_taus, arrays.spare, arrays.cache);
  store_bordered(a, right);
}

/// A block for each member, and a warp for each pair of vectors.
template <class T>
__global__ void deliver_kernel(Iteration<Real<T>> iteration, Packed<T> unordered_u, Packed<T> unordered_v,
                               Packed<T> u, Packed<Real<T>> s, Packed<T> vh) {
  const Index k = blockIdx.x;
  if (!iteration.is_live(k)) return;
  const int paired = iteration.size();
  const int m = static_cast<int>(u.rows);
  const int n = static_cast<int>(vh.cols);
  const int* order = iteration.order[k].data;
  const Real<T>* values = iteration.diagonals[k].data;
  for (int j = threadIdx.x; j < paired; j += blockDim.x) {
    s[k][j] = std::ldexp(std::abs(values[order[j]]), iteration.progress[k].exponent);
  }
  for (int j = warp_id(); j < u.cols || j < vh.rows; j += warp_count()) {
    const int source = j < paired ? order[j] : j;
    Phase<T> phase{};
    if (j < u.cols) {
      const T* vector = &unordered_u[k](0, source);
      phase = find_phase(vector, m);
      for (int i = lane_id(); i < m; i += warp_size) u[k](i, j) = phase.turned(vector, i);
    }
    if (j >= vh.rows) continue;
    const T* vector = &unordered_v[k](0, source);
    phase =
        j < paired ? Phase<T>{values[source] < 0 ? -phase.factor : phase.factor, -1} : find_phase(vector, n);
    for (int i = lane_id(); i < n; i += warp_size) vh[k](j, i) = conjugate(phase.turned(vector, i));
  }
}

}  // namespace

template <class T>
void svd(const CudaContext& context, const Members<T>& a, Packed<T> u, Packed<Real<T>> s, Packed<T> vh,
         StatusRow statuses) {
  if (statuses.settled == nullptr && try_tiny_svd(context, a, u, s, vh, statuses)) return;
  const Index count = a.count();
  const bool wide = a.rows() < a.cols();
  const Members<T> tall = wide ? a.adjoint() : a;
  const Index m = tall.rows();
  const Index n = tall.cols();
  const Index left_cols = wide ? vh.rows : u.cols;
  const int threads = team_size(m, std::max(n, left_cols));
  const Room room = reserve_room<Arrays<Native<T>>>(context, count, threads, static_cast<int>(m),
                                                    static_cast<int>(n), static_cast<int>(left_cols));
  const Packed<T> right = packed_scratch<T>(context, count, n, u.empty() ? 0 : n);
  const Packed<T> left = packed_scratch<T>(context, count, m, left_cols);
  const auto iteration =
      reserve_iteration<Real<T>>(context, Problem::bidiagonal, count, n, !u.empty(), statuses);
  launch(context, reduce_kernel<Native<T>>, grid_of(count, threads, room), as_native(tall), room, iteration,
         as_native(left), as_native(right));
  diagonalize(context, iteration, count, right, left);
  launch(context, deliver_kernel<Native<T>>, {count, std::min(threads, 256)}, iteration,
         as_native(wide ? right : left), as_native(wide ? left : right), as_native(u), s, as_native(vh));
}

#define INSTANTIATE(T)                                                                               \
  template void svd<T>(const CudaContext&, const Members<T>&, Packed<T>, Packed<Real<T>>, Packed<T>, \
                       StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
