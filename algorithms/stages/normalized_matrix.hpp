// A least-squares problem's matrix with columns of norm one, which decides the rank by default, and gives the
// least norm where the caller's units would lose it.
#pragma once

#include "algorithms/stages/tall_svd.hpp"
#include "algorithms/stages/tiled_qr.hpp"
#include "codelets/elementwise/normalize_columns.hpp"
#include "codelets/least_squares/pivoted_qr.hpp"

namespace eigentile::algorithms {

/// The columns of a k x n matrix, k <= n, that one task takes whole: as many entries as a slab of its
/// adjoint.
inline Index whole_columns_per_task(const GraphBuilder& graph, Index k, Index n) {
  const Plan& plan = graph.plan();
  return std::max<Index>(std::min(plan.slab, k) * std::min(plan.domain, n) / std::max<Index>(k, 1), 1);
}

template <class T>
class NormalizedMatrix {
 public:
  /// The source is a wide matrix itself, or else the square R of the columns over their `magnitudes`.
  NormalizedMatrix(GraphBuilder& graph, const Source<T>& source, const Region<double>& magnitudes)
      : magnitudes_(magnitudes) {
    const Index k = source.rows();
    const Index n = source.cols();
    const Index width = whole_columns_per_task(graph, k, n);
    a_ = graph.workspace<T>(k, n, {graph.plan().slab, width});
    norms_ = graph.workspace<double>(n, 1, {width, 1});
    for (const Range cols : split(n, width)) {
      const Source<T> block = source.block({0, k}, cols);
      graph.submit<codelets::NormalizeColumns<T>>(block.stored, block.orientation,
                                                  k < n ? magnitudes.row_block(cols) : Region<double>{},
                                                  a_.col_block(cols), norms_.row_block(cols));
    }
  }

  const Region<T>& entries() const { return a_; }
  /// Those that the columns had, over their magnitudes.
  const TiledMatrix<double>& norms() const { return norms_; }

  Region<double> singular_values(GraphBuilder& graph) const {
    const Index k = a_.rows();
    const Index n = a_.cols();
    const Region<T> work = graph.workspace<T>(k, k, two_sided_tiling(graph));
    if (k == n) {
      copy(graph, Source<T>{a_}, work);
    } else {
      const auto load = [&](Range rows, const Region<T>& target) {
        copy(graph, Source<T>{a_.row_block(rows)}.adjoint(), target);
      };
      TiledQr<T>(graph, {n, k}, load).copy_r(graph, work);
    }
    return decompose<T>(graph, work, {}, {});
  }

  /// If the decision is for the pivoted QR, replaces x and the rank by those of the right-hand sides c, which
  /// have been divided by `of_sides`. Overwrites the matrix.
  void fit(GraphBuilder& graph, const TiledMatrix<kernels::RankDecision>& decision, const Region<T>& c,
           const Region<double>& of_sides, const Region<T>& x, const Region<Index>& rank) const {
    const Index k = a_.rows();
    const Index n = a_.cols();
    // These tasks take whole matrices, which a GPU that holds only windows may have no room for. Then they
    // are left to the CPUs, or with no CPU in the budget, submitted only if they have work.
    const bool fits_gpu = static_cast<double>((2 * k + 6) * n) * sizeof(T) <= graph.placement().room / 2;
    const bool on_cpu = !fits_gpu && !graph.placement().gpu_only;
    if (!fits_gpu && !on_cpu && decision.get().to(Device::host())[0].method != kernels::FitMethod::pivoted_qr)
      return;
    const auto submit = [&]<class Codelet>(Codelet, const auto&... arguments) {
      on_cpu ? graph.submit<codelets::OnCpu<Codelet>>(arguments...) : graph.submit<Codelet>(arguments...);
    };
    const Region<T> row_space = graph.workspace<T>(n, k);
    const Region<T> taus = graph.workspace<T>(k, 1);
    const Region<Index> order = graph.workspace<Index>(n, 1);
    submit(codelets::FactorPivoted<T>{}, decision, a_, norms_, magnitudes_, row_space, taus, order, rank);
    for (const Range cols :
         split(x.cols(), std::clamp<Index>(graph.plan().uncut_columns / 4, 1, graph.plan().slab))) {
      submit(codelets::FitPivoted<T>{}, decision, a_, norms_, magnitudes_, row_space, taus, order, rank,
             c.col_block(cols), of_sides.row_block(cols), x.col_block(cols));
    }
  }

 private:
  Region<T> a_;
  TiledMatrix<double> norms_;
  Region<double> magnitudes_;
};

}  // namespace eigentile::algorithms
