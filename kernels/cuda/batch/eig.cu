// A block solves each member from end to end. Their costs differ, and the GPU starts the next block as soon
// as one ends.
#include "kernels/cuda/batch/balance.cuh"
#include "kernels/cuda/batch/schur.cuh"
#include "kernels/cuda/batch/schur_vectors.cuh"

namespace eigentile::kernels::batch {
namespace {

template <class T, class C = NativeComplex<T>>
struct Arrays {
  T* spare;
  T* taus;
  int* origins;
  int* exponents;
  Slab<T> h;
  Slab<T> z;
  /// The eigenvectors of the Schur form, as rows.
  Slab<C> x;

  EIGENTILE_HOST_DEVICE Arrays(Room& room, int threads, int n, int vectors)
      : spare(room.take<T>(threads)),
        taus(room.take<T>(n)),
        origins(room.take<int>(n)),
        exponents(room.take<int>(n)),
        h(room.take_matrix<T>(n, n)),
        z(room.take_matrix<T>(n, vectors)),
        x(room.take_matrix<C>(n, vectors)) {}
};

/// A warp takes each vector of the Schur form back to the matrix that was given, and normalises it.
template <class T, class C>
__device__ void transform_back(const Arrays<T>& arrays, Slab<C> vectors) {
  const int n = vectors.rows;
  for (int j = warp_id(); j < n; j += warp_count()) {
    C* vector = &vectors(0, j);
    Real<T> square = 0;
    for (int i = lane_id(); i < n; i += warp_size) {
      C sum{};
      for (int c = 0; c < min(j + 2, n); ++c) sum += arrays.z(i, c) * arrays.x(j, c);
      sum = times_power_of_two(sum, arrays.exponents[i]);
      vector[arrays.origins[i]] = sum;
      square += squared_magnitude(sum);
    }
    const Real<T> norm = std::sqrt(warp_sum(square));
    __syncwarp();
    const Phase<C> phase = find_phase(vector, n);
    __syncwarp();
    for (int i = lane_id(); i < n; i += warp_size) vector[i] = phase.turned(vector, i) / norm;
  }
  __syncthreads();
}

template <class T, class C>
__device__ bool has_small_residual(Slab<T> a, const C* values, Slab<C> vectors, T* spare) {
  using R = Real<T>;
  const int n = a.rows;
  R worst = 0;
  R norm = 0;
  for (int j = warp_id(); j < n; j += warp_count()) {
    R residual = 0;
    R column = 0;
    for (int i = lane_id(); i < n; i += warp_size) {
      C sum = -values[j] * vectors(i, j);
      for (int c = 0; c < n; ++c) sum += a(i, c) * vectors(c, j);
      residual += squared_magnitude(sum);
      column += squared_magnitude(a(i, j));
    }
    worst = std::fmax(worst, size_of(warp_sum(residual)));
    norm = std::fmax(norm, warp_sum(column));
  }
  const R limit = R(balanced_residual_limit) * n * std::numeric_limits<R>::epsilon();
  worst = team_max(worst, reinterpret_cast<R*>(spare));
  return worst <= limit * limit * team_max(norm, reinterpret_cast<R*>(spare));
}

template <class T, class C>
__device__ Status solve(const View<const T>& member, const Arrays<T>& arrays, C* values, Slab<C> vectors) {
  const Slab<T> h = arrays.h;
  const int n = h.rows;
  const Loaded loaded = load(member, h, arrays.spare);
  if (!loaded.finite) return Status::non_finite;
  for (bool may_scale = true;; may_scale = false) {
    for_entries(n, 1, [&](int i, int) { arrays.exponents[i] = 0; });
    const Core core = isolate_eigenvalues(h, arrays.origins);
    const bool scaled = may_scale && even_out(h, core, arrays.exponents);
    const int exponent = scaled ? restore_norm(h, core, arrays.spare) : 0;
    reduce_to_hessenberg(h, arrays.z, arrays.taus, arrays.spare);
    if (!reduce_to_schur(h, arrays.z)) return Status::no_convergence;
    for_entries(n, 1, [&](int j, int) {
      const C value = schur_value(h, j);
      values[j] = times_power_of_two(value, exponent);
      if (vectors.cols > 0) schur_vector(h, j, value, first_row(arrays.x.corner(j, 0)));
    });
    if (vectors.cols == 0) break;
    transform_back(arrays, vectors);
    if (!scaled) break;
    load(member, h, arrays.spare);
    if (has_small_residual(h, values, vectors, arrays.spare)) break;
  }
  for_entries(n, 1, [&](int j, int) { values[j] = times_power_of_two(values[j], loaded.exponent); });
  return Status::ok;
}

template <class T, class C = NativeComplex<T>>
__global__ void __launch_bounds__(largest_team)
    eig_kernel(Members<T> members, Room room, Packed<C> values, Packed<C> vectors, StatusRow statuses) {
  const Index k = blockIdx.x;
  room = room.of_block();
  const Arrays<T> arrays(room, blockDim.x, static_cast<int>(values.rows), static_cast<int>(vectors.cols));
  const Status status = solve(members[k], arrays, values[k].data, slab_of(vectors, k));
  if (threadIdx.x == 0) statuses.set(k, status);
}

}  // namespace

template <class T>
void eig(const CudaContext& context, const Members<T>& a, Packed<Complex<T>> values,
         Packed<Complex<T>> vectors, StatusRow statuses) {
  const int threads = team_size(a.rows(), a.rows());
  const Room room = reserve_room<Arrays<Native<T>>>(context, a.count(), threads, static_cast<int>(a.rows()),
                                                    static_cast<int>(vectors.cols));
  launch(context, eig_kernel<Native<T>>, grid_of(a.count(), threads, room), as_native(a), room,
         as_native(values), as_native(vectors), statuses);
}

#define INSTANTIATE(T)                                                                                \
  template void eig<T>(const CudaContext&, const Members<T>&, Packed<Complex<T>>, Packed<Complex<T>>, \
                       StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
