// Divide and conquer on all members at once, as one problem whose nodes begin anew with each member.
//
// The steps are those of kernels/spectrum/merge.hpp. But a chunk has positions enough to fill the GPU, so a
// thread takes each, where a warp would spend its time on sums across lanes. Bound by the secular equations'
// divisions, and for large members by GEMM.
#include "kernels/cuda/batch/eigh_stages.cuh"
#include "kernels/cuda/batch/gemm.hpp"
#include "kernels/cuda/spectrum/rank.cuh"
#include "kernels/spectrum/deflation.hpp"
#include "kernels/spectrum/secular.hpp"

namespace eigentile::kernels::batch {
namespace {

/// Up to here a thread writes a column of coefficients, and `combine_halves` is one kernel for all nodes.
/// Wider ones take a warp for a column, and GEMM.
constexpr Index widest_narrow_node = 32;

struct OneThread {
  template <class Term>
  __device__ Pair sum(int begin, int end, Term term) const {
    Pair total;
#pragma unroll 2
    for (int j = begin; j < end; ++j) {
      const Pair next = term(j);
      total = {total.first + next.first, total.second + next.second};
    }
    return total;
  }
  template <class Factor>
  __device__ double product(int begin, int end, Factor factor) const {
    double total = 1;
#pragma unroll 2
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
struct Merge {
  Level level;
  Tile<const double> diagonals;
  Tile<double> values;
  Candidate* sorted;
  Tile<double> poles;
  Tile<Deflation> deflation;
  Tile<Root> roots;
  Tile<double> weights;

  constexpr Solution solution() const { return {{poles, deflation}, roots, weights}; }
};

template <class R>
__global__ void sort_kernel(Merge merge, Tile<const R> vectors) {
  const Index position = global_thread();
  if (position >= merge.level.size) return;
  const Node node = merge.level.node_at(position);
  const int before =
      count_before({node.begin, node.end}, 1, position, [&](Index k) { return merge.values[k]; });
  merge.sorted[node.begin + before] =
      candidate_at(node, coupling(merge.level, node, merge.diagonals), vectors, merge.values, position);
}

__global__ void deflate_kernel(Merge merge) {
  const Index position = global_thread();
  if (position >= merge.level.size) return;
  const Node node = merge.level.node_at(position);
  if (position != node.begin) return;
  const Candidate* sorted = merge.sorted + node.begin;
  Deflator deflator(merge.level, node, coupling(merge.level, node, merge.diagonals), sorted,
                    largest_weighted_pole(sorted, {0, node.size()}), merge.poles, merge.deflation);
  for (Index k = 0; k < node.size(); ++k) deflator.add(sorted[k]);
  deflator.finish();
}

__global__ void solve_kernel(Merge merge) {
  const Index k = global_thread();
  if (k < merge.level.size)
    solve_position(OneThread(), merge.level, k, merge.solution().equations, merge.roots[k], merge.values[k]);
}

__global__ void refit_kernel(Merge merge) {
  const Index k = global_thread();
  if (k < merge.level.size)
    refit_position(OneThread(), merge.level, k, merge.solution().equations, merge.roots, merge.weights[k]);
}

template <class R>
__global__ void coefficients_kernel(Merge merge, Tile<R> coefficients) {
  const Index k = global_thread();
  if (k < merge.level.size)
    coefficients_at(OneThread(), merge.level, k, Side::right, merge.solution(), &coefficients(0, k));
}

template <class R>
void merge_vectors(const CudaContext& context, const Merge& merge, Tile<R> vectors, R* work, Tile<R> merged) {
  const Level& level = merge.level;
  const Index n = level.period;
  const Index height = std::min(level.width, n);
  const Tile<R> coefficients{work, height, level.size, height};
  if (level.width <= widest_narrow_node) {
    launch(context, coefficients_kernel<R>, one_per_item(level.size), merge, coefficients);
    return combine_halves<R>(context, level, {0, level.size}, vectors, coefficients, merged);
  }
  form_coefficients(context, level, {0, level.size}, Side::right, merge.solution(), coefficients);
  const MemberAxis members{level.size / n, n * (n + 1), n * height, n * (n + 1)};
  for_each_half(level, {0, n}, vectors, coefficients, merged,
                [&](Tile<const R> a, Tile<const R> b, Tile<R> c) {
                  multiply_members(context, members, Op::none, a, b, c);
                });
}

/// A warp takes each eigenpair to its place.
template <class T, class R = Real<T>>
__global__ void deliver_kernel(Tridiagonals matrices, Tile<const double> unordered_values,
                               Tile<const R> unordered_vectors, Index first, Packed<R> values,
                               Packed<T> vectors) {
  const Index position = global_thread() / warp_size;
  if (position >= unordered_values.rows) return;
  const Index k = position / matrices.order;
  const Range own{k * matrices.order, (k + 1) * matrices.order};
  const Index j = warp_rank(own, position, [&](Index i) { return unordered_values[i]; }) - own.begin - first;
  if (j < 0 || j >= values.rows) return;
  if (lane_id() == 0)
    values[k][j] = std::ldexp(static_cast<R>(unordered_values[position]), matrices.exponents[k]);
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
  Merge merge{{Problem::tridiagonal, 0, size, 1, n, std::numeric_limits<R>::epsilon()},
              matrices.diagonals,
              context.scratch<double>(size),
              context.scratch<Candidate>(size).data,
              context.scratch<double>(size, 2),
              context.scratch<Deflation>(size),
              context.scratch<Root>(size),
              context.scratch<double>(size)};

  tear<R>(context, merge.level, merge.diagonals, merge.values, current, {});
  for (; (merge.level.width *= 2) < 2 * n; std::swap(current, spare)) {
    launch(context, sort_kernel<R>, one_per_item(size), merge, current);
    launch(context, deflate_kernel, one_per_item(size), merge);
    launch(context, solve_kernel, one_per_item(size), merge);
    launch(context, refit_kernel, one_per_item(size), merge);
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
