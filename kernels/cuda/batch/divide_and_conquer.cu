// Divide and conquer on all members at once, as one problem whose nodes begin anew with each member.
//
// The steps are those of kernels/spectrum/merge.hpp. But a chunk has positions enough to fill the GPU, so a
// thread takes each, where a warp would spend its time on sums across lanes. Bound by the secular equations'
// divisions, and for large members by GEMM.
#include "kernels/batch/line.hpp"
#include "kernels/cuda/batch/eigh_stages.cuh"
#include "kernels/cuda/spectrum/combine_entry.cuh"
#include "kernels/cuda/spectrum/rank.cuh"
#include "kernels/product/strided_gemm.hpp"
#include "kernels/spectrum/deflation.hpp"
#include "kernels/spectrum/secular.hpp"

namespace eigentile::kernels::batch {
namespace {

/// Up to here one kernel combines the halves of all nodes. Wider ones take GEMM.
constexpr Index widest_narrow_node = 32;

template <class R>
struct OneThread {
  static constexpr int lanes = 1;

  template <class Term>
  __device__ Pair<R> sum(int begin, int end, Term term) const {
    Pair<R> total;
#pragma unroll 4
    for (int j = begin; j < end; ++j) {
      const Pair<R> next = term(j);
      total = {total.first + next.first, total.second + next.second};
    }
    return total;
  }
  template <class Factor>
  __device__ R product(int begin, int end, Factor factor) const {
    R total = 1;
#pragma unroll 4
    for (int j = begin; j < end; ++j) total *= factor(j);
    return total;
  }
  template <class Action>
  __device__ void for_each(int begin, int end, Action action) const {
    for (int j = begin; j < end; ++j) action(j);
  }
  __device__ bool leads() const { return true; }
};

/// What one level's kernels hand to each other.
template <class R>
struct Merge {
  Level level;
  Tile<const double> diagonals;
  Tile<R> values;
  Candidate<R>* sorted;
  Tile<R> poles;
  Tile<Deflation<R>> deflation;
  Tile<Root<R>> roots;
  Tile<R> weights;

  constexpr Solution<R> solution() const { return {{poles, deflation}, roots, weights}; }
};

template <class R>
__global__ void sort_kernel(Merge<R> merge, Tile<const R> vectors) {
  const Index position = global_thread();
  if (position >= merge.level.size) return;
  const Node node = merge.level.node_at(position);
  const int before =
      count_before({node.begin, node.end}, 1, position, [&](Index k) { return merge.values[k]; });
  merge.sorted[node.begin + before] =
      candidate_at(node, coupling<R>(merge.level, node, merge.diagonals), vectors, merge.values, position);
}

template <class R>
__global__ void deflate_kernel(Merge<R> merge) {
  const Index nodes = merge.level.nodes_per_period();
  const Index position =
      global_thread() / nodes * merge.level.period + global_thread() % nodes * merge.level.width;
  if (position >= merge.level.size) return;
  const Node node = merge.level.node_at(position);
  const Candidate<R>* sorted = merge.sorted + node.begin;
  Deflator<R> deflator(merge.level, node, coupling<R>(merge.level, node, merge.diagonals), sorted,
                       largest_weighted_pole(sorted, {0, node.size()}), merge.poles, merge.deflation);
  for (Index k = 0; k < node.size(); ++k) deflator.add(sorted[k]);
  deflator.finish();
}

template <class R>
__global__ void solve_kernel(Merge<R> merge) {
  const Index k = global_thread();
  if (k < merge.level.size)
    solve_position(OneThread<R>(), merge.level, k, merge.solution().equations, merge.roots[k],
                   merge.values[k]);
}

template <class R>
__global__ void refit_kernel(Merge<R> merge) {
  const Index k = global_thread();
  if (k < merge.level.size)
    refit_position(OneThread<R>(), merge.level, k, merge.solution().equations, merge.solution().roots,
                   merge.weights[k]);
}

/// A row for each position, so that the threads' stores coalesce.
template <class R>
__global__ void coefficients_kernel(Merge<R> merge, Tile<R> transposed) {
  const Index k = global_thread();
  if (k >= merge.level.size) return;
  const Line<R> row{&transposed(k, 0), static_cast<int>(transposed.cols), static_cast<int>(transposed.ld)};
  coefficients_at(OneThread<R>(), merge.level, k, Side::right, merge.solution(), row);
}

template <class R>
void merge_vectors(const CudaContext& context, const Merge<R>& merge, Tile<R> vectors, R* work,
                   Tile<R> merged) {
  const Level& level = merge.level;
  const Index n = level.period;
  const Tile<R> transposed{work, level.size, std::min(level.width, n), level.size};
  launch(context, coefficients_kernel<R>, one_per_item(level.size), merge, transposed);
  if (level.width <= widest_narrow_node) {
    return for_each_entry(context, level.width, level.size,
                          CombineEntry<R>{level, 0, vectors, transposed.view().transposed(), merged});
  }
  for (Index first = 0; first < n; first += level.width) {
    const Node node = level.node_at(first);
    for (const Range half : {Range{first, node.middle}, Range{node.middle, node.end}}) {
      if (half.size() == 0) continue;
      const BlasProduct<R> product{{&vectors(half.begin, half.begin), n},
                                   {&transposed(first, half.begin - first), transposed.ld, BlasOp::transpose},
                                   half.size(),
                                   merged.block(half.begin, first, half.size(), node.size())};
      gemm(context, product, {level.size / n, n * (n + 1), n, n * (n + 1)});
    }
  }
}

/// A warp takes each eigenpair to its place.
template <class T, class R = Real<T>>
__global__ void deliver_kernel(Tridiagonals matrices, Tile<const R> unordered_values,
                               Tile<const R> unordered_vectors, Index first, Packed<R> values,
                               Packed<T> vectors) {
  const Index position = global_thread() / warp_size;
  if (position >= unordered_values.rows) return;
  const Index k = position / matrices.order;
  const Range own{k * matrices.order, (k + 1) * matrices.order};
  const Index j = warp_rank(own, position, [&](Index i) { return unordered_values[i]; }) - own.begin - first;
  if (j < 0 || j >= values.rows) return;
  if (lane_id() == 0) values[k][j] = std::ldexp(unordered_values[position], matrices.exponents[k]);
  for (Index i = lane_id(); i < matrices.order; i += warp_size)
    vectors[k](i, j) = unordered_vectors(own.begin + i, position);
}

}  // namespace

template <class T>
void divide_and_conquer(const CudaContext& context, const Tridiagonals& matrices, Index first,
                        Packed<Real<T>> values, Packed<T> vectors, Real<T>* work) {
  using R = Real<T>;
  const Index n = matrices.order;
  const Index size = matrices.count * n;
  // Only the members' diagonal blocks are used, and with columns as short as a member's those do not overlap.
  Tile<R> current{work, size, size, n};
  Tile<R> spare{work + size * (n + 1), size, size, n};
  R* coefficients = work + 2 * size * (n + 1);
  Merge<R> merge{{Problem::tridiagonal, 0, size, 1, n},
                 matrices.diagonals,
                 context.scratch<R>(size),
                 context.scratch<Candidate<R>>(size).data,
                 context.scratch<R>(size, 2),
                 context.scratch<Deflation<R>>(size),
                 context.scratch<Root<R>>(size),
                 context.scratch<R>(size)};

  tear<R>(context, merge.level, merge.diagonals, merge.values, current, {});
  for (; (merge.level.width *= 2) < 2 * n; std::swap(current, spare)) {
    launch(context, sort_kernel<R>, one_per_item(size), merge, current);
    launch(context, deflate_kernel<R>, one_per_item(matrices.count * merge.level.nodes_per_period()), merge);
    launch(context, solve_kernel<R>, one_per_item(size), merge);
    launch(context, refit_kernel<R>, one_per_item(size), merge);
    merge_vectors(context, merge, current, coefficients, spare);
  }
  launch(context, deliver_kernel<Native<T>>, one_per_item(size, warp_size), matrices, merge.values, current,
         first, values, as_native(vectors));
}

#define INSTANTIATE(T)                                                                                 \
  template void divide_and_conquer<T>(const CudaContext&, const Tridiagonals&, Index, Packed<Real<T>>, \
                                      Packed<T>, Real<T>*);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
