// A long matrix times a small one. The long one is read once and the result written once, with vectors along
// whichever direction of the result is adjacent in memory.
#include "kernels/cpu/lanes.hpp"
#include "kernels/cpu/vectorize.hpp"
#include "kernels/product/skinny.hpp"

namespace eigentile::kernels {
namespace {

/// For a strip of rows, each column of the result is a few vectors: a weighted sum of the columns of a.
template <class T>
EIGENTILE_VECTORIZE void multiply_tall(const Product<T>& product) {
  using R = Real<T>;
  using Vector = typename Lanes<R>::Vector;
  constexpr int lanes = Lanes<R>::count;
  constexpr int vectors = 4;
  constexpr Index strip = vectors * lanes / parts<T>;
  const auto& [a, b, c, accumulate] = product;
  const bool in_place = a.row_stride == 1 && !(is_complex<T> && a.conjugated);
  T packed[widest_skinny][strip];

  // With a column's parts swapped, the second weight gives the products with the imaginary part.
  Vector weights[widest_skinny][widest_skinny][parts<T>];
  for (Index j = 0; j < b.cols; ++j) {
    for (Index l = 0; l < b.rows; ++l) {
      const T weight = value_of(b, b(l, j));
      for (int lane = 0; lane < lanes; ++lane) {
        weights[j][l][0][lane] = real_part(weight);
        if constexpr (is_complex<T>) weights[j][l][1][lane] = lane % 2 == 0 ? -weight.imag() : weight.imag();
      }
    }
  }

  Index row = 0;
  for (; row + strip <= c.rows; row += strip) {
    for (Index l = 0; l < a.cols && !in_place; ++l) {
      for (Index i = 0; i < strip; ++i) packed[l][i] = value_of(a, a(row + i, l));
    }
    for (Index j = 0; j < c.cols; ++j) {
      Vector sums[vectors]{};
      for (Index l = 0; l < a.cols; ++l) {
        const R* column = as_parts(in_place ? &a(row, l) : packed[l]);
#pragma GCC unroll 4
        for (Index k = 0; k < vectors; ++k) {
          Vector entries;
          Lanes<R>::load(entries, column + k * lanes);
          sums[k] += entries * weights[j][l][0];
          if constexpr (is_complex<T>) {
            Lanes<R>::swap_parts(entries);
            sums[k] += entries * weights[j][l][1];
          }
        }
      }
#pragma GCC unroll 4
      for (Index k = 0; k < vectors; ++k) Lanes<R>::store(sums[k], as_parts(&c(row, j)) + k * lanes);
    }
  }
  for (; row < c.rows; ++row) {
    for (Index j = 0; j < c.cols; ++j) multiply_entry(product, row, j);
  }
}

/// A short column of the result is one or a few vectors: the columns of a, weighted by the parts of a column
/// of b. A vector that is too long spills into the next column, which is written later.
template <class T>
EIGENTILE_VECTORIZE void multiply_wide(const Product<T>& product) {
  using R = Real<T>;
  using Vector = typename Lanes<R>::Vector;
  constexpr int lanes = Lanes<R>::count;
  constexpr int columns_at_once = 4;
  const auto& [a, b, c, accumulate] = product;
  const Index height = c.rows * parts<T>;
  const Index terms = a.cols * parts<T>;

  T weighted[widest_skinny * parts<T>][widest_skinny]{};
  Index weight_offsets[widest_skinny * parts<T>];
  for (Index term = 0; term < terms; ++term) {
    const bool imaginary = term % parts<T> != 0;
    const bool negated = imaginary && b.conjugated;
    weight_offsets[term] = term / parts<T> * b.row_stride * parts<T> + term % parts<T>;
    for (Index i = 0; i < c.rows; ++i) {
      const T entry = value_of(a, a(i, term / parts<T>));
      const T turned = imaginary ? from_parts<T>(-imag_part(entry), real_part(entry)) : entry;
      weighted[term][i] = negated ? -turned : turned;
    }
  }

  Index j = 0;
  for (; c.ld == c.rows && j + columns_at_once + lanes <= c.cols; j += columns_at_once) {
    for (Index i = (height - 1) / lanes * lanes; i >= 0; i -= lanes) {
      Vector sums[columns_at_once]{};
      for (Index term = 0; term < terms; ++term) {
        Vector column;
        Lanes<R>::load(column, as_parts(weighted[term]) + i);
#pragma GCC unroll 4
        for (int k = 0; k < columns_at_once; ++k)
          sums[k] += column * as_parts(&b(0, j + k))[weight_offsets[term]];
      }
#pragma GCC unroll 4
      for (int k = 0; k < columns_at_once; ++k) Lanes<R>::store(sums[k], as_parts(&c(0, j + k)) + i);
    }
  }
  for (; j < c.cols; ++j) {
    for (Index i = 0; i < c.rows; ++i) multiply_entry(product, i, j);
  }
}

}  // namespace

template <class T>
void multiply_long_outer(const CpuContext&, const Product<T>& first, MemberAxes axes) {
  for_each_member(first, axes, [](const Product<T>& member) {
    const auto& [a, b, c, accumulate] = member;
    if (c.rows > c.cols) return multiply_tall(member);
    if (c.ld == 1) return multiply_tall<T>({b.transposed(), a.transposed(), {c.data, c.cols, 1, c.cols}});
    multiply_wide(member);
  });
}

#define INSTANTIATE(T) template void multiply_long_outer<T>(const CpuContext&, const Product<T>&, MemberAxes);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
