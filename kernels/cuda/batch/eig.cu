// A block solves each member from end to end. Their costs differ, and the GPU starts the next block as soon
// as one ends.
#include "kernels/cuda/batch/balance.cuh"
#include "kernels/cuda/batch/schur.cuh"

namespace eigentile::kernels::batch {
namespace {

template <class T, class C = NativeComplex<T>>
struct Arrays {
  T* spare;
  T* taus;
  int* origins;
  int* exponents;
  /// For each vector, whether its residual is too large.
  bool* misses;
  Slab<T> h;
  Slab<T> z;
  /// The eigenvectors of the Schur form, as rows.
  Slab<C> x;

  EIGENTILE_HOST_DEVICE Arrays(Room& room, int threads, int n, int vectors)
      : spare(room.take<T>(threads)),
        taus(room.take<T>(n)),
        origins(room.take<int>(n)),
        exponents(room.take<int>(n)),
        misses(room.take<bool>(vectors)),
        h(room.take_matrix<T>(n, n)),
        z(room.take_matrix<T>(n, vectors)),
        x(room.take_matrix<C>(n, vectors)) {}
};

/// A warp takes each vector of the Schur form back to the matrix that was given, with a largest entry near
/// one.
template <class T, class C>
__device__ void transform_back(const Arrays<T>& arrays, Slab<C> vectors) {
  const int n = vectors.rows;
  for (int j = warp_id(); j < n; j += warp_count()) {
    int exponent = std::numeric_limits<int>::min() / 2;
    for (int i = lane_id(); i < n; i += warp_size) {
      C sum{};
      for (int c = 0; c < min(j + 2, n); ++c) sum += arrays.z(i, c) * arrays.x(j, c);
      vectors(arrays.origins[i], j) = sum;
      if (sum != C{}) exponent = max(exponent, std::ilogb(size_of(sum)) + arrays.exponents[i]);
    }
    exponent = warp_max(exponent);
    for (int i = lane_id(); i < n; i += warp_size) {
      C& entry = vectors(arrays.origins[i], j);
      entry = times_power_of_two(entry, arrays.exponents[i] - exponent);
    }
  }
  __syncthreads();
}

/// Gives each vector norm one, and the sign convention.
template <class C>
__device__ void normalize_vectors(Slab<C> vectors) {
  for (int j = warp_id(); j < vectors.cols; j += warp_count()) {
    C* vector = &vectors(0, j);
    Real<C> square = 0;
    for (int i = lane_id(); i < vectors.rows; i += warp_size) square += squared_magnitude(vector[i]);
    const Real<C> norm = std::sqrt(warp_sum(square));
    const Phase<C> phase = find_phase(vector, vectors.rows);
    __syncwarp();
    for (int i = lane_id(); i < vectors.rows; i += warp_size) vector[i] = phase.turned(vector, i) / norm;
  }
  __syncthreads();
}

/// Against the member, which `arrays.h` holds and loses. Sets `arrays.misses`.
template <class T, class C>
__device__ bool residuals_within(int limit, const Arrays<T>& arrays, const C* values, Slab<C> vectors) {
  using R = Real<T>;
  const Slab<T> a = arrays.h;
  const int n = a.rows;
  const int exponent = normalize(a, arrays.spare);
  R norm = 0;
  for (int j = warp_id(); j < n; j += warp_count()) {
    R column = 0;
    for (int i = lane_id(); i < n; i += warp_size) column += squared_magnitude(a(i, j));
    norm = std::fmax(norm, warp_sum(column));
  }
  const R bound = squared_magnitude(R(limit * n) * std::numeric_limits<R>::epsilon()) *
                  team_max(norm, reinterpret_cast<R*>(arrays.spare));
  bool all = true;
  for (int j = warp_id(); j < n; j += warp_count()) {
    R residual = 0;
    for (int i = lane_id(); i < n; i += warp_size) {
      C sum = -times_power_of_two(values[j], -exponent) * vectors(i, j);
      for (int c = 0; c < n; ++c) sum += a(i, c) * vectors(c, j);
      residual += squared_magnitude(sum);
    }
    const bool within = warp_sum(residual) <= bound;
    if (lane_id() == 0) arrays.misses[j] = !within;
    all &= within;
  }
  return __syncthreads_and(all);
}

/// In order. `balanced_residual_limit` says when the next is made.
enum class Attempt { balanced, mending, unbalanced };

template <class T, class C>
__device__ Status solve(const View<const T>& member, const Arrays<T>& arrays, C* values, Slab<C> vectors) {
  const Slab<T> h = arrays.h;
  const int n = h.rows;
  const Loaded loaded = load(member, h, arrays.spare);
  if (!loaded.finite) return Status::non_finite;
  for (Attempt attempt = Attempt::balanced;; load(member, h, arrays.spare)) {
    const bool mending = attempt == Attempt::mending;
    bool trusted = !mending;
    if (!mending) {
      for_entries(n, 1, [&](int i, int) { arrays.exponents[i] = 0; });
      const Core core = isolate_eigenvalues(h, arrays.origins);
      trusted = attempt == Attempt::unbalanced || !even_out(h, core, arrays.exponents);
    }
    reduce_to_hessenberg(h, arrays.z, arrays.taus, arrays.spare);
    if (!reduce_to_schur(h, arrays.z)) {
      if (trusted) return Status::no_convergence;
      attempt = Attempt::unbalanced;
      continue;
    }
    if (!mending) for_entries(n, 1, [&](int j, int) { values[j] = schur_value<C>(h, j); });
    if (vectors.cols == 0) break;

    const int exponent = normalize(h, arrays.spare);
    for_entries(n, 1, [&](int j, int) {
      const Line<C> x = first_row(arrays.x.corner(j, 0));
      const C value = times_power_of_two(values[j], -exponent);
      if (!mending) {
        schur_vector(h, j, value, x);
      } else if (arrays.misses[j]) {
        mend_vector(h, arrays.z, value, &vectors(0, j), x);
      }
    });
    if (!mending) transform_back(arrays, vectors);
    normalize_vectors(vectors);
    if (trusted) break;
    load(member, h, arrays.spare);
    if (residuals_within(mending ? mended_residual_limit : balanced_residual_limit, arrays, values, vectors))
      break;
    attempt = mending ? Attempt::unbalanced : Attempt::mending;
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
