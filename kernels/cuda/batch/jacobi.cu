// A block for each member, which lies in shared memory. A round rotates disjoint pairs of columns and ends
// with one barrier. Bound by the latency of a round.
#include "kernels/batch/jacobi.hpp"
#include "kernels/batch/sweeps.hpp"
#include "kernels/cuda/batch/team.cuh"

namespace eigentile::kernels::batch {
namespace {

constexpr int most_pairs = largest_jacobi_order / 2;
/// For `load` and `normalize`.
constexpr int spare_entries = most_pairs;

/// A round-robin tournament: in `rounds` rounds each column meets every other. With an odd number of columns,
/// the one after the last is a bye.
struct Pairing {
  int rounds;
  int p;
  int q;

  __device__ Pairing(int cols, int number) : rounds((cols - 1) | 1), p(number), q(rounds - number) {}

  __device__ void advance() {
    p = p + 1 == rounds ? 0 : p + 1;
    if (q < rounds) q = q + 1 == rounds ? 0 : q + 1;
  }
};

/// Diagonalises a Hermitian matrix of order two.
template <class T, class R = Real<T>>
struct JacobiRotation {
  R c = 1;
  T s{};
  /// What the second diagonal entry gains, and the first loses.
  R shift = 0;

  JacobiRotation() = default;
  /// None, if `link` is within `tolerance` of the diagonal's geometric mean.
  __device__ JacobiRotation(R first, T link, R second, R tolerance) {
    const R largest = std::fmax(std::fmax(std::abs(first), std::abs(second)), size_of(link));
    if (largest < std::numeric_limits<R>::min()) return;
    const R unit = inverse_power_of_two(largest);
    const T twice = link * (2 * unit);
    const R square = squared_magnitude(twice);
    if (square <= std::fmax(4 * tolerance * tolerance * std::abs(first * unit * (second * unit)),
                            std::numeric_limits<R>::min()))
      return;
    // The gap and twice the link are as the cosine and the sine of twice the angle.
    const R gap = (second - first) * unit;
    const R to_circle = inverse_root(gap * gap + square);
    const R squared_cosine = (1 + std::abs(gap) * to_circle) / 2;
    const R secant = inverse_root(squared_cosine);
    c = squared_cosine * secant;
    s = twice * std::copysign(to_circle * secant / 2, gap);
    shift = real_part(conjugate(s) * link) * secant;
  }

  __device__ bool turns() const { return s != T{}; }
  __device__ void rotate_columns(T& x, T& y) const { rotate(x, y, s); }
  __device__ void rotate_rows(T& x, T& y) const { rotate(x, y, conjugate(s)); }

 private:
  __device__ void rotate(T& x, T& y, T sine) const {
    const T kept = x;
    x = c * kept - conjugate(sine) * y;
    y = c * y + sine * kept;
  }
  /// From the bits of the exponent, for a normal number in the safe range.
  __device__ static R inverse_power_of_two(R x) {
    using Bits = std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t>;
    constexpr Bits exponent = std::bit_cast<Bits>(std::numeric_limits<R>::infinity());
    return std::bit_cast<R>(2 * std::bit_cast<Bits>(R(1)) - (std::bit_cast<Bits>(x) & exponent));
  }
};

/// For one warp: how many of the keys in its first lanes come before that of lane j.
template <class R>
__device__ int rank_of(int j, R key, int count) {
  const R own = from_lane(key, j);
  return __popc(__ballot_sync(all_lanes, lane_id() < count && (key < own || (key == own && lane_id() < j))));
}

/// For one warp. Scales the vector to norm one, and returns the norm that it had.
template <class T>
__device__ Real<T> make_unit(T* vector, int size) {
  Real<T> square = 0;
  for (int i = lane_id(); i < size; i += warp_size) square += squared_magnitude(vector[i]);
  const Real<T> norm = std::sqrt(warp_sum(square));
  for (int i = lane_id(); i < size; i += warp_size) vector[i] /= norm;
  __syncwarp();
  return norm;
}

/// A thread takes the four entries in which a pair of rows meets a pair of columns, from one copy of the
/// matrix to another. The test against the diagonal's geometric mean keeps the small values of a graded
/// matrix.
template <class T, class R = Real<T>>
__global__ void __launch_bounds__(most_pairs* most_pairs)
    eigh_kernel(Members<T> members, int first, Packed<R> values, Packed<T> vectors, StatusRow statuses) {
  constexpr int most_sweeps = 60;
  const Index k = blockIdx.x;
  const int n = static_cast<int>(members.rows());
  const int side = n + n % 2;
  T* const spare = dynamic_shared<T>();
  const auto square = [&](int number) {
    return Slab<T>{spare + spare_entries + number * side * (side + 1), side, side, side + 1};
  };
  Slab<T> a = square(0);
  Slab<T> next = square(1);
  const Slab<T> z = square(2);
  for_entries(side, side, [&](int i, int j) { a(i, j) = T{}, z(i, j) = T(i == j ? 1 : 0); });
  const Loaded loaded = load(members[k], a.first(n, n), spare, true);

  const int row_pair = threadIdx.x / most_pairs;
  const int col_pair = threadIdx.x % most_pairs;
  Pairing rows(n, row_pair);
  Pairing cols(n, col_pair);
  int quiet = loaded.finite ? 0 : cols.rounds;
  for (int round = 0; quiet < cols.rounds && round < most_sweeps * cols.rounds; ++round) {
    JacobiRotation<T> right;
    if (2 * col_pair < side)
      right = {real_part(a(cols.p, cols.p)), a(cols.p, cols.q), real_part(a(cols.q, cols.q)),
               std::numeric_limits<R>::epsilon() / 2};
    JacobiRotation<T> left;
    left.c = from_lane(right.c, row_pair);
    left.s = from_lane(right.s, row_pair);
    if (2 * max(row_pair, col_pair) < side) {
      T x[2][2]{{a(rows.p, cols.p), a(rows.p, cols.q)}, {a(rows.q, cols.p), a(rows.q, cols.q)}};
      if (row_pair == col_pair) {
        x[0][0] = real_part(x[0][0]) - right.shift;
        x[1][1] = real_part(x[1][1]) + right.shift;
        x[0][1] = x[1][0] = T{};
      } else {
        for (int i = 0; i < 2; ++i) right.rotate_columns(x[i][0], x[i][1]);
        for (int j = 0; j < 2; ++j) left.rotate_rows(x[0][j], x[1][j]);
      }
      next(rows.p, cols.p) = x[0][0], next(rows.p, cols.q) = x[0][1];
      next(rows.q, cols.p) = x[1][0], next(rows.q, cols.q) = x[1][1];
      for (int i = 0; i < 2 && !vectors.empty(); ++i)
        right.rotate_columns(z(2 * row_pair + i, cols.p), z(2 * row_pair + i, cols.q));
    }
    quiet = __syncthreads_or(right.turns()) ? 0 : quiet + 1;
    cuda::std::swap(a.data, next.data);
    rows.advance();
    cols.advance();
  }
  if (threadIdx.x == 0) statuses.set(k, quiet < cols.rounds ? Status::no_convergence : loaded.status());
  if (!loaded.finite) return;

  const R own_value = lane_id() < n ? real_part(a(lane_id(), lane_id())) : 0;
  for (int j = warp_id(); j < n; j += warp_count()) {
    const int place = rank_of(j, own_value, n) - first;
    if (place < 0 || place >= values.rows) continue;
    if (lane_id() == j) values[k][place] = std::ldexp(own_value, loaded.exponent);
    if (vectors.empty()) continue;
    make_unit(&z(0, j), n);
    const Phase<T> phase = find_phase(&z(0, j), n);
    if (lane_id() < n) vectors[k](lane_id(), place) = phase.turned(&z(0, j), lane_id());
  }
}

/// One-sided: a warp makes a pair of columns orthogonal, and rotates the right vectors, which lie below them.
/// It gives up on a member whose values lie far apart, as small ones need a method that keeps their digits,
/// and zeros have no left vectors here.
template <class T, class R = Real<T>>
__global__ void __launch_bounds__(most_pairs* warp_size)
    svd_kernel(Members<T> tall, bool wide, Packed<T> u, Packed<R> s, Packed<T> vh, StatusRow statuses,
               bool* settled) {
  constexpr int most_sweeps = 16;
  const Index k = blockIdx.x;
  const int m = static_cast<int>(tall.rows());
  const int n = static_cast<int>(tall.cols());
  const int height = u.empty() ? m : m + n;
  T* const spare = dynamic_shared<T>();
  R* const values = reinterpret_cast<R*>(spare + spare_entries);
  const Slab<T> a{spare + spare_entries + n, m, n, height | 1};
  Loaded loaded = load(tall[k], a, spare);
  if (threadIdx.x == 0) statuses.set(k, loaded.status()), settled[k] = !loaded.finite;
  if (!loaded.finite) return;
  loaded.exponent += normalize(a, spare);
  for_entries(height - m, n, [&](int i, int j) { a(m + i, j) = T(i == j ? 1 : 0); });

  // Only a pattern of zeros lets the other method do better on a small value, and any must be clear of the
  // noise.
  bool has_zero = false;
  for_entries(m, n, [&](int i, int j) { has_zero |= a(i, j) == T{}; });
  const R widest_ratio = squared_magnitude(
      __syncthreads_or(has_zero) ? R(graded_spread * n) : 1 / (16 * std::numeric_limits<R>::epsilon()));
  Pairing pair(n, warp_id());
  for (int round = 0, quiet = 0; quiet < pair.rounds; ++round, pair.advance()) {
    JacobiRotation<T> rotation;
    bool is_graded = false;
    if (pair.q < n) {
      T* const x = &a(0, pair.p);
      T* const y = &a(0, pair.q);
      R first = 0;
      R second = 0;
      T link{};
      for (int i = lane_id(); i < m; i += warp_size)
        first += squared_magnitude(x[i]), second += squared_magnitude(y[i]), link += conjugate(x[i]) * y[i];
      first = warp_sum(first), second = warp_sum(second), link = warp_sum(link);
      is_graded = !(widest_ratio * std::fmin(first, second) > std::fmax(first, second));
      rotation = {first, link, second, 2 * std::numeric_limits<R>::epsilon()};
      for (int i = lane_id(); i < height && rotation.turns(); i += warp_size)
        rotation.rotate_columns(x[i], y[i]);
    }
    // One barrier counts both: a warp that turns has one vote, and one that gives up has more than all those.
    const int votes = __syncthreads_count(is_graded || (rotation.turns() && lane_id() == 0));
    if (votes >= warp_size || round == most_sweeps * pair.rounds) return;
    quiet = votes > 0 ? 0 : quiet + 1;
  }

  for (int j = warp_id(); j < n; j += warp_count()) {
    // The right vector's norm shows what rounding has done to the rotations.
    const R value = make_unit(&a(0, j), m) / (u.empty() ? 1 : make_unit(&a(m, j), n));
    if (lane_id() == 0) values[j] = value;
  }
  __syncthreads();
  if (threadIdx.x == 0) settled[k] = true;
  for (int j = warp_id(); j < n; j += warp_count()) {
    const int place = rank_of(j, lane_id() < n ? -values[lane_id()] : 0, n);
    if (lane_id() == 0) s[k][place] = std::ldexp(values[j], loaded.exponent);
    if (u.empty()) continue;
    const T* left = &a(wide ? m : 0, j);
    const T* right = &a(wide ? 0 : m, j);
    const Phase<T> phase = find_phase(left, static_cast<int>(u.rows));
    for (int i = lane_id(); i < u.rows; i += warp_size) u[k](i, place) = phase.turned(left, i);
    for (int i = lane_id(); i < vh.cols; i += warp_size) vh[k](place, i) = conjugate(right[i] * phase.factor);
  }
}

template <class T>
bool suits(const CudaContext& context, const Members<T>& tall) {
  return suits_jacobi(tall.rows(), tall.cols(), sizeof(T), sizeof(Real<T>) == 8, context.limits());
}

}  // namespace

template <class T>
bool try_jacobi_eigh(const CudaContext& context, const Members<T>& a, Index first, Packed<Real<T>> values,
                     Packed<T> vectors, StatusRow statuses) {
  if (!suits(context, a)) return false;
  const Index pairs = ceil_div(a.rows(), 2);
  const auto threads = static_cast<int>(ceil_div(pairs * most_pairs, warp_size) * warp_size);
  const std::size_t bytes = (spare_entries + 3 * (2 * pairs) * (2 * pairs + 1)) * sizeof(T);
  launch(context, eigh_kernel<Native<T>>, {a.count(), threads, bytes}, as_native(a), static_cast<int>(first),
         values, as_native(vectors), statuses);
  return true;
}

template <class T>
bool try_jacobi_svd(const CudaContext& context, const Members<T>& a, Packed<T> u, Packed<Real<T>> s,
                    Packed<T> vh, StatusRow statuses) {
  const bool wide = a.rows() < a.cols();
  const Members<T> tall = wide ? a.adjoint() : a;
  const Index n = tall.cols();
  if (!suits(context, tall) || std::max(u.cols, u.empty() ? 0 : vh.rows) > n) return false;
  bool* const settled = context.scratch<bool>(a.count()).data;
  const std::size_t bytes = (spare_entries + n + (tall.rows() + n + 1) * n) * sizeof(T);
  launch(context, svd_kernel<Native<T>>, {a.count(), static_cast<int>(ceil_div(n, 2)) * warp_size, bytes},
         as_native(tall), wide, as_native(u), s, as_native(vh), statuses, settled);
  svd(context, a, u, s, vh, {statuses.each, statuses.flag, settled});
  return true;
}

#define INSTANTIATE(T)                                                                                       \
  template bool try_jacobi_eigh<T>(const CudaContext&, const Members<T>&, Index, Packed<Real<T>>, Packed<T>, \
                                   StatusRow);                                                               \
  template bool try_jacobi_svd<T>(const CudaContext&, const Members<T>&, Packed<T>, Packed<Real<T>>,         \
                                  Packed<T>, StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
