// A block takes a 32 x 32 patch, and reads it in whichever direction the source is dense. Bound by memory.
#include "kernels/cuda/fault.cuh"
#include "kernels/cuda/warp.cuh"
#include "kernels/elementwise/copy.hpp"

namespace eigentile::kernels {
namespace {

constexpr int side = warp_size;
constexpr int warps = 8;

template <class S>
constexpr Index patch_count(const View<const S>& source) {
  return ceil_div(source.rows, side) * ceil_div(source.cols, side);
}

struct Corner {
  Index row;
  Index col;
};

template <class S>
__device__ Corner corner_of(const View<const S>& source, Index patch) {
  const Index row_patches = ceil_div(source.rows, side);
  return {patch % row_patches * side, patch / row_patches * side};
}

/// Calls `visit(i, j, entry)` with places counted from the corner.
template <class S, class Visit>
__device__ void read_patch(const View<const S>& source, Part part, Corner corner, Visit visit) {
  const bool mirrored = part.kind == Part::Kind::hermitian && corner.row < corner.col;
  const bool lanes_are_rows = columns_are_denser(source) != mirrored;
#pragma unroll
  for (int k = 0; k < side / warps; ++k) {
    const int i = lanes_are_rows ? lane_id() : warp_id() + k * warps;
    const int j = lanes_are_rows ? warp_id() + k * warps : lane_id();
    if (corner.row + i < source.rows && corner.col + j < source.cols) {
      visit(i, j, entry_of(source, part, corner.row + i, corner.col + j));
    }
  }
}

template <class T>
__global__ void measure_kernel(MemberOffsets offsets, View<const T> source, Part part, double* magnitude,
                               int highest, Fault* fault) {
  offsets.apply(source, part, magnitude, highest, fault);
  Real<T> maximum = 0;
  for (Index patch = blockIdx.x; patch < patch_count(source); patch += gridDim.x) {
    read_patch(source, part, corner_of(source, patch),
               [&](int, int, T entry) { maximum = fmax(maximum, size_of(entry)); });
  }
  maximum = warp_max(maximum);
  if (lane_id() != 0) return;
  // Doubles that are not negative are ordered as their bits are.
  atomicMax(reinterpret_cast<long long*>(magnitude), __double_as_longlong(magnitude_of(maximum, highest)));
  if (maximum == infinity) report(fault, Fault::non_finite);
}

template <class S, class T>
__global__ void copy_kernel(MemberOffsets offsets, View<const S> source, Tile<T> target, Part part,
                            Scaling scaling) {
  offsets.apply(source, target, part, scaling);
  // Both factors are powers of two, and in fp32's range if both types are.
  using R = std::common_type_t<Real<S>, Real<T>>;
  __shared__ S patch[side][side + 1];
  __shared__ R factors[2];
  const Corner corner = corner_of(source, blockIdx.x);
  read_patch(source, part, corner, [&](int i, int j, S entry) { patch[j][i] = entry; });
  if (threadIdx.x == 0) {
    const ScaleFactor factor = scale_factor(scaling);
    factors[0] = static_cast<R>(factor.first);
    factors[1] = static_cast<R>(factor.second);
  }
  __syncthreads();
  const auto scale = [&](R x) { return factors[0] == 0 ? 0 : x * factors[0] * factors[1]; };
  for (int j = warp_id(); j < side; j += warps) {
    const S entry = patch[j][lane_id()];
    if (corner.row + lane_id() < target.rows && corner.col + j < target.cols)
      target(corner.row + lane_id(), corner.col + j) =
          from_parts<T>(scale(real_part(entry)), scale(imag_part(entry)));
  }
}

template <class T>
struct FillEntry {
  Tile<T> target;
  T diagonal;
  Index first_row;

  __device__ void operator()(Index i, Index j) const { target(i, j) = i == first_row + j ? diagonal : T{}; }
};

}  // namespace

template <class T>
void measure(const CudaContext& context, View<const T> source, Part part, Tile<double> magnitude,
             int highest) {
  set_to_zero(context, magnitude.data, sizeof(double));
  const Index blocks = std::min<Index>(patch_count(source), 8 * context.limits().multiprocessors);
  launch(context, measure_kernel<Native<T>>, {blocks, warps * warp_size}, native(source), part,
         magnitude.data, highest, context.fault());
}

template <class S, class T>
void copy(const CudaContext& context, View<const S> source, Tile<T> target, Part part, Scaling scaling) {
  launch(context, copy_kernel<Native<S>, Native<T>>, {patch_count(source), warps * warp_size}, native(source),
         native(target), part, scaling);
}

template <class T>
void fill(const CudaContext& context, Tile<T> target, std::type_identity_t<T> diagonal, Index first_row) {
  for_each_entry(context, target.rows, target.cols,
                 FillEntry<Native<T>>{native(target), native_scalar(diagonal), first_row});
}

#define INSTANTIATE(T)                                                                  \
  template void measure<T>(const CudaContext&, View<const T>, Part, Tile<double>, int); \
  template void fill<T>(const CudaContext&, Tile<T>, T, Index);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

#define INSTANTIATE_COPY(S, T) \
  template void copy<S, T>(const CudaContext&, View<const S>, Tile<T>, Part, Scaling);
EIGENTILE_FOR_EACH_CONVERSION(INSTANTIATE_COPY)

}  // namespace eigentile::kernels
