// Measuring and scaling a matrix column by column. kernels/elementwise/column_scaling.hpp says why.
#pragma once

#include "algorithms/graph/source.hpp"
#include "codelets/elementwise/measure_columns.hpp"
#include "codelets/elementwise/rescale.hpp"

namespace eigentile::algorithms {

using kernels::Per;

/// As `kernels::Magnitudes`.
struct Magnitudes {
  Region<double> values{};
  Per per = Per::matrix;

  Region<double> of_block(Range rows, Range cols) const {
    return per == Per::matrix ? values : values.row_block(per == Per::row ? rows : cols);
  }
};

struct Rescaling {
  Magnitudes multiply_by{};
  Magnitudes divide_by{};
};

/// Checks that the source is finite, and finds the magnitude of each column. A task takes one `piece`.
template <class T>
TiledMatrix<double> measure_columns(GraphBuilder& graph, const Source<T>& source, Tiling piece) {
  const std::vector<Range> heights =
      source.rows() == 0 ? std::vector<Range>(1) : split(source.rows(), piece.rows);
  const Distribution owners =
      heights.size() == 1 ? Distribution{.rows = piece.cols} : Distribution{.cols = 1};
  TiledMatrix<double> each =
      graph.workspace<double>(source.cols(), std::ssize(heights), {piece.cols, 1}, owners);
  for (const Range cols : split(source.cols(), piece.cols)) {
    for (Index k = 0; k < std::ssize(heights); ++k) {
      const Source<T> block = source.block(heights[k], cols);
      graph.submit<codelets::MeasureColumns<T>>(block.stored, block.orientation,
                                                each.block(cols, {k, k + 1}));
    }
  }
  if (heights.size() == 1) return each;
  TiledMatrix<double> largest = graph.workspace<double>(source.cols(), 1, {piece.cols, 1});
  for (const Range cols : split(source.cols(), piece.cols)) {
    graph.submit<codelets::MeasureColumns<double>>(
        each.row_block(cols), codelets::Orientation{.transposed = true}, largest.row_block(cols));
  }
  return largest;
}

/// Copies slab by slab.
template <class T>
void rescale(GraphBuilder& graph, const Source<T>& source, const Rescaling& rescaling,
             const Region<T>& target) {
  const auto& [multiply_by, divide_by] = rescaling;
  for_each_slab(graph, target, [&](Range rows, Range cols) {
    const Source<T> block = source.block(rows, cols);
    graph.submit<codelets::Rescale<T>>(block.stored, block.orientation, multiply_by.of_block(rows, cols),
                                       multiply_by.per, divide_by.of_block(rows, cols), divide_by.per,
                                       target.block(rows, cols));
  });
}

}  // namespace eigentile::algorithms
