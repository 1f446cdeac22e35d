// A block factors each member and forms its Q, in one kernel. householder.cuh says what bounds it.
#include "kernels/cuda/batch/blocked_qr.cuh"
#include "kernels/cuda/batch/householder.cuh"
#include "kernels/cuda/batch/tiny_qr.cuh"

namespace eigentile::kernels::batch {
namespace {

template <class T>
struct Arrays {
  T* spare;
  T* taus;
  Real<T>* diagonal;
  /// Wide enough for Q too.
  Slab<T> a;
  Cache<T> cache;

  EIGENTILE_HOST_DEVICE Arrays(Room& room, int threads, int rows, int cols, int q_cols)
      : spare(room.take<T>(threads)),
        taus(room.take<T>(std::min(rows, cols))),
        diagonal(room.take<Real<T>>(std::min(rows, cols))),
        a(room.take_matrix<T>(rows, std::max(cols, q_cols))),
        cache(room.take_cache_for<T>(a.rows, a.cols)) {}
};

template <class T>
__global__ void __launch_bounds__(largest_team)
    qr_kernel(Members<T> members, Room room, Packed<T> qs, Packed<T> rs, Status* statuses) {
  const Index k = blockIdx.x;
  const int m = static_cast<int>(members.rows());
  const int n = static_cast<int>(members.cols());
  const Slab<T> q = slab_of(qs, k);
  const Slab<T> r = slab_of(rs, k);
  room = room.of_block();
  const Arrays<T> arrays(room, blockDim.x, m, n, q.cols);
  const Slab<T> a = arrays.a.first(m, n);
  const Loaded loaded = load(members[k], a, arrays.spare);
  if (threadIdx.x == 0) statuses[k] = loaded.finite ? Status::ok : Status::non_finite;
  if (!loaded.finite) return;

  const int reflectors = min(m, n);
  for_corners<Corners::shrinking>(a, reflectors, arrays.cache, [&](int j, Slab<T> corner) {
    const Line<T> v = first_column(corner);
    const Reflector<T> reflector = reflect(v);
    if (threadIdx.x == 0) {
      arrays.taus[j] = reflector.tau;
      arrays.diagonal[j] = reflector.beta;
    }
    apply_reflector<Side::left>(corner.corner(0, 1), v, conjugate(reflector.tau), arrays.spare);
  });
  __syncthreads();
  for_entries(r.rows, n, [&](int i, int j) {
    r(i, j) = i > j ? T{} : times_power_of_two(i == j ? T(arrays.diagonal[j]) : a(i, j), loaded.exponent);
  });
  if (qs.empty()) return;
  form_product(a.first(m, q.cols), reflectors, arrays.taus, arrays.spare, arrays.cache);
  for_entries(m, q.cols, [&](int i, int j) { q(i, j) = a(i, j); });
}

}  // namespace

template <class T>
void qr(const CudaContext& context, const Members<T>& a, Packed<T> q, Packed<T> r, Status* statuses) {
  if (std::max(a.rows(), a.cols()) <= largest_tiny_side<T>) return tiny_qr(context, a, q, r, statuses);
  if (std::min(a.rows(), a.cols()) > largest_unblocked_order) return blocked_qr(context, a, q, r, statuses);
  const int threads = team_size(a.rows(), std::max(a.cols(), q.cols));
  const Room room = reserve_room<Arrays<Native<T>>>(context, a.count(), threads, static_cast<int>(a.rows()),
                                                    static_cast<int>(a.cols()), static_cast<int>(q.cols));
  launch(context, qr_kernel<Native<T>>, grid_of(a.count(), threads, room), as_native(a), room, as_native(q),
         as_native(r), statuses);
}

#define INSTANTIATE(T) \
  template void qr<T>(const CudaContext&, const Members<T>&, Packed<T>, Packed<T>, Status*);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
