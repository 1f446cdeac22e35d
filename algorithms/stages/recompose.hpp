#pragma once

#include "algorithms/graph/ranges.hpp"
#include "algorithms/graph/source.hpp"
#include "codelets/elementwise/scale_columns.hpp"
#include "codelets/product/gemm.hpp"

namespace eigentile::algorithms {

/// result = v diag(weights) v^H, exactly Hermitian. v is not empty or wider than tall, and is stored as it is
/// or as its adjoint.
template <class T>
void recompose(GraphBuilder& graph, const Source<T>& v, const Region<Real<T>>& weights,
               const Region<T>& result) {
  graph.stage("recompose");
  const Index n = result.rows();
  const Index slab = graph.plan().slab;
  const Region<T> scaled = result.col_block({0, v.cols()});
  for_each_slab(graph, scaled, [&](Range rows, Range cols) {
    const Source<T> piece = v.block(rows, cols);
    graph.submit<codelets::ScaleColumns<T>>(piece.stored, piece.orientation, weights.row_block(cols),
                                            scaled.block(rows, cols));
  });

  // Only the blocks on and below the diagonal are multiplied. Narrower ones would not fill a GPU.
  constexpr Index widest = 2048;
  const std::vector<Range> columns = split(n, std::min(slab, widest));
  const Region<T> lower = graph.workspace<T>(n, n, {slab, slab});
  for (const Range pass : split(v.cols(), graph.plan().terms)) {
    for (const Range cols : columns) {
      for (const Range rows : split(Range{cols.begin, n}, slab)) {
        for (const Range terms : split(pass, graph.plan().by_columns ? slab : whole)) {
          graph.submit<codelets::Gemm<T>>(kernels::Entries::any, Op::none,
                                          v.orientation.transposed ? Op::none : Op::adjoint, Real<T>(1),
                                          scaled.block(rows, terms), v.block(cols, terms).stored,
                                          Real<T>(terms.begin == 0 ? 0 : 1), lower.block(rows, cols));
        }
      }
    }
  }
  const Source<T> product{lower};
  for (const Range cols : columns) {
    const Range above{0, cols.begin};
    const Range rest{cols.begin, n};
    copy_block(graph, product.adjoint().block(above, cols), result.block(above, cols));
    copy_block(graph, product.block(rest, cols), result.block(rest, cols), {.part = {Part::Kind::hermitian}});
  }
}

}  // namespace eigentile::algorithms
