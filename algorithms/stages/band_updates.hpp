// How the reductions to a band apply their panels' reflectors to the trailing matrix.
#pragma once

#include "algorithms/stages/owners_panels.hpp"
#include "codelets/band/hermitian_product.hpp"
#include "codelets/band/hermitian_update.hpp"
#include "codelets/band/two_sided_factors.hpp"
#include "codelets/band/update_and_multiply.hpp"
#include "codelets/elementwise/add.hpp"
#include "codelets/product/gemm.hpp"
#include "kernels/band/band.hpp"

namespace eigentile::algorithms {

using kernels::band_width;

/// A panel is H r, for H = I - v t v^H.
template <class T>
struct Factored {
  Region<T> v{};
  Region<T> t{};
  Region<T> r{};
};

/// Applies one panel after another from both sides to both triangles of a Hermitian matrix, for GPUs and
/// ranks. A slab is all that a task needs, and it passes over that once for each panel.
template <class T>
class HermitianUpdates {
 public:
  HermitianUpdates(const GraphBuilder& graph, const Region<T>& a)
      : a_(a),
        product_(
            graph.workspace<T>(a.rows(), band_width, {graph.plan().slab, 0}, {{.rows = graph.plan().slab}})),
        all_factors_(graph, {a.rows(), 3 * band_width}),
        factors_(all_factors_.of_column(0)) {}

  /// a = H^H a H on the rows and columns from `first` on. Only the next panel comes out up to date, and the
  /// next call updates the rest.
  void apply(GraphBuilder& graph, Index first, const Factored<T>& h) {
    const Range rest{first, a_.rows()};
    // Each pass begins with the slabs that the one before has left on the GPU.
    for (const Range slab : reversed(split(rest, graph.plan().slab), first / band_width % 2 == 1)) {
      // A whole Hermitian matrix is its own adjoint, and faster to pass over as it is stored.
      graph.submit_critical<codelets::UpdateAndMultiply<T>>(
          slab.size() == rest.size() ? Op::none : Op::adjoint, a_.block(rest, slab), wv(slab), vw(rest), h.v,
          false, product_.block(slab, {0, h.v.cols()}));
    }
    width_ = h.v.cols();
    factors_ = all_factors_.of_column(first);
    graph.submit_critical<codelets::TwoSidedFactors<T>>(h.v, h.t, product_.block(rest, {0, width_}),
                                                        factors_.block(rest, {0, 3 * width_}));
    const Range next{first, std::min(first + band_width, rest.end)};
    graph.submit_critical<codelets::Gemm<T>>(kernels::Entries::any, Op::none, Op::adjoint, Real<T>(-1),
                                             vw(rest), wv(next), Real<T>(1), a_.block(rest, next));
  }

 private:
  /// The update is [V W] [W V]^H.
  Region<T> vw(Range rows) const { return factors_.block(rows, {0, 2 * width_}); }
  Region<T> wv(Range rows) const { return factors_.block(rows, {width_, 3 * width_}); }

  Region<T> a_;
  TiledMatrix<T> product_;
  OwnersPanels<T> all_factors_;
  /// [V W V] of the latest panel, which has `width_` columns.
  Region<T> factors_;
  Index width_ = 0;
};

/// The same for the lower triangle alone, which takes a third fewer flops, for the cores of one machine.
template <class T>
class LowerTriangleUpdates {
 public:
  LowerTriangleUpdates(const GraphBuilder& graph, const Region<T>& a)
      : a_(a),
        vx_(graph.workspace<T>(a.rows(), 2 * band_width, {graph.plan().slab, 0})),
        terms_(graph.workspace<T>(band_width, band_width * kernels::ceil_div(a.rows(), graph.plan().slab),
                                  {0, band_width})) {}

  void apply(GraphBuilder& graph, Index first, const Factored<T>& h) const {
    const Index n = a_.rows();
    const Index k = h.v.cols();
    const std::vector<Range> slabs = split({first, n}, graph.plan().slab);
    const Region<T> terms = terms_.block({0, k}, {0, k * std::ssize(slabs)});
    for (Index j = 0; const Range slab : slabs) {
      graph.submit_critical<codelets::HermitianProduct<T>>(
          a_.block(slab, {first, slab.begin}), a_.block({slab.begin, n}, slab), h.v, h.t,
          vx_.block(slab, {0, 2 * k}), terms.col_block({j * k, (j + 1) * k}));
      ++j;
    }
    for (const Range slab : slabs) {
      const Range rows{slab.begin, n};
      graph.submit_as<codelets::HermitianUpdate<T>>(slab.begin == first, vx_.block(rows, {0, 2 * k}), terms,
                                                    a_.block(rows, slab));
    }
  }

 private:
  Region<T> a_;
  TiledMatrix<T> vx_;
  TiledMatrix<T> terms_;
};

/// Applies panels from the left and the right in turn to what is left of a matrix. Each call brings only the
/// other side's next panel up to date, and leaves the rest to the next call's pass.
template <class T>
class AlternatingUpdates {
 public:
  AlternatingUpdates(const GraphBuilder& graph, const Region<T>& a)
      : a_(a),
        from_left_(
            graph.workspace<T>(a.cols(), band_width, {graph.plan().slab, 0}, {{.rows = graph.plan().slab}})),
        all_from_right_(graph, {a.rows(), band_width}, graph.plan().by_columns ? 0 : graph.plan().slab),
        from_right_(all_from_right_.of_column(0)) {
    if (graph.plan().by_columns) parts_.emplace(graph, Extents{a.rows(), band_width}, 0, graph.plan().lanes);
  }

  /// a = H^H a from row `first` and column `first + band_width` on.
  void apply_from_left(GraphBuilder& graph, Index first, const Factored<T>& h) {
    const Range rows{first, a_.rows()};
    const Index pending = latest_.cols();
    for (const Range slab :
         reversed(split({first + band_width, a_.cols()}, graph.plan().slab), graph.plan().by_columns)) {
      graph.submit_critical<codelets::UpdateAndReflect<T>>(
          Op::adjoint, a_.block(rows, slab), pending > 0 ? latest_.row_block(shifted(slab, -first)) : latest_,
          from_right_.block(rows, {0, pending}), h.v, h.t, from_left_.row_block(slab));
    }
    latest_ = h.v.row_block({band_width, h.v.rows()});
  }

  /// a = a H from row and column `first` on.
  void apply_from_right(GraphBuilder& graph, Index first, const Factored<T>& h) {
    const Range cols{first, a_.cols()};
    if (graph.plan().by_columns) {
      apply_from_right_by_columns(graph, first, h);
    } else {
      for (const Range slab : split({first, a_.rows()}, graph.plan().slab)) {
        graph.submit_critical<codelets::UpdateAndReflect<T>>(
            Op::none, a_.block(slab, cols), latest_.row_block(shifted(slab, -first)),
            from_left_.row_block(cols), h.v, h.t, from_right_.block(slab, {0, h.v.cols()}));
      }
    }
    latest_ = h.v;
  }

 private:
  /// With no task outside one slab of columns: each lane adds up its own part of a V, and each owner its
  /// lanes'.
  void apply_from_right_by_columns(GraphBuilder& graph, Index first, const Factored<T>& h) {
    const Range rows{first, a_.rows()};
    const Index k = h.v.cols();
    const std::vector<Range> slabs = split({first, a_.cols()}, graph.plan().slab);
    const Index parts = std::min(parts_->count(), std::ssize(slabs));
    const Index owners = std::min(graph.plan().owners, parts);
    const auto part = [&](Index j) { return parts_->of_column(slabs[j].begin).block(rows, {0, k}); };
    from_right_ = all_from_right_.of_column(first);
    const Region<T> product = from_right_.block(rows, {0, k});

    for (Index j = 0; j < std::ssize(slabs); ++j) {
      graph.submit_critical<codelets::UpdateAndMultiply<T>>(
          Op::none, a_.block(rows, slabs[j]), latest_, from_left_.row_block(slabs[j]),
          h.v.row_block(shifted(slabs[j], -first)), j >= parts, part(j));
    }
    for (Index j = parts - 1; j >= owners; --j)
      graph.submit_critical<codelets::Add<T>>(part(j), part(j % owners));
    for (Index j = 0; j < owners; ++j)
      graph.submit_critical<codelets::Gemm<T>>(kernels::Entries::any, Op::none, Op::none, Real<T>(1), part(j),
                                               h.t, Real<T>(j == 0 ? 0 : 1), product);
    graph.submit_critical<codelets::Gemm<T>>(kernels::Entries::any, Op::none, Op::adjoint, Real<T>(-1),
                                             product, h.v.row_block({0, k}), Real<T>(1),
                                             a_.block(rows, {first, first + k}));
  }

  Region<T> a_;
  /// The pending update is a -= `latest_` `from_left_`^H, or a -= `from_right_` `latest_`^H.
  TiledMatrix<T> from_left_;
  OwnersPanels<T> all_from_right_;
  Region<T> from_right_;
  std::optional<OwnersPanels<T>> parts_;
  Region<T> latest_;
};

}  // namespace eigentile::algorithms
