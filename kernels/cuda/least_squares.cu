// A thread takes an entry, or a warp a column. None of these takes a share of the time.
#include "kernels/cuda/warp.cuh"
#include "kernels/least_squares.hpp"

namespace eigentile::kernels {
namespace {

template <class T>
struct AddEntry {
  Real<T> factor;
  Tile<const T> x;
  Tile<T> y;

  __device__ void operator()(Index i, Index j) const { y(i, j) += factor * x(i, j); }
};

template <class T>
struct DivideEntry {
  Tile<const double> values;
  double rcond;
  Tile<T> c;
  Index* rank;

  __device__ void operator()(Index i, Index j) const {
    const bool kept = counts_as_nonzero(values, rcond, i);
    if (j < c.cols) {
      c(i, j) = kept ? scaled<T>(c(i, j), {1 / values[i]}) : T{};
    } else if (!kept && (i == 0 || counts_as_nonzero(values, rcond, i - 1))) {
      *rank = i;
    } else if (kept && i == values.rows - 1) {
      *rank = values.rows;
    }
  }
};

template <class T>
__global__ void prefer_kernel(const Index* rank, Tile<const T> substituted, Tile<T> x) {
  const Index j = global_thread() / warp_size;
  if (j >= x.cols || *rank < x.rows) return;
  bool finite = true;
  for (Index i = lane_id(); i < x.rows; i += warp_size) finite &= largest_part(substituted(i, j)) < infinity;
  if (!__all_sync(all_lanes, finite)) return;
  for (Index i = lane_id(); i < x.rows; i += warp_size) x(i, j) = substituted(i, j);
}

template <class T>
__global__ void norms_kernel(Tile<const T> c, Scaling scaling, Real<T>* norms) {
  const Index j = global_thread() / warp_size;
  if (j >= c.cols) return;
  double sum = 0;
  for (Index i = lane_id(); i < c.rows; i += warp_size) sum += squared_magnitude(c(i, j));
  sum = warp_sum(sum);
  if (lane_id() == 0) norms[j] = scaled_square<Real<T>>(sum, scale_factor(scaling));
}

}  // namespace

template <class T>
void add_multiple(const CudaContext& context, Real<T> factor, ConstTile<T> x, Tile<T> y) {
  for_each_entry(context, y.rows, y.cols, AddEntry<Native<T>>{factor, native(x), native(y)});
}

template <class T>
void divide_by_values(const CudaContext& context, ConstTile<double> values, double rcond, Tile<T> c,
                      Tile<Index> rank) {
  if (values.empty()) check(cudaMemsetAsync(rank.data, 0, sizeof(Index), context.stream()));
  // The threads of one more column find the rank.
  for_each_entry(context, values.rows, c.cols + 1,
                 DivideEntry<Native<T>>{values, rcond, native(c), rank.data});
}

template <class T>
void prefer_substitution(const CudaContext& context, ConstTile<Index> rank, ConstTile<T> substituted,
                         Tile<T> x) {
  launch(context, prefer_kernel<Native<T>>, one_per_item(x.cols, warp_size), rank.data, native(substituted),
         native(x));
}

template <class T>
void squared_column_norms(const CudaContext& context, ConstTile<T> c, Scaling scaling, Tile<Real<T>> norms) {
  launch(context, norms_kernel<Native<T>>, one_per_item(c.cols, warp_size), native(c), scaling, norms.data);
}

#define INSTANTIATE(T)                                                                                    \
  template void add_multiple<T>(const CudaContext&, Real<T>, ConstTile<T>, Tile<T>);                      \
  template void divide_by_values<T>(const CudaContext&, ConstTile<double>, double, Tile<T>, Tile<Index>); \
  template void prefer_substitution<T>(const CudaContext&, ConstTile<Index>, ConstTile<T>, Tile<T>);      \
  template void squared_column_norms<T>(const CudaContext&, ConstTile<T>, Scaling, Tile<Real<T>>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
