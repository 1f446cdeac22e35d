#include "kernels/least_squares.hpp"

namespace eigentile::kernels {

template <class T>
void add_multiple(const CpuContext&, Real<T> factor, ConstTile<T> x, Tile<T> y) {
  for (Index j = 0; j < y.cols; ++j) {
    for (Index i = 0; i < y.rows; ++i) y(i, j) += factor * x(i, j);
  }
}

template <class T>
void divide_by_values(const CpuContext&, ConstTile<double> values, double rcond, Tile<T> c,
                      Tile<Index> rank) {
  Index count = 0;
  while (count < values.rows && counts_as_nonzero(values, rcond, count)) ++count;
  rank[0] = count;
  for (Index j = 0; j < c.cols; ++j) {
    for (Index i = 0; i < c.rows; ++i) c(i, j) = i < count ? scaled<T>(c(i, j), {1 / values[i]}) : T{};
  }
}

template <class T>
void prefer_substitution(const CpuContext&, ConstTile<Index> rank, ConstTile<T> substituted, Tile<T> x) {
  if (rank[0] < x.rows) return;
  for (Index j = 0; j < x.cols; ++j) {
    const T* column = &substituted(0, j);
    const bool finite =
        std::all_of(column, column + x.rows, [](T entry) { return largest_part(entry) < infinity; });
    if (finite) std::copy_n(column, x.rows, &x(0, j));
  }
}

template <class T>
void squared_column_norms(const CpuContext&, ConstTile<T> c, Scaling scaling, Tile<Real<T>> norms) {
  for (Index j = 0; j < c.cols; ++j) {
    double sum = 0;
    for (Index i = 0; i < c.rows; ++i) sum += squared_magnitude(c(i, j));
    norms[j] = scaled_square<Real<T>>(sum, scale_factor(scaling));
  }
}

#define INSTANTIATE(T)                                                                                   \
  template void add_multiple<T>(const CpuContext&, Real<T>, ConstTile<T>, Tile<T>);                      \
  template void divide_by_values<T>(const CpuContext&, ConstTile<double>, double, Tile<T>, Tile<Index>); \
  template void prefer_substitution<T>(const CpuContext&, ConstTile<Index>, ConstTile<T>, Tile<T>);      \
  template void squared_column_norms<T>(const CpuContext&, ConstTile<T>, Scaling, Tile<Real<T>>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
