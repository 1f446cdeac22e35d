// The choice among the GPU's ways to multiply, and the kernels that give each entry a thread or a warp.
#include "kernels/cuda/product/product.cuh"

#include <vector>

#include "kernels/cuda/axis_list.cuh"
#include "kernels/cuda/warp.cuh"
#include "kernels/product/skinny.hpp"
#include "kernels/product/strided_gemm.hpp"

namespace eigentile::kernels {
namespace {

/// In multiplications. Members up to the first leave most of a cuBLAS block empty. Work up to the second
/// takes no longer than its launch, and likewise a skinny member up to the third.
constexpr double tiny_member = 12 * 12 * 12;
constexpr double worth_a_launch = 1 << 24;
constexpr double skinny_worth_a_launch = 1 << 18;
/// One thread would take too long over more.
constexpr Index deepest_direct = 1024;
constexpr Index packed_block_bytes = Index{16} << 20;

Index member_count(MemberAxes axes) {
  Index count = 1;
  for (const MemberAxis& axis : axes) count *= axis.extent;
  return count;
}

/// A thread for each entry of each member. Bound by the first cache.
template <class T>
__global__ void direct_kernel(Product<T> first, AxisList<MemberAxis> list, Index entries) {
  Index rest = global_thread();
  if (rest >= entries) return;
  const auto take = [&](Index extent) {
    const Index index = rest % extent;
    rest /= extent;
    return index;
  };
  const Index i = take(first.c.rows);
  const Index j = take(first.c.cols);
  Product<T> member = first;
  for (int k = 0; k < list.count; ++k) {
    const MemberAxis axis = list.axes[k];
    member = member_of(member, axis, take(axis.extent));
  }
  multiply_entry(member, i, j);
}

template <class T>
void multiply_directly(const CudaContext& context, const Product<T>& first, MemberAxes axes) {
  const Index entries = first.c.rows * first.c.cols * member_count(axes);
  launch(context, direct_kernel<Native<T>>, one_per_item(entries), native(first), AxisList(axes), entries);
}

/// A warp for each entry of the sum.
template <class T>
__global__ void add_terms_kernel(MemberOffsets offsets, Tile<const T> terms, Tile<T> sum, bool accumulate) {
  offsets.apply(terms, sum, accumulate);
  const Index entry = global_thread() / warp_size;
  if (entry >= sum.rows * sum.cols) return;
  const Index i = entry % sum.rows;
  const Index j = entry / sum.rows;
  T share{};
#pragma unroll 8
  for (Index col = j + lane_id() * sum.cols; col < terms.cols; col += warp_size * sum.cols)
    share += terms(i, col);
  const T total = warp_sum(share);
  if (lane_id() == 0) sum(i, j) = accumulate ? sum(i, j) + total : total;
}

/// Takes from `axes` the longest that cuBLAS can step along, or returns one with a single member.
MemberAxis take_batch_axis(std::vector<MemberAxis>& axes) {
  const auto usable_extent = [](const MemberAxis& axis) {
    return axis.a >= 0 && axis.b >= 0 ? axis.extent : 0;
  };
  const auto longest = std::max_element(axes.begin(), axes.end(), [&](const auto& x, const auto& y) {
    return usable_extent(x) < usable_extent(y);
  });
  if (longest == axes.end() || usable_extent(*longest) == 0) return {};
  const MemberAxis axis = *longest;
  axes.erase(longest);
  return axis;
}

}  // namespace

template <class T>
void multiply(const CudaContext& context, const Product<T>& first, MemberAxes axes) {
  const double work = first.multiplications();
  if (axes.empty() || work >= skinny_worth_a_launch) {
    if (has_long_inner(first)) return multiply_long_inner(context, first, axes);
    if (has_long_outer(first)) return multiply_long_outer(context, first, axes);
  }
  const bool readable = for_blas(first.a) && for_blas(first.b);
  std::vector<MemberAxis> other_axes(axes.begin(), axes.end());
  const MemberAxis batch = readable ? take_batch_axis(other_axes) : MemberAxis{};
  const bool many_short_calls =
      !other_axes.empty() && work * static_cast<double>(batch.extent) < worth_a_launch;
  if ((work <= tiny_member || many_short_calls) && first.depth() <= deepest_direct) {
    return multiply_directly(context, first, axes);
  }
  if (!readable) return for_each_member(first, axes, StridedGemm(context, first, packed_block_bytes));
  for_each_member(first, other_axes, [&](const Product<T>& member) {
    gemm(
        context,
        BlasProduct<T>{*for_blas(member.a), *for_blas(member.b), member.depth(), member.c, member.accumulate},
        batch);
  });
}

template <class T>
void add_terms(const CudaContext& context, ConstTile<T> terms, Tile<T> sum, bool accumulate) {
  launch(context, add_terms_kernel<Native<T>>, one_per_item(sum.rows * sum.cols, warp_size), native(terms),
         native(sum), accumulate);
}

#define INSTANTIATE(T)                                                          \
  template void multiply<T>(const CudaContext&, const Product<T>&, MemberAxes); \
  template void add_terms<T>(const CudaContext&, ConstTile<T>, Tile<T>, bool);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
