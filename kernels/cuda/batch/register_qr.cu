// Left-looking QR by one block for each member. The block holds a panel of columns in registers, and a panel
// of reflectors in shared memory; earlier reflectors wait in global memory. Only the making of a reflector
// needs a barrier. Bound by shared memory: one broadcast of an entry for every two multiply-adds.
#include "kernels/cuda/batch/register_qr.cuh"

#include "kernels/cuda/batch/spread_column.cuh"

namespace eigentile::kernels::batch {
namespace {

constexpr int most_warps = 8;
/// What a multiprocessor's registers hold with next to no spills.
template <class T>
constexpr int resident_warps = sizeof(T) == 4 ? 20 : 12;

/// A member's reflectors in global memory. Each thread stores and fetches its own shares, in 16-byte words.
template <class T>
struct Archive {
  static constexpr int words_in_share = sizeof(Share<T>) / sizeof(uint4);
  static constexpr int words_in_segment = Spread<T>::run * sizeof(T) / sizeof(uint4);

  Spread<T> spread;
  int reflectors;
  uint4* data = nullptr;

  constexpr int first_word(int row) const { return spread.segment_of(row) * words_in_segment; }
  constexpr int shares() const { return reflectors * spread.lanes; }
  constexpr int words() const { return (words_in_share - first_word(0)) * shares(); }

  /// Both take the panel that begins with reflector `first`.
  __device__ void store(int first, const Share<T>& own) const {
    for_words(first, [&](int word, uint4& far) { far = reinterpret_cast<const uint4*>(&own)[word]; });
  }

  /// All loads are in flight together, and while other warps finish with the last panel.
  __device__ void fetch(int first, Share<T>& own) const {
    uint4 near[words_in_share]{};
    for_words(first, [&](int word, uint4& far) { near[word] = far; });
    __syncthreads();
    for_words(first, [&](int word, uint4&) { reinterpret_cast<uint4*>(&own)[word] = near[word]; });
    __syncthreads();
  }

 private:
  template <class Action>
  __device__ __forceinline__ void for_words(int first, Action action) const {
    const int share = first * spread.lanes + threadIdx.x;
    const int begin = share < shares() ? first_word(first) : words_in_share;
    uint4* far = data + Index{blockIdx.x} * words() + share - first_word(0) * shares();
#pragma unroll
    for (int word = 0; word < words_in_share; ++word, far += shares()) {
      if (word >= begin) action(word, *far);
    }
  }
};

/// A thread's place in the panel that begins with column `first`.
struct Place {
  int first;
  int end;
  int column;
  int warp_first;
  int warp_end;

  __device__ Place(int lane_bits, int first_column)
      : first(first_column),
        end(first + (blockDim.x >> lane_bits)),
        column(first + (threadIdx.x >> lane_bits)),
        warp_first(first + (warp_id() * warp_size >> lane_bits)),
        warp_end(warp_first + (warp_size >> lane_bits)) {}
};

/// Returns whether this thread's columns were finite.
template <class T>
__device__ __forceinline__ bool factor(const View<const T>& member, const Archive<T>& archive, Slab<T> r,
                                       bool q_follows) {
  const Spread<T> spread = archive.spread;
  Share<T>* shares = dynamic_shared<Share<T>>();
  const auto reflector = [&](int number) -> Share<T>& {
    return shares[number * spread.lanes + spread.lane()];
  };
  bool finite = true;
  for (Place own(spread.lane_bits, 0); own.first < r.cols; own = {spread.lane_bits, own.end}) {
    SpreadColumn<T> a{spread};
    const Loaded loaded = a.load(member, own.column);
    finite &= loaded.finite;
    const int width = own.end - own.first;
    for (int first = 0; first < min(own.first, archive.reflectors); first += width) {
      archive.fetch(first, shares[threadIdx.x]);
      if (own.warp_first >= r.cols) continue;
      spread.for_rows(first, min(first + width, archive.reflectors), [&](auto segment, int j) {
        a.template reflect<segment>(reflector(j - first), conjugate(reflector(j - first).tau));
      });
    }
    __syncthreads();
    spread.for_rows(own.first, min(own.end, archive.reflectors), [&](auto segment, int j) {
      Share<T>& v = reflector(j - own.first);
      if (own.warp_first <= j && j < own.warp_end) a.template make_reflector<segment>(j, own.column == j, v);
      __syncthreads();
      if (j + 1 < own.warp_end) a.template reflect<segment>(v, own.column > j ? conjugate(v.tau) : T{});
    });
    if (own.first < archive.reflectors && (q_follows || own.end < r.cols))
      archive.store(own.first, shares[threadIdx.x]);
    __syncthreads();
    const auto restored = scaling_by<T>(loaded.exponent);
    const int kept = spread.entries_above(own.column + 1);
    a.store(shares + warp_id() * warp_size, r, own.warp_first,
            [&](int e) { return e < kept ? restored(a.at[e]) : T{}; });
  }
  return finite;
}

template <class T>
__device__ __forceinline__ void form_q(const Archive<T>& archive, Slab<T> target) {
  const Spread<T> spread = archive.spread;
  Share<T>* shares = dynamic_shared<Share<T>>();
  for (Place own(spread.lane_bits, 0); own.first < target.cols; own = {spread.lane_bits, own.end}) {
    SpreadColumn<T> q{spread};
    const int one = spread.lane_of(own.column) == spread.lane() ? spread.entry_of(own.column) : -1;
#pragma unroll
    for (int e = 0; e < q.entries; ++e) q.at[e] = e == one ? 1 : 0;
    const int width = own.end - own.first;
    // A reflector leaves the columns of the identity before it alone.
    for (int first = min(own.first, (archive.reflectors - 1) / width * width); first >= 0; first -= width) {
      archive.fetch(first, shares[threadIdx.x]);
      if (own.warp_first >= target.cols) continue;
      const int end = min(min(first + width, own.warp_end), archive.reflectors);
      spread.template for_rows<true>(first, end, [&](auto segment, int j) {
        const Share<T>& v = shares[(j - first) * spread.lanes + spread.lane()];
        q.template reflect<segment>(v, v.tau);
      });
    }
    __syncthreads();
    q.store(shares + warp_id() * warp_size, target, own.warp_first, [&](int e) { return q.at[e]; });
  }
}

template <class T>
__global__ void __launch_bounds__(resident_warps<T>* warp_size, 1)
    register_qr_kernel(Members<T> members, Archive<T> archive, Packed<T> qs, Packed<T> rs,
                       StatusRow statuses) {
  const Index k = blockIdx.x;
  const bool finite = __syncthreads_and(factor(members[k], archive, slab_of(rs, k), !qs.empty()));
  if (threadIdx.x == 0) statuses.set(k, finite ? Status::ok : Status::non_finite);
  if (finite && !qs.empty()) form_q(archive, slab_of(qs, k));
}

/// A member's warps wait for each other, so it gets just enough for the batch to fill the GPU. With
/// `all_warps` it would be one panel.
template <class T>
int warps_for(Spread<T> spread, Index all_warps, Index count, GpuLimits limits) {
  const Index to_fill = Index{limits.multiprocessors} * resident_warps<T> / count;
  // A narrow panel spends its time fetching reflectors, but is better than a second wave of blocks.
  const auto for_width = [&](int columns) { return ceil_div(columns * spread.lanes, warp_size); };
  const Index wanted = to_fill >= for_width(8) ? to_fill : for_width(12);
  const Index with_room = limits.shared_memory / Index{sizeof(Share<T>[warp_size])};
  const Index panels = ceil_div(all_warps, std::min({wanted, with_room, Index{most_warps}}));
  return static_cast<int>(ceil_div(all_warps, panels));
}

}  // namespace

template <class T>
void register_qr(const CudaContext& context, const Members<T>& a, Packed<T> q, Packed<T> r,
                 StatusRow statuses) {
  using N = Native<T>;
  Archive<N> archive{Spread<N>(a.rows()), static_cast<int>(std::min(a.rows(), a.cols()))};
  const Index all_warps = ceil_div(std::max(a.cols(), q.cols) * archive.spread.lanes, warp_size);
  const int warps = warps_for(archive.spread, all_warps, a.count(), context.limits());
  if (warps < all_warps || !q.empty())
    archive.data = packed_scratch<uint4>(context, a.count(), archive.words()).data;
  launch(context, register_qr_kernel<N>, {a.count(), warps * warp_size, warps * sizeof(Share<N>[warp_size])},
         as_native(a), archive, as_native(q), as_native(r), statuses);
}

#define INSTANTIATE(T) \
  template void register_qr<T>(const CudaContext&, const Members<T>&, Packed<T>, Packed<T>, StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
