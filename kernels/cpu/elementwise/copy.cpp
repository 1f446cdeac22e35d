#include "kernels/elementwise/copy.hpp"

#include <eigentile/error.hpp>

#include "kernels/cpu/elementwise/largest.hpp"

namespace eigentile::kernels {
namespace {

/// Visits every entry, in an order that suits the source's strides and a column-major target.
template <class S>
void for_each_entry(const View<const S>& source, const auto& visit) {
  const Index side = 32;
  const Index height = columns_are_denser(source) ? source.rows : side;
  for (Index col = 0; col < source.cols; col += side) {
    for (Index row = 0; row < source.rows; row += height) {
      for (Index j = col; j < std::min(col + side, source.cols); ++j) {
        for (Index i = row, end = std::min(row + height, source.rows); i < end; ++i) visit(i, j);
      }
    }
  }
}

}  // namespace

template <class T>
void measure(const CpuContext&, View<const T> source, Part part, Tile<double> magnitude, int highest) {
  double maximum = 0;
  const bool by_columns = columns_are_denser(source);
  const View<const T> lines = by_columns ? source : source.transposed();
  const bool hermitian = part.kind == Part::Kind::hermitian;
  if (lines.row_stride == 1 && (hermitian || part.kind == Part::Kind::all)) {
    for (Index j = 0; j < lines.cols; ++j) {
      const Index begin = hermitian && by_columns ? std::min(j + 1, lines.rows) : 0;
      const Index end = hermitian && !by_columns ? std::min(j, lines.rows) : lines.rows;
      if (begin < end) maximum = std::max(maximum, largest_part_of(&lines(begin, j), end - begin));
      if (hermitian && j < lines.rows) maximum = std::max(maximum, largest_part(real_part(lines(j, j))));
    }
  } else {
    for_each_entry(source, [&](Index i, Index j) {
      maximum = std::max(maximum, largest_part(entry_of(source, part, i, j)));
    });
  }
  magnitude[0] = magnitude_of(maximum, highest);
  if (maximum == infinity) throw NonFiniteInput("the input contains NaN or Inf");
}

template <class S, class T>
void copy(const CpuContext&, View<const S> source, Tile<T> target, Part part, Scaling scaling) {
  const ScaleFactor factor = scale_factor(scaling);
  if (part.kind == Part::Kind::all && source.row_stride == 1 && !(is_complex<S> && source.conjugated)) {
    for_each_entry(source, [=](Index i, Index j) {
      target(i, j) = scaled<T>(source.data[i + j * source.col_stride], factor);
    });
  } else {
    for_each_entry(source,
                   [=](Index i, Index j) { target(i, j) = scaled<T>(entry_of(source, part, i, j), factor); });
  }
}

template <class T>
void fill(const CpuContext&, Tile<T> target, std::type_identity_t<T> diagonal, Index first_row) {
  if (target.empty()) return;
  for (Index j = 0; j < target.cols; ++j) {
    std::fill_n(&target(0, j), target.rows, T{});
    if (const Index i = first_row + j; 0 <= i && i < target.rows) target(i, j) = diagonal;
  }
}

#define INSTANTIATE(T)                                                                 \
  template void measure<T>(const CpuContext&, View<const T>, Part, Tile<double>, int); \
  template void fill<T>(const CpuContext&, Tile<T>, T, Index);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

#define INSTANTIATE_COPY(S, T) \
  template void copy<S, T>(const CpuContext&, View<const S>, Tile<T>, Part, Scaling);
EIGENTILE_FOR_EACH_CONVERSION(INSTANTIATE_COPY)

}  // namespace eigentile::kernels
