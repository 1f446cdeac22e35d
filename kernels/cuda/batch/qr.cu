// Chooses a QR kernel, and has the one for long and narrow members: a block factors each and forms its Q.
// householder.cuh says what bounds it.
#include "kernels/batch/qr_method.hpp"
#include "kernels/cuda/batch/blocked_qr.cuh"
#include "kernels/cuda/batch/householder.cuh"
#include "kernels/cuda/batch/register_qr.cuh"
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

  EIGENTILE_HOST_DEVICE Arrays(Room& room, int threads, int rows, int cols, int q_cols)
      : spare(room.take<T>(threads)),
        taus(room.take<T>(std::min(rows, cols))),
        diagonal(room.take<Real<T>>(std::min(rows, cols))),
        a(room.take_matrix<T>(rows, std::max(cols, q_cols))) {}
};

template <class T>
__global__ void __launch_bounds__(largest_team)
    qr_kernel(Members<T> members, Room room, Packed<T> qs, Packed<T> rs, StatusRow statuses) {
  const Index k = blockIdx.x;
  const int m = static_cast<int>(members.rows());
  const int n = static_cast<int>(members.cols());
  const Slab<T> q = slab_of(qs, k);
  const Slab<T> r = slab_of(rs, k);
  room = room.of_block();
  const Arrays<T> arrays(room, blockDim.x, m, n, q.cols);
  const Slab<T> a = arrays.a.first(m, n);
  const Loaded loaded = load(members[k], a, arrays.spare);
  if (threadIdx.x == 0) statuses.set(k, loaded.status());
  if (!loaded.finite) return;

  const int reflectors = min(m, n);
  for (int j = 0; j < reflectors; ++j) {
    const Line<T> v = first_column(a.corner(j, j));
    const Reflector<T> reflector = reflect(v);
    if (threadIdx.x == 0) {
      arrays.taus[j] = reflector.tau;
      arrays.diagonal[j] = reflector.beta;
    }
    apply_reflector<Side::left>(a.corner(j, j + 1), v, conjugate(reflector.tau), arrays.spare);
  }
  __syncthreads();
  for_entries(r.rows, n, [&](int i, int j) {
    r(i, j) = i > j ? T{} : times_power_of_two(i == j ? T(arrays.diagonal[j]) : a(i, j), loaded.exponent);
  });
  if (qs.empty()) return;
  form_product(a.first(m, q.cols), reflectors, arrays.taus, arrays.spare);
  for_entries(m, q.cols, [&](int i, int j) { q(i, j) = a(i, j); });
}

}  // namespace

template <class T>
void qr(const CudaContext& context, const Members<T>& a, Packed<T> q, Packed<T> r, StatusRow statuses) {
  const bool few = a.count() <= context.limits().multiprocessors;
  const QrLoad load = !q.empty() ? QrLoad::with_q : (few ? QrLoad::light : QrLoad::r_alone);
  switch (qr_method<T>(a.rows(), a.cols(), load)) {
    case QrMethod::tiny: return tiny_qr(context, a, q, r, statuses);
    case QrMethod::in_registers: return register_qr(context, a, q, r, statuses);
    case QrMethod::in_lock_step: return blocked_qr(context, a, q, r, statuses);
    case QrMethod::unblocked: break;
  }
  const int threads = team_size(a.rows(), std::max(a.cols(), q.cols));
  const Room room = reserve_room<Arrays<Native<T>>>(context, a.count(), threads, static_cast<int>(a.rows()),
                                                    static_cast<int>(a.cols()), static_cast<int>(q.cols));
  launch(context, qr_kernel<Native<T>>, grid_of(a.count(), threads, room), as_native(a), room, as_native(q),
         as_native(r), statuses);
}

#define INSTANTIATE(T) \
  template void qr<T>(const CudaContext&, const Members<T>&, Packed<T>, Packed<T>, StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
