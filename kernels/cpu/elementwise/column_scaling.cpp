#include "kernels/elementwise/column_scaling.hpp"

#include <array>
#include <eigentile/error.hpp>

#include "kernels/cpu/elementwise/largest.hpp"
#include "kernels/cpu/team.hpp"

namespace eigentile::kernels {
namespace {

constexpr Index strip_width = 32;

/// Calls `visit(j, rows)` for pieces of the columns in `strip`, in an order that suits the source's strides.
template <class T>
void for_pieces_of_columns(const View<const T>& source, Range strip, const auto& visit) {
  const Index height = columns_are_denser(source) ? source.rows : 64;
  for (Index first = 0; first < source.rows; first += height) {
    for (Index j = strip.begin; j < strip.end; ++j)
      visit(j, Range{first, std::min(first + height, source.rows)});
  }
}

void for_strips(Index cols, const auto& visit) {
  for (Index first = 0; first < cols; first += strip_width)
    visit(Range{first, std::min(first + strip_width, cols)});
}

}  // namespace

template <class T>
void measure_columns(const CpuContext&, View<const T> source, Tile<double> largest) {
  std::fill_n(largest.data, source.cols, 0.0);
  for_strips(source.cols, [&](Range strip) {
    for_pieces_of_columns(source, strip, [&](Index j, Range rows) {
      double maximum = largest[j];
      if (source.row_stride == 1) {
        maximum = std::max(maximum, largest_part_of(&source(rows.begin, j), rows.size()));
      } else {
        for (Index i = rows.begin; i < rows.end; ++i) maximum = std::max(maximum, largest_part(source(i, j)));
      }
      largest[j] = maximum;
      if (maximum == infinity) throw NonFiniteInput("the input contains NaN or Inf");
    });
  });
}

template <class T>
void rescale_entries(const CpuContext&, View<const T> source, Rescaling rescaling, Tile<T> target) {
  for_strips(source.cols, [&](Range strip) {
    std::array<ScaleFactor, strip_width> factors;
    for (Index j = strip.begin; j < strip.end; ++j) factors[j - strip.begin] = rescaling.at(0, j);
    for_pieces_of_columns(source, strip, [&](Index j, Range rows) {
      const auto copy = [&](const auto& factor_at) {
        for (Index i = rows.begin; i < rows.end; ++i)
          target(i, j) = scaled<T>(entry_of(source, {}, i, j), factor_at(i));
      };
      if (rescaling.varies_by_row()) {
        copy([&](Index i) { return rescaling.at(i, j); });
      } else {
        copy([factor = factors[j - strip.begin]](Index) { return factor; });
      }
    });
  });
}

template <class T>
void normalize_columns(const CpuContext&, View<const T> source, Magnitudes magnitudes, Tile<T> target,
                       Tile<double> norms) {
  for (Index j = 0; j < source.cols; ++j)
    norms[j] =
        normalize_column(CoreLanes{source.rows}, source, j, exponent_ratio(1, magnitudes.at(0, j)), target);
}

#define INSTANTIATE(T)                                                                    \
  template void measure_columns<T>(const CpuContext&, View<const T>, Tile<double>);       \
  template void rescale_entries<T>(const CpuContext&, View<const T>, Rescaling, Tile<T>); \
  template void normalize_columns<T>(const CpuContext&, View<const T>, Magnitudes, Tile<T>, Tile<double>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
