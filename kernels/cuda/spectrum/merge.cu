// One level of divide and conquer, all its nodes at once and with no read-back. A warp takes a position,
// or for deflation, which is sequential, a node. Low levels are bound by launches, and high ones by GEMM.
#include "kernels/cuda/spectrum/rank.cuh"
#include "kernels/spectrum/deflation.hpp"
#include "kernels/spectrum/secular.hpp"

namespace eigentile::kernels {
namespace {

/// Up to here, one simple kernel for all nodes beats two cuBLAS calls for each.
constexpr Index widest_small_node = 256;

struct Warp {
  template <class Term>
  __device__ Pair sum(int begin, int end, Term term) const {
    Pair total;
#pragma unroll 2
    for (int j = begin + lane_id(); j < end; j += warp_size) {
      const Pair next = term(j);
      total = {total.first + next.first, total.second + next.second};
    }
    return {warp_sum(total.first), warp_sum(total.second)};
  }
  template <class Factor>
  __device__ double product(int begin, int end, Factor factor) const {
    double total = 1;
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
  __device__ Candidate from(int lane, const Candidate& own) const {
    return {from_lane(own.pole, lane), from_lane(own.weight, lane), from_lane(own.source, lane)};
  }
};

__device__ Index global_warp() { return global_thread() / warp_size; }

template <class R>
__global__ void sort_candidates(Level level, Tile<const double> diagonals, Tile<const R> vectors,
                                Tile<const double> values, Candidate* sorted) {
  const Index position = global_warp();
  if (position >= level.size) return;
  const Node node = level.node_at(position);
  const Index place =
      warp_rank({node.begin, node.end}, position, [&](Index k) { return sort_key(level, node, values, k); });
  if (lane_id() == 0)
    sorted[place] = candidate_at(node, coupling(level, node, diagonals), vectors, values, position);
}

/// Where rotations are needed, every lane runs the same scan and stores the same.
__global__ void deflate_nodes(Level level, Tile<const double> diagonals, const Candidate* sorted,
                              Tile<double> poles, Tile<Deflation> deflation) {
  const Index position = global_warp();
  if (position >= level.size) return;
  const Node node = level.node_at(position);
  if (position != node.begin) return;
  sorted += node.begin;
  const double largest_pole = warp_max(largest_weighted_pole(sorted, {lane_id(), node.size()}, warp_size));
  Deflator deflator(level, node, coupling(level, node, diagonals), sorted, largest_pole, poles, deflation);
  const Range range = deflator.to_add();
  const auto fetch = [&](Index first) { return sorted[std::min(first + lane_id(), node.size() - 1)]; };
  Candidate next = fetch(range.begin);
  for (Index first = range.begin; first < range.end; first += warp_size) {
    const int count = static_cast<int>(std::min<Index>(warp_size, range.end - first));
    const Candidate own = next;
    next = fetch(first + warp_size);
    if (deflator.try_add_together(Warp(), own, count)) continue;
    for (int k = 0; k < count; ++k) deflator.add(Warp().from(k, own));
  }
  deflator.finish();
}

__global__ void solve_kernel(Level level, Range positions, Equations equations, Root* roots, double* values) {
  const Index k = global_warp();
  if (k < positions.size())
    solve_position(Warp(), level, positions.begin + k, equations, roots[k], values[k]);
}

__global__ void refit_kernel(Level level, Range positions, Equations equations, Tile<const Root> roots,
                             double* weights) {
  const Index k = global_warp();
  if (k < positions.size()) refit_position(Warp(), level, positions.begin + k, equations, roots, weights[k]);
}

template <class R>
__global__ void coefficients_kernel(Level level, Range positions, Side side, Solution solution,
                                    Tile<R> coefficients) {
  const Index k = global_warp();
  if (k < positions.size())
    coefficients_at(Warp(), level, positions.begin + k, side, solution, &coefficients(0, k));
}

template <class R>
struct CombineEntry {
  Level level;
  Index first_position;
  Tile<const R> vectors;
  Tile<const R> coefficients;
  Tile<R> merged;

  __device__ void operator()(Index i, Index column) const {
    const Node node = level.node_at(first_position + column);
    const Index row = node.begin + i;
    if (row >= node.end) return;
    const Range half = row < node.middle ? Range{node.begin, node.middle} : Range{node.middle, node.end};
    R sum = 0;
#pragma unroll 8
    for (Index k = half.begin; k < half.end; ++k)
      sum += vectors(row, k) * coefficients(k - node.begin, column);
    merged(row, column) = sum;
  }
};

}  // namespace

template <class R>
void tear(const CudaContext& context, Level level, ConstTile<double> diagonals, Tile<double> values,
          Tile<R> right, Tile<R> left) {
  for_each_entry(context, level.size, 1, SolveLeaf<R>{level, diagonals, values, right, left});
}

template <class R>
void deflate(const CudaContext& context, Level level, ConstTile<double> diagonals, Tile<const R> vectors,
             ConstTile<double> values, Tile<double> poles, Tile<Deflation> deflation) {
  Candidate* sorted = context.scratch<Candidate>(level.size).data;
  const Grid grid = one_per_item(level.size, warp_size);
  launch(context, sort_candidates<R>, grid, level, diagonals, vectors, values, sorted);
  launch(context, deflate_nodes, grid, level, diagonals, sorted, poles, deflation);
}

void solve_secular(const CudaContext& context, Level level, Range positions, Equations equations,
                   Tile<Root> roots, Tile<double> values) {
  launch(context, solve_kernel, one_per_item(positions.size(), warp_size), level, positions, equations,
         roots.data, values.data);
}

void refit_weights(const CudaContext& context, Level level, Range positions, Equations equations,
                   ConstTile<Root> roots, Tile<double> weights) {
  launch(context, refit_kernel, one_per_item(positions.size(), warp_size), level, positions, equations, roots,
         weights.data);
}

template <class R>
void form_coefficients(const CudaContext& context, Level level, Range positions, Side side, Solution solution,
                       Tile<R> coefficients) {
  launch(context, coefficients_kernel<R>, one_per_item(positions.size(), warp_size), level, positions, side,
         solution, coefficients);
}

template <class R>
void combine_halves(const CudaContext& context, Level level, Range positions, ConstTile<R> vectors,
                    ConstTile<R> coefficients, Tile<R> merged) {
  if (level.width > widest_small_node) {
    for_each_half(level, positions, vectors, coefficients, merged,
                  [&](Tile<const R> a, Tile<const R> b, Tile<R> c) {
                    blas::gemm(context, Op::none, Op::none, 1, a, b, 0, c);
                  });
  } else {
    for_each_entry(context, level.width, positions.size(),
                   CombineEntry<R>{level, positions.begin, vectors, coefficients, merged});
  }
}

#define INSTANTIATE(R)                                                                                     \
  template void tear<R>(const CudaContext&, Level, ConstTile<double>, Tile<double>, Tile<R>, Tile<R>);     \
  template void deflate<R>(const CudaContext&, Level, ConstTile<double>, Tile<const R>, ConstTile<double>, \
                           Tile<double>, Tile<Deflation>);                                                 \
  template void form_coefficients<R>(const CudaContext&, Level, Range, Side, Solution, Tile<R>);           \
  template void combine_halves<R>(const CudaContext&, Level, Range, ConstTile<R>, ConstTile<R>, Tile<R>);
EIGENTILE_FOR_EACH_REAL(INSTANTIATE)

}  // namespace eigentile::kernels
