// A few columns of a matrix, packed so that each row is a few vector registers. A kernel on such rows takes
// its other operand one entry at a time, and so from any layout and with any pattern of zeros.
#pragma once

#include <algorithm>
#include <eigentile/tile.hpp>

#include "kernels/arithmetic.hpp"
#include "kernels/cpu/unrolled.hpp"

namespace eigentile::kernels {

/// A complex row keeps its real parts first, and then its imaginary parts.
template <class T, int vector_bytes, int registers>
struct alignas(vector_bytes) PackedRow {
  using Vector [[gnu::vector_size(vector_bytes)]] = Real<T>;
  static constexpr int vectors = is_complex<T> ? registers / 2 : registers;
  static constexpr int width = vectors * (vector_bytes / sizeof(Real<T>));
  Vector parts[registers];

  Real<T>& part(int k) { return reinterpret_cast<Real<T>*>(parts)[k]; }
  T get(int k) { return from_parts<T>(part(k), is_complex<T> ? part(width + k) : 0); }
  void set(int k, T value) {
    part(k) = real_part(value);
    if constexpr (is_complex<T>) part(width + k) = imag_part(value);
  }

  /// Vector by vector, which keeps them in registers where copying the whole would not.
  void assign(const PackedRow& other) {
#pragma GCC unroll 8
    for (int k = 0; k < registers; ++k) parts[k] = other.parts[k];
  }

  void add_multiple(T factor, const PackedRow& other) {
    const Real<T> real = real_part(factor);
    [[maybe_unused]] const Real<T> imag = imag_part(factor);
#pragma GCC unroll 8
    for (int k = 0; k < vectors; ++k) {
      if constexpr (is_complex<T>) {
        parts[k] = parts[k] + real * other.parts[k] - imag * other.parts[k + vectors];
        parts[k + vectors] = parts[k + vectors] + real * other.parts[k + vectors] + imag * other.parts[k];
      } else {
        parts[k] += real * other.parts[k];
      }
    }
  }

  void scale(T factor) {
    PackedRow product{};
    product.add_multiple(factor, *this);
    assign(product);
  }
};

/// Calls `visit(row, k, entry)`, in strips of one cache line's rows, so that each line is met once.
/// Each column of `panels` stands for `Row::width` columns of the matrix.
template <class T, class Row>
void for_each_packed_entry(Tile<T> matrix, Tile<Row> panels, const auto& visit) {
  constexpr Index strip = 64 / sizeof(T);
  for (Index first = 0; first < matrix.cols; first += Row::width) {
    const int width = static_cast<int>(std::min<Index>(Row::width, matrix.cols - first));
    const auto visit_strip = [&](Index begin, auto height) {
      Row* rows = &panels(begin, first / Row::width);
      for (int k = 0; k < width; ++k) {
        T* column = &matrix(begin, first + k);
        for (Index i = 0; i < height; ++i) visit(rows[i], k, column[i]);
      }
    };
    Index begin = 0;
    for (; begin + strip <= matrix.rows; begin += strip)
      visit_strip(begin, std::integral_constant<Index, strip>());
    visit_strip(begin, matrix.rows - begin);
  }
}

/// What `panels` has beyond the matrix becomes zero.
template <class T, class Row>
void pack_rows(Tile<T> matrix, Tile<Row> panels) {
  for (Index panel = 0; panel < panels.cols; ++panel) {
    const Index filled = (panel + 1) * Row::width <= matrix.cols ? matrix.rows : 0;
    std::fill_n(&panels(filled, panel), panels.rows - filled, Row{});
  }
  for_each_packed_entry(matrix, panels, [](Row& row, int k, const T& entry) { row.set(k, entry); });
}

template <class T, class Row>
void unpack_rows(Tile<Row> panels, Tile<T> matrix) {
  for_each_packed_entry(matrix, panels, [](Row& row, int k, T& entry) { entry = row.get(k); });
}

}  // namespace eigentile::kernels
