#include "algorithms/stages/band_reduction.hpp"

#include "algorithms/graph/source.hpp"
#include "algorithms/stages/band_updates.hpp"
#include "codelets/band/chase_bulges.hpp"
#include "codelets/band/store_band.hpp"
#include "codelets/householder/factor_panel.hpp"

namespace eigentile::algorithms {

/// The names of fused tasks.
template <class T>
struct HermitianBandSteps {};
template <class T>
struct GeneralBandSteps {};

namespace {

using kernels::Problem;

template <class T>
TiledMatrix<T> make_band(const GraphBuilder& graph, Index n) {
  const bool one_window = graph.plan().chase_steps == whole;
  return graph.workspace<T>(kernels::band_storage_rows, n,
                            {0, one_window ? graph.plan().slab : 2 * band_width},
                            graph.plan().band_distribution);
}

/// The panels of one side of a reduction.
template <class T>
class Panels {
 public:
  /// Panel j is factored in place, from row j of `storage` down.
  /// If there are `copies`, the updates read the reflectors from the last rows of one. In place they would
  /// share a tile with columns that are updated, and all other slabs would have to take turns with that one.
  Panels(const GraphBuilder& graph, const Region<T>& storage, std::optional<OwnersPanels<T>> copies)
      : storage_(storage),
        copies_(std::move(copies)),
        factors_(graph.workspace<T>(band_width, storage.cols(), {0, graph.plan().slab})),
        triangle_(graph.workspace<T>(band_width, band_width)) {}

  Region<T> panel(Range cols) const { return storage_.block({cols.begin, storage_.rows()}, cols); }

  /// `r` is overwritten by the next call.
  Factored<T> factor(GraphBuilder& graph, Range cols) const {
    const Index k = std::min(storage_.rows() - cols.begin, cols.size());
    Factored<T> result{panel({cols.begin, cols.begin + k}),
                       factors_.block({0, k}, {cols.begin, cols.begin + k}),
                       triangle_.block({0, k}, {0, cols.size()})};
    graph.submit_critical<codelets::FactorPanel<T>>(panel(cols), result.r, result.t);
    if (!copies_) return result;
    const Region<T> all = copies_->of_column(cols.begin);
    const Region<T> v = all.block({all.rows() - result.v.rows(), all.rows()}, {0, k});
    copy_block(graph, Source<T>{result.v}, v, {.critical = true});
    return {v, result.t, result.r};
  }

  Reflectors<T> reflectors() const {
    return {storage_.col_block({0, std::min(storage_.rows(), storage_.cols())}), factors_};
  }

 private:
  Region<T> storage_;
  std::optional<OwnersPanels<T>> copies_;
  TiledMatrix<T> factors_;
  TiledMatrix<T> triangle_;
};

template <class T>
std::optional<OwnersPanels<T>> copies_if(bool wanted, const GraphBuilder& graph, Index rows,
                                         Index tile_rows = 0) {
  if (!wanted) return std::nullopt;
  return OwnersPanels<T>(graph, {rows, band_width}, tile_rows);
}

/// Copies the adjoint of these rows of a, from the column after them on. `turned` is workspace on ranks.
template <class T>
void copy_row_panel(GraphBuilder& graph, const Region<T>& a, Range rows, const Region<T>& turned,
                    const Region<T>& panel) {
  const Range cols{rows.end, a.cols()};
  if (turned.empty())
    return copy_block(graph, Source<T>{a.block(rows, cols)}.adjoint(), panel, {.critical = true});
  // A rank that received a few rows would touch a page in every column. So each owner turns its own.
  for (const Range part : split(cols, graph.plan().slab))
    copy_block(graph, Source<T>{a.block(rows, part)}.adjoint(), turned.row_block(part), {.critical = true});
  copy_block(graph, Source<T>{turned.row_block(cols)}, panel, {.critical = true});
}

/// Returns the diagonals. The band becomes `left` * (a lower bidiagonal or tridiagonal matrix) * `right`^H.
template <class T>
Region<double> chase(GraphBuilder& graph, Problem problem, const Region<T>& band, Region<T>& left,
                     Region<T>& right) {
  graph.stage("chase bulges");
  const Index n = band.cols();
  const Plan& plan = graph.plan();
  left = graph.workspace<T>(n, n - 1, {0, plan.chase_sweeps}, plan.sweep_distribution);
  right = graph.workspace<T>(problem == Problem::bidiagonal ? n : 0, n - 1, {0, plan.chase_sweeps},
                             plan.sweep_distribution);
  for (const Range sweeps : split(n - 1, plan.chase_sweeps)) {
    const Index last_step = kernels::ceil_div(n - 1 - sweeps.begin, band_width) + sweeps.size() - 1;
    for (const Range steps : split(last_step, plan.chase_steps)) {
      const kernels::ChaseWindow window{problem, n, sweeps, steps};
      graph.submit_critical<codelets::ChaseBulges<T>>(window, band.col_block(window.columns()),
                                                      left.col_block(sweeps), right.col_block(sweeps));
    }
  }
  const Region<double> diagonals = graph.workspace<double>(n, 2);
  copy_block(graph, Source<T>{band.row_block({band_width, band_width + 2})}.adjoint(), diagonals,
             {.critical = true});
  return diagonals;
}

}  // namespace

template <class T>
Reduction<T> reduce_to_tridiagonal(GraphBuilder& graph, const Region<T>& a) {
  graph.stage("reduce to band");
  const Index n = a.rows();
  const TiledMatrix<T> band = make_band<T>(graph, n);
  const Plan& plan = graph.plan();
  const Panels<T> panels(graph, a.row_block({std::min(band_width, n), n}),
                         copies_if<T>(plan.by_columns, graph, n));
  const auto reduce = [&](auto updates) {
    graph.fuse(typeid(HermitianBandSteps<T>), [&] {
      for (const Range cols : split(n, band_width)) {
        const auto h = cols.end < n ? panels.factor(graph, cols) : Factored<T>{};
        graph.submit<codelets::StoreBand<T>>(a.block(cols, cols), codelets::Orientation{}, h.r,
                                             band.col_block(cols));
        if (cols.end < n) updates.apply(graph, cols.end, h);
      }
    });
  };
  plan.by_columns || plan.slab >= n ? reduce(HermitianUpdates<T>(graph, a))
                                    : reduce(LowerTriangleUpdates<T>(graph, a));
  Reduction<T> reduction{.left = panels.reflectors()};
  reduction.diagonals =
      chase(graph, Problem::tridiagonal, band, reduction.left.bulges, reduction.right.bulges);
  return reduction;
}

template <class T>
Reduction<T> reduce_to_bidiagonal(GraphBuilder& graph, const Region<T>& a) {
  graph.stage("reduce to band");
  const Index n = a.cols();
  const Index slab = graph.plan().slab;
  const TiledMatrix<T> band = make_band<T>(graph, n);
  const Panels<T> columns(graph, a, copies_if<T>(slab < n, graph, a.rows()));
  // An update reads only its slab's rows of these. With a tile for each, it waits for no other's to arrive.
  const Panels<T> rows(graph, graph.workspace<T>(std::max<Index>(n - band_width, 0), n, {0, slab}),
                       copies_if<T>(graph.plan().on_ranks, graph, n, slab));
  const Region<T> turned = graph.plan().on_ranks
                               ? graph.workspace<T>(n, band_width, {slab, 0}, Distribution{.rows = slab})
                               : Region<T>{};
  AlternatingUpdates<T> updates(graph, a);
  graph.fuse(typeid(GeneralBandSteps<T>), [&] {
    for (const Range cols : split(n, band_width)) {
      const auto left = columns.factor(graph, cols);
      Factored<T> right;
      if (cols.end < n) {
        updates.apply_from_left(graph, cols.begin, left);
        copy_row_panel(graph, a, cols, turned, rows.panel(cols));
        right = rows.factor(graph, cols);
        updates.apply_from_right(graph, cols.end, right);
      }
      // The band is upper. Its adjoint is stored, so that one chase serves both problems, with the sides
      // exchanged.
      graph.submit<codelets::StoreBand<T>>(left.r, codelets::Orientation{true, true}, right.r,
                                           band.col_block(cols));
    }
  });
  Reduction<T> reduction{.left = columns.reflectors()};
  reduction.right = rows.reflectors();
  reduction.diagonals =
      chase(graph, Problem::bidiagonal, band, reduction.right.bulges, reduction.left.bulges);
  return reduction;
}

#define INSTANTIATE(T)                                                             \
  template Reduction<T> reduce_to_tridiagonal<T>(GraphBuilder&, const Region<T>&); \
  template Reduction<T> reduce_to_bidiagonal<T>(GraphBuilder&, const Region<T>&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::algorithms
