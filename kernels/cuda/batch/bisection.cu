// Eigenvalues without vectors: a block for each member, and a thread to bisect each value's interval. Bound
// by the divisions of the Sturm sequences.
#include "kernels/cuda/batch/eigh_stages.cuh"
#include "kernels/cuda/spectrum/sturm.cuh"

namespace eigentile::kernels::batch {
namespace {

template <class R>
__global__ void __launch_bounds__(largest_team)
    bisect_kernel(Tridiagonals matrices, Packed<SturmRow<R>> all_rows, int first, Packed<R> values) {
  const Index k = blockIdx.x;
  const int n = static_cast<int>(matrices.order);
  SturmRow<R>* rows = all_rows[k].data;
  const auto column = [&](int j) {
    return [&, j](Index i) { return static_cast<R>(matrices.diagonals(k * n + i, j)); };
  };
  for_entries(n, 1, [&](int i, int) { rows[i] = sturm_row<R>(i, column(0), column(1)); });

  for (int j = threadIdx.x; j < values.rows; j += blockDim.x) {
    auto low = Ordinals<R>::lowest;
    auto high = Ordinals<R>::highest;
    while (high - low > 1) {
      const auto middle = low + (high - low) / 2;
      SturmCount<R> sturm{Ordinals<R>::number(middle)};
      sturm.add(rows, n);
      (sturm.count <= first + j ? low : high) = middle;
    }
    values[k][j] = std::ldexp(Ordinals<R>::number(high), matrices.exponents[k]);
  }
}

}  // namespace

template <class R>
void bisect(const CudaContext& context, const Tridiagonals& matrices, Index first, Packed<R> values) {
  const Index threads =
      std::clamp<Index>(ceil_div(values.rows, warp_size) * warp_size, warp_size, largest_team);
  launch(context, bisect_kernel<R>, {matrices.count, static_cast<int>(threads)}, matrices,
         packed_scratch<SturmRow<R>>(context, matrices.count, matrices.order), static_cast<int>(first),
         values);
}

#define INSTANTIATE(R) template void bisect<R>(const CudaContext&, const Tridiagonals&, Index, Packed<R>);
EIGENTILE_FOR_EACH_REAL(INSTANTIATE)

}  // namespace eigentile::kernels::batch
