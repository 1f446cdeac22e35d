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

  __device__ void operator()(Index i, Index j) const {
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
  for (Index j = 0; j < width; j += step) {
    const Index count = std::min(step, width - j);
    const Tile<T> run = panel.block(j, j, panel.rows - j, count);
    const Tile<T> of_leaves = leaf_factors.block(0, j, std::min(count, leaf_width), count);
    leaves.factor(run, r.block(j, j, count, count), of_leaves);
    if (j + count == width) break;
    const Tile<T> factor = step == leaf_width ? of_leaves : t.block(0, 0, step, step);
    if (step > leaf_width) form_block_factor(context, run, of_leaves, gram.block(0, 0, step, step), factor);
    apply_reflectors(context, Entries::any, Side::left, Op::adjoint, run, factor,
                     panel.block(j, j + count, run.rows, width - j - count), work);
  }
  for_each_entry(context, width, width, CollectR<Native<T>>{native(panel), native(r), step});
  form_block_factor(context, panel, leaf_factors, gram, t);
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
