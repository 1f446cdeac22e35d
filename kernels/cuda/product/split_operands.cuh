// The two operands of a split product on their way to the tensor cores, a step of 32 terms at a time.
//
// A complex product is a real one with twice the terms and columns: the parts of a's entries are neighbours
// in a row, and each entry of b becomes a 2 x 2 block.
#pragma once

#include "kernels/cuda/tensor/split_product.cuh"

namespace eigentile::kernels {

/// In real numbers.
inline constexpr int step_depth = 32;
inline constexpr int step_cols = 128;
inline constexpr int rows_per_warp = 16;

template <class Split>
using RightStep = SplitRight<Split, step_cols>;

/// A block for each step of each 128 real columns of op(b), steps first. `conjugates_left` folds the
/// conjugation of the other operand in.
template <class Split, class T>
__global__ __launch_bounds__(4 * step_cols) void split_right_kernel(MemberOffsets offsets, Op op,
                                                                    Tile<const T> b, bool conjugates_left,
                                                                    int steps, RightStep<Split>* split) {
  offsets.apply(op, b, conjugates_left, steps, split);
  constexpr int parts = parts_of<T>;
  split[blockIdx.x].set([&](int i, int j) {
    const int term = (blockIdx.x % steps * step_depth + i) / parts;
    const int column = (blockIdx.x / steps * step_cols + j) / parts;
    const auto [row, col] = op == Op::none ? std::pair(term, column) : std::pair(column, term);
    T entry = row < b.rows && col < b.cols ? b(row, col) : T{};
    if constexpr (is_complex<T>) {
      if (op == Op::adjoint) entry = conjugate(entry);
      if (i % 2 == 1)
        entry = conjugates_left ? T(entry.imag(), -entry.real()) : T(-entry.imag(), entry.real());
    }
    return j % parts == 0 ? real_part(entry) : imag_part(entry);
  });
}

/// One step of a warp's 16 rows of op(a), in shared memory and not yet split. A lane's two rows are
/// neighbours, so that one instruction moves both.
template <class T, Op op>
class LeftStep {
 public:
  /// Starts to copy it. `aligned` says that every column of `a` begins at a multiple of 16 bytes.
  __device__ __forceinline__ void fetch(Tile<const T> a, bool aligned, int first_row, int step) {
    const int first_term = step * (step_depth / parts);
    const int i = op == Op::none ? first_row : first_term;
    const int j = op == Op::none ? first_term : first_row;
    const float* corner = reinterpret_cast<const float*>(&a(i, j));
    const int rows = (static_cast<int>(a.rows) - i) * parts;
    const int cols = static_cast<int>(a.cols) - j;
    if (aligned && rows >= length && cols >= line_count) {
      fetch_in_units<4, true>(corner, a.ld * parts, rows, cols);
    } else {
      fetch_in_units<parts, false>(corner, a.ld * parts, rows, cols);
    }
  }

  template <class Split>
  __device__ __forceinline__ void split(SplitLeft<Split> (&operands)[RightStep<Split>::instructions]) const {
    const int row = lane_id() / 4 * 2;
    float upper[8];
    float lower[8];
#pragma unroll
    for (int e = 0; e < 8; e += 2) {
      const int term = 4 * e + lane_id() % 4 * 2;
      float4 x;
      if constexpr (op == Op::adjoint) {
        const float2 first = reinterpret_cast<const float2&>(lines_[row][term]);
        const float2 second = reinterpret_cast<const float2&>(lines_[row + 1][term]);
        x = {first.x, first.y, second.x, second.y};
      } else if constexpr (is_complex<T>) {
        x = reinterpret_cast<const float4&>(lines_[term / 2][2 * row]);
      } else {
        const float2 first = reinterpret_cast<const float2&>(lines_[term][row]);
        const float2 second = reinterpret_cast<const float2&>(lines_[term + 1][row]);
        x = {first.x, second.x, first.y, second.y};
      }
      upper[e] = x.x, upper[e + 1] = x.y, lower[e] = x.z, lower[e + 1] = x.w;
    }
#pragma unroll
    for (int k = 0; k < RightStep<Split>::instructions; ++k)
      operands[k] = SplitLeft<Split>::of(upper + k * Split::depth / 4, lower + k * Split::depth / 4);
  }

 private:
  static constexpr int parts = parts_of<T>;
  /// A line is a piece of one of a's columns. The padding puts the lanes of `split` into different banks.
  static constexpr int length = op == Op::none ? rows_per_warp * parts : step_depth;
  static constexpr int line_count = rows_per_warp * step_depth / length;
  static constexpr int padding = op == Op::none && is_complex<T> ? 8 : 4;

  template <int unit, bool is_whole>
  __device__ __forceinline__ void fetch_in_units(const float* corner, Index ld, int rows, int cols) {
    constexpr int lanes_per_line = length / unit;
    constexpr int lines_at_once = warp_size / lanes_per_line;
    const int i = lane_id() % lanes_per_line * unit;
    const int j = lane_id() / lanes_per_line;
    const float* source = corner + i + j * ld;
#pragma unroll
    for (int line = 0; line < line_count; line += lines_at_once, source += lines_at_once * ld)
      copy_async<unit * sizeof(float)>(&lines_[line + j][i], source,
                                       is_whole || (i < rows && line + j < cols) ? unit * sizeof(float) : 0);
  }

  alignas(16) float lines_[line_count][length + padding];
};

}  // namespace eigentile::kernels
