// One level of divide and conquer, all its nodes at once and with no read-back. A warp takes a position,
// or for deflation, which is sequential, a node. Low levels are bound by launches, and high ones by GEMM.
#include "kernels/cuda/spectrum/combine_entry.cuh"
#include "kernels/cuda/spectrum/rank.cuh"
#include "kernels/product/fast_gemm.hpp"
#include "kernels/spectrum/deflation.hpp"
#include "kernels/spectrum/secular.hpp"

namespace eigentile::kernels {
namespace {

/// Up to here, one simple kernel for all nodes beats two cuBLAS calls for each.
constexpr Index widest_small_node = 256;

template <class R>
struct Warp {
  static constexpr int lanes = warp_size;

  template <class Term>
  __device__ Pair<R> sum(int begin, int end, Term term) const {
    Pair<R> total;
#pragma unroll 2
    for (int j = begin + lane_id(); j < end; j += warp_size) {
      const Pair<R> next = term(j);
      total = {total.first + next.first, total.second + next.second};
    }
    return {warp_sum(total.first), warp_sum(total.second)};
  }
  template <class Factor>
  __device__ R product(int begin, int end, Factor factor) const {
    R total = 1;
    for (int j = begin + lane_id(); j < end; j += warp_size) total *= factor(j);
    for (int mask = warp_size / 2; mask > 0; mask /= 2) total *= from_partner(total, mask);
    return total;
  }
  template <class Action>
  __device__ void for_each(int begin, int end, Action action) const {
    for (int j = begin + lane_id(); j < end; j += warp_size) action(j);
    __syncwarp();
  }
  __device__ bool leads() const { return lane_id() == 0; }

  /// Some of the lanes: how many and the last, of all and of those before this one.
  struct Subset {
    int count, last, before, last_before;
  };
  __device__ Subset those_with(bool condition) const {
    const unsigned all = __ballot_sync(all_lanes, condition);
    const unsigned before = all & ((1U << lane_id()) - 1);
    return {__popc(all), warp_size - 1 - __clz(all), __popc(before), warp_size - 1 - __clz(before | 1)};
  }
  __device__ int rank() const { return lane_id(); }
  __device__ Candidate<R> from(int lane, const Candidate<R>& own) const {
    return {from_lane(own.pole, lane), from_lane(own.weight, lane), from_lane(own.source, lane)};
  }
};

/// For the coefficients of a wide node, of which one task has too few columns to fill the GPU with warps.
template <class R>
struct Block {
  static constexpr int warps = 8;
  static constexpr int lanes = warps * warp_size;

  /// Only the first of the pair.
  template <class Term>
  __device__ Pair<R> sum(int begin, int end, Term term) const {
    __shared__ R shares[warps];
    R total = 0;
#pragma unroll 4
    for (int j = begin + threadIdx.x; j < end; j += lanes) total += term(j).first;
    __syncthreads();
    return {block_sum(total, shares), 0};
  }
  template <class Action>
  __device__ void for_each(int begin, int end, Action action) const {
    for (int j = begin + threadIdx.x; j < end; j += lanes) action(j);
    __syncthreads();
  }
  __device__ bool leads() const { return threadIdx.x == 0; }
};

__device__ Index global_warp() { return global_thread() / warp_size; }

template <class R>
__global__ void sort_candidates(MemberOffsets offsets, Level level, Tile<const double> diagonals,
                                Tile<const R> vectors, Tile<const R> values, Candidate<R>* sorted) {
  offsets.apply(level, diagonals, vectors, values, sorted);
  const Index position = global_warp();
  if (position >= level.size) return;
  const Node node = level.node_at(position);
  const Index place =
      warp_rank({node.begin, node.end}, position, [&](Index k) { return sort_key(level, node, values, k); });
  if (lane_id() == 0)
    sorted[place] = candidate_at(node, coupling<R>(level, node, diagonals), vectors, values, position);
}

/// Where rotations are needed, every lane runs the same scan and stores the same.
template <class R>
__global__ void deflate_nodes(MemberOffsets offsets, Level level, Tile<const double> diagonals,
                              const Candidate<R>* sorted, Tile<R> poles, Tile<Deflation<R>> deflation) {
  offsets.apply(level, diagonals, sorted, poles, deflation);
  const Index position = global_warp();
  if (position >= level.size) return;
  const Node node = level.node_at(position);
  if (position != node.begin) return;
  sorted += node.begin;
  const R largest_pole = warp_max(largest_weighted_pole(sorted, {lane_id(), node.size()}, warp_size));
  Deflator<R> deflator(level, node, coupling<R>(level, node, diagonals), sorted, largest_pole, poles,
                       deflation);
  const Range range = deflator.to_add();
  const auto fetch = [&](Index first) { return sorted[std::min(first + lane_id(), node.size() - 1)]; };
  Candidate<R> next = fetch(range.begin);
  for (Index first = range.begin; first < range.end; first += warp_size) {
    const int count = static_cast<int>(std::min<Index>(warp_size, range.end - first));
    const Candidate<R> own = next;
    next = fetch(first + warp_size);
    if (deflator.try_add_together(Warp<R>(), own, count)) continue;
    for (int k = 0; k < count; ++k) deflator.add(Warp<R>().from(k, own));
  }
  deflator.finish();
}

template <class R>
__global__ void solve_kernel(MemberOffsets offsets, Level level, Range positions, Equations<R> equations,
                             Root<R>* roots, R* values) {
  offsets.apply(level, positions, equations, roots, values);
  const Index k = global_warp();
  if (k < positions.size())
    solve_position(Warp<R>(), level, positions.begin + k, equations, roots[k], values[k]);
}

template <class R>
__global__ void refit_kernel(MemberOffsets offsets, Level level, Range positions, Equations<R> equations,
                             Tile<const Root<R>> roots, R* weights) {
  offsets.apply(level, positions, equations, roots, weights);
  const Index k = global_warp();
  if (k < positions.size())
    refit_position(Warp<R>(), level, positions.begin + k, equations, roots, weights[k]);
}

template <class R, class Team>
__global__ void coefficients_kernel(MemberOffsets offsets, Level level, Range positions,
                                    Tile<const Index> order, Side side, Solution<R> solution,
                                    Tile<R> coefficients) {
  offsets.apply(level, positions, order, side, solution, coefficients);
  const Index k = global_thread() / Team::lanes;
  if (k >= positions.size()) return;
  const Index position = order.empty() ? positions.begin + k : order[k];
  coefficients_at(Team(), level, position, side, solution, &coefficients(0, k));
}

}  // namespace

template <class R>
void tear(const CudaContext& context, Level level, ConstTile<double> diagonals, Tile<R> values, Tile<R> right,
          Tile<R> left) {
  for_each_entry(context, level.size, 1, SolveLeaf<R>{level, diagonals, values, right, left});
}

template <class R>
void deflate(const CudaContext& context, Level level, ConstTile<double> diagonals, Tile<const R> vectors,
             ConstTile<R> values, Tile<R> poles, Tile<Deflation<R>> deflation) {
  Candidate<R>* sorted = context.scratch<Candidate<R>>(level.size).data;
  const Grid grid = one_per_item(level.size, warp_size);
  launch(context, sort_candidates<R>, grid, level, diagonals, vectors, values, sorted);
  launch(context, deflate_nodes<R>, grid, level, diagonals, sorted, poles, deflation);
}

template <class R>
void solve_secular(const CudaContext& context, Level level, Range positions, Equations<R> equations,
                   Tile<Root<R>> roots, Tile<R> values) {
  launch(context, solve_kernel<R>, one_per_item(positions.size(), warp_size), level, positions, equations,
         roots.data, values.data);
}

template <class R>
void refit_weights(const CudaContext& context, Level level, Range positions, Equations<R> equations,
                   ConstTile<Root<R>> roots, Tile<R> weights) {
  launch(context, refit_kernel<R>, one_per_item(positions.size(), warp_size), level, positions, equations,
         roots, weights.data);
}

template <class R>
void form_coefficients(const CudaContext& context, Level level, Range positions, Tile<const Index> order,
                       Side side, Solution<R> solution, Tile<R> coefficients) {
  const bool is_wide = level.width > 4 * Block<R>::lanes;
  launch(context, is_wide ? coefficients_kernel<R, Block<R>> : coefficients_kernel<R, Warp<R>>,
         is_wide ? Grid{positions.size(), Block<R>::lanes} : one_per_item(positions.size(), warp_size), level,
         positions, order, side, solution, coefficients);
}

template <class R>
void combine_halves(const CudaContext& context, Level level, Range positions, ConstTile<R> vectors,
                    ConstTile<R> coefficients, Tile<R> merged) {
  if (level.width > widest_small_node) {
    for_each_half(level, positions, vectors, coefficients, merged,
                  [&](Tile<const R> a, Tile<const R> b, Tile<R> c) {
                    fast_gemm(context, Entries::near_unit, Op::none, Op::none, 1, a, b, 0, c);
                  });
  } else {
    for_each_entry(context, level.width, positions.size(),
                   CombineEntry<R>{level, positions.begin, vectors, coefficients.view(), merged});
  }
}

#define INSTANTIATE(R)                                                                                       \
  template void tear<R>(const CudaContext&, Level, ConstTile<double>, Tile<R>, Tile<R>, Tile<R>);            \
  template void deflate<R>(const CudaContext&, Level, ConstTile<double>, Tile<const R>, ConstTile<R>,        \
                           Tile<R>, Tile<Deflation<R>>);                                                     \
  template void solve_secular<R>(const CudaContext&, Level, Range, Equations<R>, Tile<Root<R>>, Tile<R>);    \
  template void refit_weights<R>(const CudaContext&, Level, Range, Equations<R>, ConstTile<Root<R>>,         \
                                 Tile<R>);                                                                   \
  template void form_coefficients<R>(const CudaContext&, Level, Range, Tile<const Index>, Side, Solution<R>, \
                                     Tile<R>);                                                               \
  template void combine_halves<R>(const CudaContext&, Level, Range, ConstTile<R>, ConstTile<R>, Tile<R>);
EIGENTILE_FOR_EACH_REAL(INSTANTIATE)

}  // namespace eigentile::kernels
