#include "kernels/spectrum/functions.hpp"

namespace eigentile::kernels {

template <class R>
void apply_function(const CpuContext&, SpectralFunction function, Tile<const R> values, Tile<R> weights,
                    batch::StatusRow statuses) {
  const ApplyToEntry<R> apply{function, values, weights, statuses};
  for (Index member = 0; member < values.cols; ++member) {
    for (Index i = 0; i < values.rows; ++i) apply(i, member);
  }
}

template <class R>
void summarize(const CpuContext&, const SummarizeMember<R>& summary) {
  for (Index member = 0; member < summary.members(); ++member) summary(0, member);
}

template <class T>
void scale_columns(const CpuContext&, View<const T> first, Index member_stride, const Real<T>* weights,
                   Tile<T> scaled) {
  const ScaleEntry<T> scale{first, member_stride, weights, scaled};
  for (Index member = 0; member * first.cols < scaled.cols; ++member) {
    for (Index j = 0; j < first.cols; ++j) {
      for (Index i = 0; i < first.rows; ++i) scale(i, member, j);
    }
  }
}

template <class T>
void mirror_lower(const CpuContext&, Tile<T> members) {
  const Index n = members.rows;
  for (Index first = 0; first < members.cols; first += n) {
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i <= j; ++i) mirror_entry(members.block(0, first, n, n), i, j);
    }
  }
}

#define INSTANTIATE_REAL(R)                                                                    \
  template void apply_function<R>(const CpuContext&, SpectralFunction, Tile<const R>, Tile<R>, \
                                  batch::StatusRow);                                           \
  template void summarize<R>(const CpuContext&, const SummarizeMember<R>&);
EIGENTILE_FOR_EACH_REAL(INSTANTIATE_REAL)

#define INSTANTIATE(T)                                                                              \
  template void scale_columns<T>(const CpuContext&, View<const T>, Index, const Real<T>*, Tile<T>); \
  template void mirror_lower<T>(const CpuContext&, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
