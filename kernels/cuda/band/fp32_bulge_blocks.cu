// In single precision a block is the 64 x 64 unitary matrix of 32 sweeps, split into fp16 parts.
//
// An entry of z passes through hundreds of blocks, so even a slight truncation in each would shrink the
// vectors visibly. Therefore both operands are scaled so that their high parts are integers, with sums of
// products that fit in fp32. A column's scale follows the norm of its part in the window, which the blocks
// preserve. Bound by the tensor cores, and almost by the splitting.
#include "kernels/cuda/band/bulge_blocks.hpp"
#include "kernels/cuda/band/bulge_window.cuh"
#include "kernels/cuda/tensor/split_product.cuh"

namespace eigentile::kernels {
namespace {

template <class T, int compute_capability>
class UnitaryBlocks {
 public:
  static constexpr int capability = compute_capability;
  static constexpr int sweeps_per_block = band_width;
  /// As many as the registers hold. The more sweeps to a group, the fewer passes over z.
  static constexpr int blocks_per_step = is_complex<T> ? 3 : 5;
  static constexpr int order = band_width + sweeps_per_block;
  static constexpr int forming_threads = order;

  using Product = SplitProduct<Fp16Split<1, true>, order, capability >= 90>;
  /// Transposed, as z is: the real and the imaginary parts, each as its upper and its lower rows.
  struct Block {
    typename Product::Right at[parts_of<T>][2];
  };

  /// A thread applies the reflectors to one column of the identity.
  __device__ static void form(Tile<const T> reflectors, Block& block) {
    union Shared {
      T v[sweeps_per_block][band_width];
      T columns[order][order + 1];
    };
    auto& shared = shared_instance<Shared>();
#pragma unroll 8
    for (int j = warp_id(); j < sweeps_per_block; j += forming_threads / warp_size) {
      const int i = j + lane_id();
      shared.v[j][lane_id()] = j < reflectors.cols && i < reflectors.rows ? reflectors(i, j) : T{};
    }
    __syncthreads();
    T x[order];
#pragma unroll
    for (int i = 0; i < order; ++i) x[i] = T(i == threadIdx.x ? block_scale : 0);
#pragma unroll
    for (int j = sweeps_per_block - 1; j >= 0; --j) {
      const T* v = shared.v[j];
      T dots[2] = {};
#pragma unroll
      for (int i = 1; i < band_width; ++i) dots[i % 2] += conjugate(v[i]) * x[j + i];
      const T multiple = v[0] * (x[j] + (dots[0] + dots[1]));
      x[j] -= multiple;
#pragma unroll
      for (int i = 1; i < band_width; ++i) x[j + i] -= v[i] * multiple;
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < order; ++i) shared.columns[threadIdx.x][i] = x[i];
    __syncthreads();
#pragma unroll 1
    for (int k = 0; k < 2 * parts_of<T>; ++k) {
      block.at[k / 2][k % 2].set([&](int i, int j) {
        const T entry = shared.columns[k % 2 * band_width + i][j];
        return k < 2 ? real_part(entry) : imag_part(entry);
      });
    }
  }

  template <int tiles>
  __device__ __forceinline__ explicit UnitaryBlocks(const Fragment<float> (&window)[tiles]) {
    float squares[4] = {};
#pragma unroll
    for (int k = 0; k < 4 * tiles; ++k) squares[k % 4] += squared_magnitude(window[k / 4].at[k % 4]);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      float sum = squares[2 * half] + squares[2 * half + 1];
      if constexpr (is_complex<T>) sum = (squares[0] + squares[1]) + (squares[2] + squares[3]);
      sum += from_partner(sum, 1);
      sum += from_partner(sum, 2);
      // Of the norm, biased as fp32's exponents are. What is far below the least counts as zero.
      constexpr float least_square = 0x1p-120F;
      const int exponent = ((__float_as_int(sum + least_square) >> 23) + 127) / 2;
      scales_[half] = __int_as_float((2 * 127 + norm_exponent - exponent) << 23);
      inverses_[half] = __int_as_float((exponent - norm_exponent) << 23) / block_scale;
    }
  }

  __device__ __forceinline__ void apply(const Block& block, Fragment<float>* tiles) const {
    constexpr int operands = order / 16;
    typename Product::Left left[parts_of<T>][operands];
#pragma unroll
    for (int k = 0; k < operands; ++k) {
      float rows[2][4];
#pragma unroll
      for (int e = 0; e < 8; ++e)
        rows[e / 4][e % 4] = tiles[2 * k + e / 2 % 2].at[e / 4 * 2 + e % 2] * scales_[e / 4];
      left[0][k] = Product::Left::of(rows[0], rows[1]);
      if constexpr (is_complex<T>) left[1][k] = times_i(left[0][k]);
    }
    typename Product::Sums exact, small;
    Product::begin(left);
#pragma unroll
    for (int k = 0; k < 2 * parts_of<T>; ++k) {
      Product::of_high_parts(exact, left[k / 2] + k % 2 * operands / 2, block.at[k / 2][k % 2], k > 0);
      Product::of_low_parts(small, left[k / 2] + k % 2 * operands / 2, block.at[k / 2][k % 2], k > 0);
    }
    Product::end(left, exact, small);
#pragma unroll
    for (int k = 0; k < order / 2; ++k) tiles[k / 4].at[k % 4] = (exact[k] + small[k]) * inverses_[k % 4 / 2];
  }

 private:
  /// A scaled window has a norm from 2^12 to 2^13, and so entries near 2^9. The sums then lie near 2^22.
  static constexpr int norm_exponent = 12;
  static constexpr float block_scale = 0x1p13F;

  __device__ static Product::Left times_i(const Product::Left& a) {
    constexpr unsigned signs = 0x80008000;
    return {{a.high[1] ^ signs, a.high[0], a.high[3] ^ signs, a.high[2]},
            {a.low[1] ^ signs, a.low[0], a.low[3] ^ signs, a.low[2]}};
  }

  /// Of the fragments' upper and lower halves.
  float scales_[2];
  float inverses_[2];
};

}  // namespace

template <class T>
bool try_fp32_bulge_blocks(const CudaContext& context, ConstTile<T> reflectors, Tile<T> z) {
  return bulge_window::try_apply_by<UnitaryBlocks>(context, native(reflectors), native(z));
}

#define INSTANTIATE(T) template bool try_fp32_bulge_blocks<T>(const CudaContext&, ConstTile<T>, Tile<T>);
INSTANTIATE(float)
INSTANTIATE(std::complex<float>)

}  // namespace eigentile::kernels
