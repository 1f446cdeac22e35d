#include "kernels/cuda/launch.cuh"
#include "kernels/spectrum/functions.hpp"

namespace eigentile::kernels {
namespace {

template <class T>
struct ScaleSideBySide {
  ScaleEntry<T> scale;

  __device__ void operator()(Index i, Index j) const { scale(i, j / scale.first.cols, j % scale.first.cols); }
};

template <class T>
struct MirrorSideBySide {
  Tile<T> members;

  __device__ void operator()(Index i, Index j) const {
    const Index n = members.rows;
    mirror_entry(members.block(0, j - j % n, n, n), i, j % n);
  }
};

}  // namespace

template <class R>
void apply_function(const CudaContext& context, SpectralFunction function, Tile<const R> values,
                    Tile<R> weights, batch::StatusRow statuses) {
  for_each_entry(context, values.rows, values.cols, ApplyToEntry<R>{function, values, weights, statuses});
}

template <class R>
void summarize(const CudaContext& context, const SummarizeMember<R>& summary) {
  for_each_entry(context, 1, summary.members(), summary);
}

template <class T>
void scale_columns(const CudaContext& context, View<const T> first, Index member_stride,
                   const Real<T>* weights, Tile<T> scaled) {
  for_each_entry(context, scaled.rows, scaled.cols,
                 ScaleSideBySide<Native<T>>{{native(first), member_stride, weights, native(scaled)}});
}

template <class T>
void mirror_lower(const CudaContext& context, Tile<T> members) {
  for_each_entry(context, members.rows, members.cols, MirrorSideBySide<Native<T>>{native(members)});
}

#define INSTANTIATE_REAL(R)                                                                     \
  template void apply_function<R>(const CudaContext&, SpectralFunction, Tile<const R>, Tile<R>, \
                                  batch::StatusRow);                                            \
  template void summarize<R>(const CudaContext&, const SummarizeMember<R>&);
EIGENTILE_FOR_EACH_REAL(INSTANTIATE_REAL)

#define INSTANTIATE(T)                                                                               \
  template void scale_columns<T>(const CudaContext&, View<const T>, Index, const Real<T>*, Tile<T>); \
  template void mirror_lower<T>(const CudaContext&, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
