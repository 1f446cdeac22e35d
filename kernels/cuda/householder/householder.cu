// A wide panel is factored in runs of a few leaves, with GEMMs in between. Bound by the leaves.
#include "kernels/cuda/householder/leaves.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/householder/householder.hpp"

namespace eigentile::kernels {
namespace {

/// A run writes its own upper blocks of R, and leaves those above it in the panel.
template <class T>
struct CollectR {
  Tile<T> panel;
  Tile<T> r;
  Index run_width;
  /// Has V^H V only down to the end of each run. The rest is mirrored.
  Tile<T> gram;

  __device__ void operator()(Index i, Index j) const {
    if (i / run_width > j / run_width) gram(i, j) = conjugate(gram(j, i));
    if (i / leaf_width <= j / leaf_width && i / run_width == j / run_width) return;
    r(i, j) = i < j ? panel(i, j) : T{};
    if (i < j) panel(i, j) = T{};
  }
};

template <class T>
struct UnitLower {
  Tile<T> v;

  __device__ void operator()(Index i, Index j) const {
    if (i <= j) v(i, j) = T(i == j ? 1 : 0);
  }
};

template <class T>
struct OverwriteUpper {
  Tile<const T> r;
  Tile<T> target;
  Scaling scaling;

  __device__ void operator()(Index i, Index j) const {
    if (i <= j) target(i, j) = scaled<T>(r(i, j), scale_factor(scaling));
  }
};

}  // namespace

template <class T>
void factor_tall_panel(const CudaContext& context, Tile<T> panel, Tile<T> r, Tile<T> t) {
  const Index width = panel.cols;
  Leaves<T> leaves(context, panel.rows, width);
  if (width <= leaf_width) return leaves.factor(panel, r, t);
  const Index step = leaves.run_width();
  const Tile<T> leaf_factors = context.scratch<T>(leaf_width, width);
  const Tile<T> gram = context.scratch<T>(width, width);
  T* work = context.scratch<T>(reflector_work(Side::left, step, panel.rows, width)).data;
  const auto gemm = [&](Op op_a, Op op_b, Real<T> alpha, ConstTile<T> a, ConstTile<T> b, Real<T> beta,
                        Tile<T> c) { fast_gemm(context, Entries::any, op_a, op_b, alpha, a, b, beta, c); };
  // Single leaves have faster kernels than GEMM for their updates.
  const bool by_leaves = step == leaf_width;
  for (Index j = 0; j < width; j += step) {
    const Index count = std::min(step, width - j);
    const Tile<T> rows = panel.block(j, 0, panel.rows - j, width);
    const Tile<T> run = rows.block(0, j, rows.rows, count);
    const Tile<T> rest = rows.block(0, j + count, rows.rows, width - j - count);
    const Tile<T> of_leaves = leaf_factors.block(0, j, std::min(count, leaf_width), count);
    leaves.factor(run, r.block(j, j, count, count), of_leaves);
    if (by_leaves) {
      apply_reflectors(context, Entries::any, Side::left, Op::adjoint, run, of_leaves, rest, work);
      continue;
    }
    // One product gives the run's columns of V^H V, and below them rest^H run.
    gemm(Op::adjoint, Op::none, 1, rows, run, 0, gram.block(0, j, width, count));
    if (rest.empty()) break;
    const Tile<T> factor = t.block(0, 0, step, step);
    const Tile<T> update{work, rest.cols, step, rest.cols};
    solve_for_block_factor(context, of_leaves, gram.block(j, j, step, step), factor);
    gemm(Op::none, Op::none, 1, gram.block(j + step, j, rest.cols, step), factor, 0, update);
    gemm(Op::none, Op::adjoint, -1, run, update, 1, rest);
  }
  for_each_entry(context, width, width, CollectR<Native<T>>{native(panel), native(r), step, native(gram)});
  if (by_leaves) gemm(Op::adjoint, Op::none, 1, panel, panel, 0, gram);
  solve_for_block_factor(context, leaf_factors, gram, t);
}

template <class T>
void make_unit_lower(const CudaContext& context, Tile<T> v) {
  for_each_entry(context, v.cols, v.cols, UnitLower<Native<T>>{native(v)});
}

template <class T>
void overwrite_upper(const CudaContext& context, ConstTile<T> r, Tile<T> target, Scaling scaling) {
  for_each_entry(context, r.rows, r.cols, OverwriteUpper<Native<T>>{native(r), native(target), scaling});
}

#define INSTANTIATE(T)                                                                  \
  template void factor_tall_panel<T>(const CudaContext&, Tile<T>, Tile<T>, Tile<T>);    \
  template void overwrite_upper<T>(const CudaContext&, ConstTile<T>, Tile<T>, Scaling); \
  template void make_unit_lower<T>(const CudaContext&, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
