// How the reductions to a band apply their panels' reflectors to the trailing matrix.
#pragma once

#include "algorithms/graph/builder.hpp"
#include "codelets/band/hermitian_product.hpp"
#include "codelets/band/two_sided_factors.hpp"
#include "codelets/band/update_and_multiply.hpp"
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

/// Applies one panel after another from both sides to what is left of a Hermitian matrix.
template <class T>
class HermitianUpdates {
 public:
  HermitianUpdates(const GraphBuilder& graph, const Region<T>& a)
      : a_(a),
        product_(graph.workspace<T>(a.rows(), band_width, {graph.plan().slab, 0}, by_rows(graph))),
        factors_(graph.workspace<T>(a.rows(), 3 * band_width, {}, by_rows(graph))) {}

  /// a = H^H a H on the rows and columns from `first` on. At least the next panel comes out up to date.
  void apply(GraphBuilder& graph, Index first, const Factored<T>& h) {
    const bool has_both_triangles = graph.plan().by_columns || graph.plan().slab >= a_.cols();
    has_both_triangles ? apply_in_one_pass(graph, {first, a_.rows()}, h)
                       : apply_to_lower_triangle(graph, {first, a_.rows()}, h);
  }

 private:
  static Distribution by_rows(const GraphBuilder& graph) { return {.rows = graph.plan().slab}; }

  /// The update is [V W] [W V]^H.
  Region<T> vw(Range rows) const { return factors_.block(rows, {0, 2 * width_}); }
  Region<T> wv(Range rows) const { return factors_.block(rows, {width_, 3 * width_}); }

  void form_factors(GraphBuilder& graph, Range rest, const Factored<T>& h) {
    width_ = h.v.cols();
    graph.submit_critical<codelets::TwoSidedFactors<T>>(h.v, h.t, product_.block(rest, {0, width_}),
                                                        factors_.block(rest, {0, 3 * width_}));
  }

  void update(GraphBuilder& graph, Range rows, Range cols, bool critical) const {
    graph.submit_as<codelets::Gemm<T>>(critical, kernels::Entries::any, Op::none, Op::adjoint, Real<T>(-1),
                                       vw(rows), wv(cols), Real<T>(1), a_.block(rows, cols));
  }

  /// Where memory bounds the speed. A slab is all that a task needs, and the next call updates it.
  void apply_in_one_pass(GraphBuilder& graph, Range rest, const Factored<T>& h) {
    // Each pass begins with the slabs that the one before has left on the GPU.
    for (const Range slab : reversed(split(rest, graph.plan().slab), rest.begin / band_width % 2 == 1)) {
      // A whole Hermitian matrix is its own adjoint, and faster to pass over as it is stored.
      graph.submit_critical<codelets::UpdateAndMultiply<T>>(
          slab.size() == rest.size() ? Op::none : Op::adjoint, a_.block(rest, slab), wv(slab), vw(rest), h.v,
          false, product_.block(slab, {0, h.v.cols()}));
    }
    form_factors(graph, rest, h);
    update(graph, rest, {rest.begin, std::min(rest.begin + band_width, rest.end)}, true);
  }

  /// Where arithmetic does.
  void apply_to_lower_triangle(GraphBuilder& graph, Range rest, const Factored<T>& h) {
    const std::vector<Range> slabs = split(rest, graph.plan().slab);
    for (const Range slab : slabs) {
      graph.submit_critical<codelets::HermitianProduct<T>>(a_.block(slab, {rest.begin, slab.begin}),
                                                           a_.block({slab.begin, rest.end}, slab), h.v,
                                                           product_.block(slab, {0, h.v.cols()}));
    }
    form_factors(graph, rest, h);
    for (const Range slab : slabs) update(graph, {slab.begin, rest.end}, slab, slab.begin == rest.begin);
  }

  Region<T> a_;
  TiledMatrix<T> product_;
  /// [V W V] of the latest panel, which has `width_` columns.
  TiledMatrix<T> factors_;
  Index width_ = 0;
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
        from_right_(
            graph.workspace<T>(a.rows(), band_width, {graph.plan().by_columns ? 0 : graph.plan().slab, 0})) {}

  /// a = H^H a from row `first` and column `first + band_width` on.
  void apply_from_left(GraphBuilder& graph, Index first, const Factored<T>& h) {
    const Range rows{first, a_.rows()};
    const Index pending = latest_.cols();
    // The panel's own slab last, or the others would wait for its tile.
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
  /// With no task outside one slab of columns: each owner adds up its own part of a V.
  void apply_from_right_by_columns(GraphBuilder& graph, Index first, const Factored<T>& h) const {
    const Range rows{first, a_.rows()};
    const Index k = h.v.cols();
    const std::vector<Range> slabs = split({first, a_.cols()}, graph.plan().slab);
    const Index terms = std::min(graph.plan().owners, std::ssize(slabs));
    const TiledMatrix<T> parts = graph.workspace<T>(
        rows.size(), terms * k, {0, k}, Distribution{.cols = k, .first_owner = first / graph.plan().slab});
    const auto part = [&](Index term) { return parts.col_block({term * k, (term + 1) * k}); };
    const Region<T> product = from_right_.block(rows, {0, k});

    for (Index j = 0; j < std::ssize(slabs); ++j) {
      graph.submit_critical<codelets::UpdateAndMultiply<T>>(
          Op::none, a_.block(rows, slabs[j]), latest_, from_left_.row_block(slabs[j]),
          h.v.row_block(shifted(slabs[j], -first)), j >= terms, part(j % terms));
    }
    for (Index term = 0; term < terms; ++term)
      graph.submit_critical<codelets::Gemm<T>>(kernels::Entries::any, Op::none, Op::none, Real<T>(1),
                                               part(term), h.t, Real<T>(term == 0 ? 0 : 1), product);
    graph.submit_critical<codelets::Gemm<T>>(kernels::Entries::any, Op::none, Op::adjoint, Real<T>(-1),
                                             product, h.v.row_block({0, k}), Real<T>(1),
                                             a_.block(rows, {first, first + k}));
  }

  Region<T> a_;
  /// The pending update is a -= `latest_` `from_left_`^H, or a -= `from_right_` `latest_`^H.
  TiledMatrix<T> from_left_;
  TiledMatrix<T> from_right_;
  Region<T> latest_;
};

}  // namespace eigentile::algorithms
