// A few rows times a few columns, over a long inner dimension. Both factors are read once from memory, in
// blocks so short that the prefetcher keeps ahead. Sums go from registers to vectors in memory, and then to
// doubles.
#include <array>

#include "kernels/cpu/lanes.hpp"
#include "kernels/cpu/vectorize.hpp"
#include "kernels/product/skinny.hpp"

namespace eigentile::kernels {
namespace {

/// In rows. The sums of a stretch are added to the totals.
constexpr Index block_length = 64;
constexpr Index stretch_length = 32 * block_length;
/// They share the loads of the other factor, and hide the latency of an addition.
constexpr int columns_at_once = 4;

/// Calls `visit.operator()<count>(first)` for groups of the columns.
void for_each_group(Index columns, const auto& visit) {
  for (Index first = 0; first < columns; first += columns_at_once) {
    switch (columns - first) {
      case 1: visit.template operator()<1>(first); break;
      case 2: visit.template operator()<2>(first); break;
      case 3: visit.template operator()<3>(first); break;
      default: visit.template operator()<columns_at_once>(first);
    }
  }
}

template <class T>
bool has_whole_rows(const View<const T>& view) {
  return (view.col_stride == 1 || view.cols == 1) && view.row_stride > 0;
}

/// The products of each real part of x's columns with each of y's, summed down the columns.
template <class T>
class CrossProducts {
 public:
  void add(const View<const T>& x, const View<const T>& y) {
    const auto rows_of = [](const View<const T>& view, Index row, Index most) {
      return view.block(row, 0, std::min(most, view.rows - row), view.cols);
    };
    Index row = 0;
    while (x.row_stride == 1 && y.row_stride == 1 && row + block_length <= x.rows) {
      clear_sums(x.cols, y.cols * parts<T>);
      for (const Index end = std::min(row + stretch_length, x.rows); row + block_length <= end;
           row += block_length) {
        add_by_columns(rows_of(x, row, block_length), rows_of(y, row, block_length));
      }
      total_columns(x.cols, y.cols);
    }
    while (row < x.rows) {
      clear_sums(x.cols * parts<T>, ceil_div(y.cols * parts<T>, lanes));
      for (const Index end = std::min(row + stretch_length, x.rows); row < end; row += block_length) {
        // A vector that starts in one of the last rows would end beyond the matrix.
        const bool readable = has_whole_rows(y) && row + block_length + lanes <= y.rows;
        const View<const T> block = rows_of(y, row, block_length);
        add_by_rows(rows_of(x, row, block_length), readable ? block : in_rows(block));
      }
      total_rows(x.cols, y.cols);
    }
  }

  /// Of column i of x, and column j of y.
  T total(Index i, Index j, bool x_conjugated, bool y_conjugated) const {
    if constexpr (is_complex<T>) {
      const double x_sign = x_conjugated ? -1 : 1;
      const double y_sign = y_conjugated ? -1 : 1;
      return from_parts<T>(totals_[2 * i][2 * j] - x_sign * y_sign * totals_[2 * i + 1][2 * j + 1],
                           y_sign * totals_[2 * i][2 * j + 1] + x_sign * totals_[2 * i + 1][2 * j]);
    } else {
      return static_cast<T>(totals_[i][j]);
    }
  }

 private:
  using R = Real<T>;
  using Vector = typename Lanes<R>::Vector;
  static constexpr int lanes = Lanes<R>::count;
  static constexpr int most_parts = widest_skinny * parts<T>;

  void clear_sums(Index rows, Index cols) {
    for (Index i = 0; i < rows; ++i) std::fill_n(sums_[i], cols, Vector{});
  }

  /// A vector runs down a column. A complex column of y is taken twice, the second time with its parts
  /// swapped.
  void add_by_columns(const View<const T>& x, const View<const T>& y) {
    for (Index j = 0; j < y.cols * parts<T>; ++j) {
      for_each_group(x.cols, [&]<int count>(Index first) {
        Vector sums[count]{};
        for (Index part = 0; part < block_length * parts<T>; part += lanes) {
          Vector right;
          Lanes<R>::load(right, as_parts(&y(0, j / parts<T>)) + part);
          if (j % parts<T> != 0) Lanes<R>::swap_parts(right);
#pragma GCC unroll 4
          for (int i = 0; i < count; ++i) {
            Vector left;
            Lanes<R>::load(left, as_parts(&x(0, first + i)) + part);
            sums[i] += left * right;
          }
        }
#pragma GCC unroll 4
        for (int i = 0; i < count; ++i) sums_[first + i][j] += sums[i];
      });
    }
  }

  void total_columns(Index x_cols, Index y_cols) {
    for (Index i = 0; i < x_cols; ++i) {
      for (Index j = 0; j < y_cols * parts<T>; ++j) {
        for (int lane = 0; lane < lanes; ++lane) {
          const int part = lane % parts<T>;
          totals_[i * parts<T> + part][j ^ part] += sums_[i][j][lane];
        }
      }
    }
  }

  /// A vector runs along a row of y. Its last lanes hold whatever follows the row, and are never totalled.
  void add_by_rows(const View<const T>& x, const View<const T>& y) {
    const Index x_step = x.row_stride * parts<T>;
    const Index y_step = y.row_stride * parts<T>;
    for (Index j = 0; j < y.cols * parts<T>; j += lanes) {
      for_each_group(x.cols * parts<T>, [&]<int count>(Index first) {
        const R* left[count];
#pragma GCC unroll 4
        for (int i = 0; i < count; ++i) {
          left[i] = as_parts(&x(0, (first + i) / parts<T>)) + (first + i) % parts<T>;
        }
        Vector even[count]{};
        Vector odd[count]{};
        const auto add_row = [&](Index row, Vector(&sums)[count]) {
          Vector right;
          Lanes<R>::load(right, as_parts(y.data) + row * y_step + j);
#pragma GCC unroll 4
          for (int i = 0; i < count; ++i) sums[i] += left[i][row * x_step] * right;
        };
        for (Index row = 1; row < x.rows; row += 2) {
          add_row(row - 1, even);
          add_row(row, odd);
        }
        if (x.rows % 2 != 0) add_row(x.rows - 1, even);
#pragma GCC unroll 4
        for (int i = 0; i < count; ++i) sums_[first + i][j / lanes] += even[i] + odd[i];
      });
    }
  }

  void total_rows(Index x_cols, Index y_cols) {
    for (Index i = 0; i < x_cols * parts<T>; ++i) {
      for (Index j = 0; j < y_cols * parts<T>; ++j) totals_[i][j] += sums_[i][j / lanes][j % lanes];
    }
  }

  View<const T> in_rows(const View<const T>& block) {
    const View<T> packed = row_major(reinterpret_cast<T*>(packed_.data()), block.rows, block.cols);
    for (Index j = 0; j < block.cols; ++j) {
      for (Index i = 0; i < block.rows; ++i) packed(i, j) = block(i, j);
    }
    std::fill_n(packed_.data() + block.rows * block.cols * parts<T>, lanes, R{});
    return packed;
  }

  Vector sums_[most_parts][most_parts];
  double totals_[most_parts][most_parts]{};
  std::array<R, block_length * most_parts + lanes> packed_;
};

template <class T>
EIGENTILE_VECTORIZE void multiply_member(const Product<T>& product) {
  View<const T> x = product.a.transposed();
  View<const T> y = product.b;
  // The factor that is read by vectors should have its rows in one piece, and be the wider one.
  const bool swapped = std::pair(has_whole_rows(x), x.cols) > std::pair(has_whole_rows(y), y.cols);
  if (swapped) std::swap(x, y);
  CrossProducts<T> products;
  products.add(x, y);
  for (Index j = 0; j < y.cols; ++j) {
    for (Index i = 0; i < x.cols; ++i) {
      T& entry = swapped ? product.c(j, i) : product.c(i, j);
      entry = (product.accumulate ? entry : T{}) + products.total(i, j, x.conjugated, y.conjugated);
    }
  }
}

}  // namespace

template <class T>
void multiply_long_inner(const CpuContext&, const Product<T>& first, MemberAxes axes) {
  for_each_member(first, axes, [](const Product<T>& member) { multiply_member(member); });
}

#define INSTANTIATE(T) template void multiply_long_inner<T>(const CpuContext&, const Product<T>&, MemberAxes);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
