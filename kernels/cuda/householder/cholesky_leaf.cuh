// The small matrices of a leaf's Cholesky QR, with the Householder form reconstructed (Ballard et al., 2015).
//
// A^H A = R^H R takes one sum over the grid, where Householder QR takes one per column. With signs S, the LU
// factorisation A - S R = V M then gives the reflectors. With L as V's top, T = -M R^-1 S L^-H. The result
// loses orthogonality as the condition squared, so it is used only if that is small. Then the inverses of the
// factors are accurate too, and the rest of the work is products.
#pragma once

#include "kernels/cuda/householder/leaves.hpp"
#include "kernels/cuda/warp.cuh"
#include "kernels/safe_range.hpp"

namespace eigentile::kernels {

/// Columns of a leaf's height in shared memory. The padding puts a warp's operands into different banks.
template <class T>
struct Columns {
  static constexpr int ld = leaf_width + (sizeof(T) > 8 ? 2 : 4);

  T* data;

  __device__ T& operator()(int i, int j) const { return data[i + j * ld]; }
};

template <class T>
struct Square {
  T entries[leaf_width * Columns<T>::ld];

  __device__ T& operator()(int i, int j) { return Columns<T>{entries}(i, j); }
};

template <class T>
struct alignas(16) CholeskyFactors {
  Square<T> r_inverse_adjoint;
  Square<T> l;
  Square<T> l_inverse;
  Square<T> m_inverse;
  Real<T> signs[leaf_width];
  Real<T> squared_norms[leaf_width];
  /// Of both matrices, in turn for even and odd steps.
  T pivot_rows[2][2][leaf_width];

  /// For a block of `warps`. `gram` becomes R, and `top`, the leaf's first rows, M. Returns the determinant
  /// of the Gram matrix of the normalised columns, over e of which its least eigenvalue lies; zero if
  /// Cholesky breaks down, or if the squares are out of range.
  ///
  /// Both eliminations run in step, with a lane for each column. As in Gauss-Jordan elimination in place, the
  /// inverses grow in the entries that are finished. Bound by the latency of the 32 steps.
  template <int warps>
  __device__ __forceinline__ Real<T> factor(Columns<T> gram, Columns<T> top, int columns) {
    using R = Real<T>;
    constexpr int held = leaf_width / warps;
    const int column = lane_id();
    const auto row_at = [](int k) { return warp_id() + k * warps; };
    T of_gram[held];
    T of_top[held];
#pragma unroll
    for (int k = 0; k < held; ++k) {
      of_gram[k] = row_at(k) == column && column >= columns ? T(1) : gram(row_at(k), column);
      of_top[k] = top(row_at(k), column);
      if (row_at(k) == column) squared_norms[column] = real_part(of_gram[k]);
    }

    // What each step finishes: the multipliers in a lane's column, and the rows of a warp.
    T multipliers[held] = {};
    T top_rows[held] = {};
    R scales[held] = {};
    R own_pivot = 0;
#pragma unroll
    for (int phase = 0; phase < held; ++phase) {
#pragma unroll 1
      for (int owner = 0; owner < warps; ++owner) {
        const int j = owner + phase * warps;
        const bool owns_row = warp_id() == owner;
        const bool owns_column = column == j;
        auto& [gram_row, top_row] = pivot_rows[owner % 2];
        if (owns_row) {
          gram_row[column] = of_gram[phase];
          top_row[column] = of_top[phase];
        }
        of_top[phase] = owns_row ? T(owns_column ? 1 : 0) : of_top[phase];
        T in_column[held];
#pragma unroll
        for (int k = 0; k < held; ++k) in_column[k] = from_lane(of_top[k], j);
        __syncthreads();
        const R pivot = real_part(gram_row[j]);
        const R scale = rsqrt(pivot);
        const R signed_scale = std::copysign(scale, real_part(top_row[j]));
        const T diagonal = top_row[j] + pivot * signed_scale;
        const T inverse = reciprocal(diagonal);
        // Row j of M, and left of the diagonal that of L^-1.
        const T m_entry =
            owns_column ? diagonal : top_row[column] + gram_row[column] * (column > j ? signed_scale : 0);
        const T gram_factor = (owns_column ? T(1) : gram_row[column]) * (scale * scale);
#pragma unroll
        for (int k = 0; k < held; ++k) {
          const T multiplier = in_column[k] * inverse;
          of_top[k] = owns_column ? -multiplier : of_top[k] - multiplier * m_entry;
          multipliers[k] = owns_column ? multiplier : multipliers[k];
          const T updated = (owns_column ? T{} : of_gram[k]) - conjugate(gram_row[row_at(k)]) * gram_factor;
          if (k >= phase) of_gram[k] = k > phase || warp_id() > owner ? updated : of_gram[k];
        }
        top_rows[phase] = owns_row ? m_entry : top_rows[phase];
        scales[phase] = owns_row ? signed_scale : scales[phase];
        own_pivot = owns_column ? pivot : own_pivot;
      }
    }
#pragma unroll
    for (int k = 0; k < held; ++k) {
      const int i = row_at(k);
      const auto upper = [&](T entry) { return i <= column ? entry : T{}; };
      const auto lower = [&](T entry, R diagonal) {
        return i > column ? entry : T(i == column ? diagonal : 0);
      };
      const R scale = std::abs(scales[k]);
      gram(i, column) = upper(i == column ? T(real_part(of_gram[k])) : of_gram[k]) * scale;
      r_inverse_adjoint(i, column) = lower(of_gram[k], 1) * scale;
      top(i, column) = upper(top_rows[k]);
      l_inverse(i, column) = lower(top_rows[k], 1);
      m_inverse(i, column) = upper(multipliers[k]);
      l(i, column) = lower(multipliers[k], 1);
      signs[i] = scales[k] < 0 ? 1 : -1;
    }
    __syncthreads();

    constexpr R least = std::numeric_limits<R>::min();
    const bool sound = is_safe_square(own_pivot) && is_safe_square(squared_norms[column]);
    R determinant = sound ? fmax(own_pivot / squared_norms[column], least) : 0;
    const bool all_sound = __all_sync(all_lanes, sound);
    for (int mask = warp_size / 2; mask > 0; mask /= 2) determinant *= from_partner(determinant, mask);
    return all_sound ? fmax(determinant, least) : 0;
  }

 private:
  /// Of a number whose square is in range.
  __device__ static T reciprocal(T x) {
    const auto inverse = [](Real<T> y) {
      if constexpr (std::same_as<Real<T>, float>) {
        const float estimate = __fdividef(1, y);
        return estimate + estimate * (1 - estimate * y);
      } else {
        return __drcp_rn(y);
      }
    };
    return is_complex<T> ? conjugate(x) * inverse(squared_magnitude(x)) : T(inverse(real_part(x)));
  }
};

}  // namespace eigentile::kernels
