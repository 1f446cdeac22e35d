// Measuring and rescaling are bound by memory.
#include "kernels/cuda/fault.cuh"
#include "kernels/cuda/lane_group.cuh"
#include "kernels/elementwise/column_scaling.hpp"

namespace eigentile::kernels {
namespace {

/// A thread takes every `parts`-th entry of one column. Neighbouring threads read neighbouring entries.
template <class T>
struct MeasurePart {
  View<const T> source;
  Index parts;
  double* largest;
  Fault* fault;

  __device__ void operator()(Index fast, Index slow) const {
    const bool by_columns = columns_are_denser(source);
    const Index j = by_columns ? slow : fast;
    double maximum = 0;
#pragma unroll 8
    for (Index i = by_columns ? fast : slow; i < source.rows; i += parts)
      maximum = fmax(maximum, largest_part(source(i, j)));
    // Doubles that are not negative are ordered as their bits are.
    atomicMax(reinterpret_cast<long long*>(largest + j), __double_as_longlong(maximum));
    if (maximum == infinity) report(fault, Fault::non_finite);
  }
};

/// A thread takes a few neighbours in one row, so that it uses what it fetches from a row-major source too.
template <class T>
struct RescaleStrip {
  static constexpr Index width = 8;

  View<const T> source;
  Rescaling rescaling;
  Tile<T> target;

  __device__ void operator()(Index i, Index strip) const {
    for (Index j = strip * width; j < (strip + 1) * width && j < source.cols; ++j)
      target(i, j) = scaled<T>(entry_of(source, {}, i, j), rescaling.at(i, j));
  }
};

template <class T>
struct NormalizeColumn {
  View<const T> source;
  Magnitudes magnitudes;
  Tile<T> target;
  Tile<double> norms;

  __device__ void operator()(Index, Index j) const {
    const LaneGroup lanes{source.rows};
    const double norm = normalize_column(lanes, source, j, exponent_ratio(1, magnitudes.at(0, j)), target);
    if (lanes.leads()) norms[j] = norm;
  }
};

}  // namespace

template <class T>
void measure_columns(const CudaContext& context, View<const T> source, Tile<double> largest) {
  // Each part ends with an atomic operation on its column's result, and those take turns.
  constexpr Index most_parts = 16384;
  constexpr Index entries_per_part = 32;
  if (source.cols == 0) return;
  set_to_zero(context, largest.data, source.cols * sizeof(double));
  const Index parts = std::min(ceil_div(source.rows, entries_per_part), most_parts);
  const bool by_columns = columns_are_denser(source);
  for_each_entry(context, by_columns ? parts : source.cols, by_columns ? source.cols : parts,
                 MeasurePart<Native<T>>{native(source), parts, largest.data, context.fault()});
}

template <class T>
void rescale_entries(const CudaContext& context, View<const T> source, Rescaling rescaling, Tile<T> target) {
  using Strip = RescaleStrip<Native<T>>;
  for_each_entry(context, source.rows, ceil_div(source.cols, Strip::width),
                 Strip{native(source), rescaling, native(target)});
}

template <class T>
void normalize_columns(const CudaContext& context, View<const T> source, Magnitudes magnitudes,
                       Tile<T> target, Tile<double> norms) {
  for_each_entry(context, LaneGroup::width_for(source.rows), source.cols,
                 NormalizeColumn<Native<T>>{native(source), magnitudes, native(target), norms});
}

#define INSTANTIATE(T)                                                                     \
  template void measure_columns<T>(const CudaContext&, View<const T>, Tile<double>);       \
  template void rescale_entries<T>(const CudaContext&, View<const T>, Rescaling, Tile<T>); \
  template void normalize_columns<T>(const CudaContext&, View<const T>, Magnitudes, Tile<T>, Tile<double>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
