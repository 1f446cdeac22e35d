#pragma once

#include "algorithms/graph/source.hpp"
#include "codelets/product/factor_block.hpp"
#include "codelets/product/gemm.hpp"
#include "codelets/product/substitute.hpp"

namespace eigentile::algorithms {

/// Copies a Hermitian source that has been measured, from its lower triangle and with no scaling.
/// Without `both_triangles`, what lies below the slabs' diagonal blocks is left unwritten.
template <class T>
void load_hermitian(GraphBuilder& graph, const Source<T>& source, const Magnitude& magnitude,
                    const Region<T>& target, bool both_triangles) {
  // The magnitude cancels. It only holds the copies back until the check has passed.
  const CopyOptions checked{.divide_by = magnitude, .multiply_by = magnitude};
  CopyOptions from_diagonal = checked;
  from_diagonal.part = {Part::Kind::hermitian};
  for (const Range cols : split(target.cols(), graph.plan().slab)) {
    const Range above{0, cols.begin};
    const Range rest{cols.begin, both_triangles ? target.rows() : cols.end};
    copy_block(graph, source.adjoint().block(above, cols), target.block(above, cols), checked);
    copy_block(graph, source.block(rest, cols), target.block(rest, cols), from_diagonal);
  }
}

/// Overwrites the upper triangle of a with r, where a = r^H r, and the rest of the diagonal blocks with
/// anything.
template <class T>
void factor_cholesky(GraphBuilder& graph, const Region<T>& a) {
  graph.stage("Cholesky");
  const Index n = a.rows();
  const Index slab = graph.plan().slab;
  for (const Range panel : split(n, slab)) {
    const Region<T> pivots = a.block(panel, panel);
    const std::vector<Range> trailing = split({panel.end, n}, slab);
    graph.submit_critical<codelets::FactorBlock<T>>(pivots);
    for (const Range cols : trailing) {
      const bool is_next = cols.begin == panel.end;
      const Range rows{panel.end, cols.end};
      graph.submit_as<codelets::Substitute<T>>(is_next, Op::adjoint, blas::Diagonal::stored, pivots,
                                               a.block(panel, cols));
      graph.submit_as<codelets::Gemm<T>>(is_next, kernels::Entries::any, Op::adjoint, Op::none, Real<T>(-1),
                                         a.block(panel, rows), a.block(panel, cols), Real<T>(1),
                                         a.block(rows, cols));
    }
  }
}

/// For a matrix that is factored, or that substitutes: its tasks wait for square blocks of it.
inline Tiling square_tiles(const GraphBuilder& graph) { return {graph.plan().slab, graph.plan().slab}; }

}  // namespace eigentile::algorithms
