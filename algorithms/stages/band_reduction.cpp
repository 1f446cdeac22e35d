#include "algorithms/stages/band_reduction.hpp"

#include "algorithms/graph/source.hpp"
#include "codelets/band/chase_bulges.hpp"
#include "codelets/band/hermitian_product.hpp"
#include "codelets/band/store_band.hpp"
#include "codelets/band/two_sided_factors.hpp"
#include "codelets/householder/apply_reflectors.hpp"
#include "codelets/householder/factor_panel.hpp"
#include "codelets/product/gemm.hpp"

namespace eigentile::algorithms {

/// The names of fused tasks.
template <class T>
struct HermitianBandSteps {};
template <class T>
struct GeneralBandSteps {};

namespace {

using kernels::band_width;
using kernels::Problem;

template <class T>
TiledMatrix<T> make_band(const GraphBuilder& graph, Index n) {
  const bool one_window = graph.plan().chase_steps == whole;
  return graph.workspace<T>(kernels::band_storage_rows, n,
                            {0, one_window ? graph.plan().slab : 2 * band_width});
}

/// The panels of one side of a reduction.
template <class T>
class Panels {
 public:
  struct Factored {
    Region<T> v{};
    Region<T> t{};
    Region<T> r{};
  };

  /// Panel j is factored in place, from row j of `storage` down.
  Panels(const GraphBuilder& graph, const Region<T>& storage)
      : storage_(storage),
        factors_(graph.workspace<T>(band_width, storage.cols(), {0, graph.plan().slab})),
        triangle_(graph.workspace<T>(band_width, band_width)) {}

  Region<T> panel(Range cols) const { return storage_.block({cols.begin, storage_.rows()}, cols); }

  /// `r` is overwritten by the next call.
  Factored factor(GraphBuilder& graph, Range cols) const {
    const Index k = std::min(storage_.rows() - cols.begin, cols.size());
    const Factored result{panel({cols.begin, cols.begin + k}),
                          factors_.block({0, k}, {cols.begin, cols.begin + k}),
                          triangle_.block({0, k}, {0, cols.size()})};
    graph.submit_critical<codelets::FactorPanel<T>>(panel(cols), result.r, result.t);
    return result;
  }

  Reflectors<T> reflectors() const {
    return {storage_.col_block({0, std::min(storage_.rows(), storage_.cols())}), factors_};
  }

 private:
  Region<T> storage_;
  TiledMatrix<T> factors_;
  TiledMatrix<T> triangle_;
};

/// Returns the diagonals. The band becomes `left` * (a lower bidiagonal or tridiagonal matrix) * `right`^H.
template <class T>
Region<double> chase(GraphBuilder& graph, Problem problem, const Region<T>& band, Region<T>& left,
                     Region<T>& right) {
  graph.stage("chase bulges");
  const Index n = band.cols();
  const Plan& plan = graph.plan();
  left = graph.workspace<T>(n, n - 1, {0, plan.chase_sweeps});
  right = graph.workspace<T>(problem == Problem::bidiagonal ? n : 0, n - 1, {0, plan.chase_sweeps});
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

/// a = H^H a H on the rows and columns from `first` on.
template <class T>
void update_hermitian(GraphBuilder& graph, const Region<T>& a, Index first,
                      const typename Panels<T>::Factored& h, const Region<T>& product,
                      const Region<T>& factors) {
  const Index n = a.rows();
  const Index k = h.v.cols();
  const std::vector<Range> slabs = split({first, n}, graph.plan().slab);
  // A plan by columns keeps both triangles, so that a slab is all that its tasks need.
  const auto stored_rows = [&](Range slab) { return Range{graph.plan().by_columns ? first : slab.begin, n}; };
  // Each pass begins with the slabs that the one before has left on the GPU.
  for (const Range slab : reversed(slabs, graph.plan().by_columns)) {
    const Range rows = stored_rows(slab);
    graph.submit_critical<codelets::HermitianProduct<T>>(
        a.block(slab, {first, rows.begin}), a.block(rows, slab), h.v, product.block(slab, {0, k}));
  }
  graph.submit_critical<codelets::TwoSidedFactors<T>>(h.v, h.t, product.block({first, n}, {0, k}),
                                                      factors.block({first, n}, {0, 3 * k}));
  for (const Range slab : slabs) {
    const Range rows = stored_rows(slab);
    graph.submit_as<codelets::Gemm<T>>(slab.begin == first, Op::none, Op::adjoint, T(-1),
                                       factors.block(rows, {0, 2 * k}), factors.block(slab, {k, 3 * k}), T(1),
                                       a.block(rows, slab));
  }
}

/// a = a H on the rows and columns from `first` on, with no task outside one slab of columns: each GPU adds
/// up its own part of a V.
template <class T>
void apply_from_right_by_columns(GraphBuilder& graph, const Region<T>& a, Index first,
                                 const typename Panels<T>::Factored& h) {
  const Range rows{first, a.rows()};
  const Index k = h.v.cols();
  const auto gpus = std::max<Index>(static_cast<Index>(graph.placement().gpu_count()), 1);
  const std::vector<Range> slabs = split({first, a.cols()}, graph.plan().slab);
  const Index terms = std::min(gpus, std::ssize(slabs));
  const Index first_owner = first / graph.plan().slab;
  const TiledMatrix<T> parts =
      graph.workspace<T>(rows.size(), terms * k, {0, k}, Distribution{.cols = k, .first_owner = first_owner});
  const TiledMatrix<T> product =
      graph.workspace<T>(rows.size(), k, {}, Distribution{.first_owner = first_owner});
  const auto part = [&](Index term) { return parts.col_block({term * k, (term + 1) * k}); };
  const auto v = [&](Range slab) { return h.v.row_block(shifted(slab, -first)); };

  for (Index j = 0; j < std::ssize(slabs); ++j) {
    graph.submit_critical<codelets::Gemm<T>>(Op::none, Op::none, T(1), a.block(rows, slabs[j]), v(slabs[j]),
                                             T(j < terms ? 0 : 1), part(j % terms));
  }
  for (Index term = 0; term < terms; ++term) {
    graph.submit_critical<codelets::Gemm<T>>(Op::none, Op::none, T(1), part(term), h.t, T(term == 0 ? 0 : 1),
                                             product);
  }
  for (const Range slab : slabs) {
    graph.submit_as<codelets::Gemm<T>>(slab.begin == first, Op::none, Op::adjoint, T(-1), product, v(slab),
                                       T(1), a.block(rows, slab));
  }
}

template <class T>
void apply_from_right(GraphBuilder& graph, const Region<T>& a, Index first,
                      const typename Panels<T>::Factored& h) {
  if (graph.plan().by_columns) return apply_from_right_by_columns<T>(graph, a, first, h);
  for (const Range piece : split({first, a.rows()}, graph.plan().slab)) {
    graph.submit_critical<codelets::ApplyReflectors<T>>(Side::right, Op::none, h.v, h.t,
                                                        a.block(piece, {first, a.cols()}));
  }
}

}  // namespace

template <class T>
Reduction<T> reduce_to_tridiagonal(GraphBuilder& graph, const Region<T>& a) {
  graph.stage("reduce to band");
  const Index n = a.rows();
  const TiledMatrix<T> band = make_band<T>(graph, n);
  const Panels<T> panels(graph, a.row_block({std::min(band_width, n), n}));
  const Distribution by_rows{.rows = graph.plan().slab};
  const TiledMatrix<T> product = graph.workspace<T>(n, band_width, {graph.plan().slab, 0}, by_rows);
  const TiledMatrix<T> factors = graph.workspace<T>(n, 3 * band_width, {}, by_rows);
  graph.fuse(typeid(HermitianBandSteps<T>), [&] {
    for (const Range cols : split(n, band_width)) {
      const auto h = cols.end < n ? panels.factor(graph, cols) : typename Panels<T>::Factored{};
      graph.submit<codelets::StoreBand<T>>(a.block(cols, cols), codelets::Orientation{}, h.r,
                                           band.col_block(cols));
      if (cols.end < n) update_hermitian(graph, a, cols.end, h, product, factors);
    }
  });
  Reduction<T> reduction{.left = panels.reflectors()};
  reduction.diagonals =
      chase(graph, Problem::tridiagonal, band, reduction.left.bulges, reduction.right.bulges);
  return reduction;
}

template <class T>
Reduction<T> reduce_to_bidiagonal(GraphBuilder& graph, const Region<T>& a) {
  graph.stage("reduce to band");
  const Index m = a.rows();
  const Index n = a.cols();
  const Index slab = graph.plan().slab;
  const TiledMatrix<T> band = make_band<T>(graph, n);
  const Panels<T> columns(graph, a);
  const Panels<T> rows(graph, graph.workspace<T>(std::max<Index>(n - band_width, 0), n, {0, slab}));
  graph.fuse(typeid(GeneralBandSteps<T>), [&] {
    for (const Range cols : split(n, band_width)) {
      const auto left = columns.factor(graph, cols);
      typename Panels<T>::Factored right;
      if (cols.end < n) {
        // The panel's own slab last, or the others would wait for its tile.
        for (const Range piece : reversed(split({cols.end, n}, slab), graph.plan().by_columns)) {
          graph.submit_critical<codelets::ApplyReflectors<T>>(Side::left, Op::adjoint, left.v, left.t,
                                                              a.block({cols.begin, m}, piece));
        }
        copy_block(graph, Source<T>{a.block(cols, {cols.end, n})}.adjoint(), rows.panel(cols),
                   {.critical = true});
        right = rows.factor(graph, cols);
        apply_from_right<T>(graph, a, cols.end, right);
      }
      // The band is upper. Its adjoint is stored, so that one chase serves both problems, with the sides
      // exchanged.
      graph.submit<codelets::StoreBand<T>>(left.r, codelets::Orientation{true, true}, right.r,
                                           band.col_block(cols));
    }
  });
  Reduction<T> reduction{.left = columns.reflectors(), .right = rows.reflectors()};
  reduction.diagonals =
      chase(graph, Problem::bidiagonal, band, reduction.right.bulges, reduction.left.bulges);
  return reduction;
}

#define INSTANTIATE(T)                                                             \
  template Reduction<T> reduce_to_tridiagonal<T>(GraphBuilder&, const Region<T>&); \
  template Reduction<T> reduce_to_bidiagonal<T>(GraphBuilder&, const Region<T>&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::algorithms
