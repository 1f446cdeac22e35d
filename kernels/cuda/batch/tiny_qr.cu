// QR of members that take at most a warp. A lane keeps a column in registers, and each reflector
// goes round by shuffles; or it keeps a whole 2 x 2 member. Bound by the issue of instructions.
#include "kernels/cuda/batch/tiny_qr.cuh"

#include "kernels/batch/qr_method.hpp"
#include "kernels/householder/reflector.hpp"

namespace eigentile::kernels::batch {
namespace {

constexpr int block_threads = 128;

/// Members are padded to one of these. Above 16 a warp has only one, so the padding must start small.
constexpr std::array sizes{3, 4, 8, 16, 18, 24};

template <int size>
constexpr int lanes_for = std::bit_ceil(unsigned{size});

/// A column, padded with zeros to `size` entries, among the lanes of its member.
template <class T, int size>
struct Column {
  T at[size];

  __device__ static int number() { return lane_id() % lanes_for<size>; }
  __device__ static T from_column(T x, int j) { return from_lane(x, lane_id() - number() + j); }

  /// Scales the column by a power of two of its own, which changes nothing but that column of R.
  __device__ __forceinline__ Loaded load(const View<const T>& member, int j) {
    Real<T> largest = 0;
#pragma unroll
    for (int i = 0; i < size; ++i) {
      const T x = i < member.rows && j < member.cols ? member(i, j) : T{};
      at[i] = member.conjugated ? conjugate(x) : x;
      largest = std::fmax(largest, size_of(x));
    }
    const Loaded loaded = Loaded::to_column_exponent(largest);
    scale(-loaded.exponent);
    return loaded;
  }

  /// For a whole warp.
  __device__ static bool in_all_columns(bool condition) {
    constexpr unsigned lanes = all_lanes >> (warp_size - lanes_for<size>);
    return (__ballot_sync(all_lanes, !condition) >> (lane_id() - number()) & lanes) == 0;
  }

  __device__ __forceinline__ void scale(int exponent) {
    const auto scaled = scaling_by<T>(exponent);
#pragma unroll
    for (T& x : at) x = scaled(x);
  }

  /// Column j's entries from the diagonal down.
  __device__ __forceinline__ Column tail_of(int j) const {
    Column other;
#pragma unroll
    for (int i = 0; i < size; ++i) other.at[i] = i >= j ? from_column(at[i], j) : T{};
    return other;
  }

  /// Multiplies by I - tau v v^H, where v is one in row j.
  __device__ __forceinline__ void reflect(int j, const Column& v, T tau) {
    T product = at[j];
#pragma unroll
    for (int i = j + 1; i < size; ++i) product += conjugate(v.at[i]) * at[i];
    product *= tau;
    at[j] -= product;
#pragma unroll
    for (int i = j + 1; i < size; ++i) at[i] -= v.at[i] * product;
  }

  /// For a whole warp. The lanes turn into rows on the way, since scattered stores are slow.
  template <class Entry>
  __device__ __forceinline__ static void store(Tile<T> target, bool exists, Entry entry) {
    auto& columns = shared_instance<T[block_threads][size | 1]>();
    __syncwarp();
#pragma unroll
    for (int i = 0; i < size; ++i) columns[threadIdx.x][i] = entry(i);
    __syncwarp();
    const int row = number();
    if (!exists || row >= target.rows) return;
#pragma unroll
    for (int j = 0; j < size; ++j) {
      if (j < target.cols) target(row, j) = columns[threadIdx.x - row + j][row];
    }
  }
};

template <class T, int size>
__global__ void tiny_qr_kernel(Members<T> members, Packed<T> qs, Packed<T> rs, StatusRow statuses) {
  using Own = Column<T, size>;
  // The lanes that are left over take part in the shuffles.
  const bool exists = global_thread() / lanes_for<size> < members.count();
  const Index k = exists ? global_thread() / lanes_for<size> : 0;
  const int reflectors = static_cast<int>(std::min(members.rows(), members.cols()));
  const int column = Own::number();
  Own a;
  const Loaded loaded = a.load(members[k], column);
  const bool finite = Own::in_all_columns(loaded.finite);
  if (exists && column == 0) statuses.set(k, finite ? Status::ok : Status::non_finite);

  T own_tau{};
#pragma unroll
  for (int j = 0; j < size; ++j) {
    if (j >= reflectors) continue;
    Own v = a.tail_of(j);
    Real<T> tail = 0;
#pragma unroll
    for (int i = j + 1; i < size; ++i) tail += squared_magnitude(v.at[i]);
    const Reflector<T> h = make_reflector(v.at[j], tail);
#pragma unroll
    for (int i = j + 1; i < size; ++i) v.at[i] *= h.scale;
    if (column > j) a.reflect(j, v, conjugate(h.tau));
    if (column != j) continue;
    own_tau = h.tau;
#pragma unroll
    for (int i = j; i < size; ++i) a.at[i] = i == j ? T(h.beta) : v.at[i];
  }
  const auto restored = scaling_by<T>(loaded.exponent);
  Own::store(rs[k], exists, [&](int i) { return i > column ? T{} : restored(a.at[i]); });
  if (qs.empty()) return;

  Own q;
#pragma unroll
  for (int i = 0; i < size; ++i) q.at[i] = i == column ? 1 : 0;
#pragma unroll
  for (int j = size - 1; j >= 0; --j) {
    if (j < reflectors) q.reflect(j, a.tail_of(j), Own::from_column(own_tau, j));
  }
  Own::store(qs[k], exists, [&](int i) { return q.at[i]; });
}

/// The block's `count` results from `first` on lie side by side, so shared memory joins the stores.
template <class T>
__device__ void store_pairs(const Column<T, 2> (&columns)[2], Packed<T> targets, Index first, int count) {
  T* joined = shared_instance<T[4 * block_threads]>();
  const int rows = static_cast<int>(targets.rows);
  const int size = rows * static_cast<int>(targets.cols);
  __syncthreads();
#pragma unroll
  for (int e = 0; e < 4; ++e) {
    const int i = e % 2;
    const int j = e / 2;
    if (i < rows && j < targets.cols) joined[threadIdx.x * size + j * rows + i] = columns[j].at[i];
  }
  __syncthreads();
  for (int e = threadIdx.x; e < count * size; e += block_threads) targets.data[first * size + e] = joined[e];
}

/// For members of at most 2 x 2, where the exchanges between lanes would be most of the work. A thread has
/// one, padded with zeros.
template <class T>
__global__ void pairs_kernel(Members<T> members, Packed<T> qs, Packed<T> rs, StatusRow statuses) {
  const Index first = Index{blockIdx.x} * block_threads;
  const int count = static_cast<int>(std::min<Index>(block_threads, members.count() - first));
  const Index k = first + min(static_cast<int>(threadIdx.x), count - 1);
  const View<const T> member = members[k];
  Column<T, 2> a[2];
  const Loaded loaded[2]{a[0].load(member, 0), a[1].load(member, 1)};
  if (threadIdx.x < count) statuses.set(k, loaded[0].finite ? loaded[1].status() : Status::non_finite);

  const Reflector<T> h = make_reflector(a[0].at[0], squared_magnitude(a[0].at[1]));
  const Column<T, 2> v{{1, a[0].at[1] * h.scale}};
  a[1].reflect(0, v, conjugate(h.tau));
  const Reflector<T> last = make_reflector(a[1].at[1], 0);
  Column<T, 2> r[2]{{{h.beta, 0}}, {{a[1].at[0], last.beta}}};
#pragma unroll
  for (int j = 0; j < 2; ++j) r[j].scale(loaded[j].exponent);
  store_pairs(r, rs, first, count);
  if (qs.empty()) return;

  Column<T, 2> q[2]{{{1, 0}}, {{0, T(1) - last.tau}}};
  for (auto& column : q) column.reflect(0, v, h.tau);
  store_pairs(q, qs, first, count);
}

template <int choice = 0, class T>
void launch_smallest(const CudaContext& context, const Members<T>& a, Packed<T> q, Packed<T> r,
                     StatusRow statuses) {
  constexpr int size = sizes[choice];
  if constexpr (size < largest_tiny_side<T>) {
    if (std::max(a.rows(), a.cols()) > size) return launch_smallest<choice + 1>(context, a, q, r, statuses);
  }
  launch(context, tiny_qr_kernel<Native<T>, size>,
         {ceil_div(a.count() * lanes_for<size>, block_threads), block_threads}, as_native(a), as_native(q),
         as_native(r), statuses);
}

}  // namespace

template <class T>
void tiny_qr(const CudaContext& context, const Members<T>& a, Packed<T> q, Packed<T> r, StatusRow statuses) {
  if (std::max(a.rows(), a.cols()) > 2) return launch_smallest(context, a, q, r, statuses);
  launch(context, pairs_kernel<Native<T>>, {ceil_div(a.count(), block_threads), block_threads}, as_native(a),
         as_native(q), as_native(r), statuses);
}

#define INSTANTIATE(T) \
  template void tiny_qr<T>(const CudaContext&, const Members<T>&, Packed<T>, Packed<T>, StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
