#include "algorithms/stages/divide_and_conquer.hpp"

#include "codelets/elementwise/gather_columns.hpp"
#include "codelets/product/gemm.hpp"
#include "codelets/spectrum/deflate.hpp"
#include "codelets/spectrum/find_values.hpp"
#include "codelets/spectrum/form_coefficients.hpp"
#include "codelets/spectrum/merge_vectors.hpp"
#include "codelets/spectrum/refit_weights.hpp"
#include "codelets/spectrum/solve_leaves.hpp"
#include "codelets/spectrum/solve_secular.hpp"
#include "codelets/spectrum/sort_values.hpp"

namespace eigentile::algorithms {
namespace {

using kernels::Level;
using kernels::Problem;

/// The largest size within the limit that halving gives, so that the tree is balanced.
Index leaf_size(Index size, Index limit) {
  while (size > limit) size = (size + 1) / 2;
  return size;
}

/// A level reads its halves' vectors from one matrix, and writes its own to the other.
template <class R>
struct Vectors {
  Region<R> current;
  Region<R> spare;

  static Region<R> diagonal_block(const Region<R>& matrix, Range window) {
    return matrix.empty() ? matrix : matrix.block(window, window);
  }
};

template <class R>
class Tree {
 public:
  Tree(GraphBuilder& graph, Problem problem, const Region<double>& diagonals, const Region<R>& lent)
      : graph_(graph),
        problem_(problem),
        diagonals_(diagonals),
        size_(diagonals.rows() + (problem == Problem::bidiagonal ? 1 : 0)),
        leaf_(leaf_size(size_, graph.plan().leaf)),
        tile_(graph.plan().whole_levels ? whole : leaf_),
        slab_(tile_ * std::max<Index>(graph.plan().slab / tile_, 1)),
        values_(per_position<R>()),
        poles_(per_position<R>(2)),
        deflation_(per_position<kernels::Deflation<R>>()),
        roots_(per_position<kernels::Root<R>>()),
        weights_(per_position<R>()),
        sorted_(graph.workspace<double>(diagonals.rows(), 1)),
        order_(graph.workspace<Index>(diagonals.rows(), 1)) {
    right_.current = square(size_);
    right_.spare = lent.empty() ? square(size_) : lent;
    // So that the last level writes to the matrix that is ours.
    for (Index width = 2 * leaf_; width < 2 * size_; width *= 2) std::swap(right_.current, right_.spare);
    if (problem == Problem::bidiagonal) {
      left_.current = square(size_);
      left_.spare = square(size_);
    }
  }

  Spectrum<R> solve() {
    for (const Range window : split(size_, tile_)) solve_leaves(window);
    for (Index width = 2 * leaf_; width < 2 * size_; width *= 2) {
      for (const Range window : split(size_, std::max(tile_, width))) merge(window, width);
      std::swap(right_.current, right_.spare);
      std::swap(left_.current, left_.spare);
    }
    const bool is_sorted = size_ > leaf_ && sorts_vectors(size_);
    if (!is_sorted) sort_values();
    const Range kept{0, diagonals_.rows()};
    return {sorted_, is_sorted ? Region<Index>{} : order_, Vectors<R>::diagonal_block(right_.current, kept),
            Vectors<R>::diagonal_block(left_.current, kept)};
  }

 private:
  template <class T>
  Region<T> per_position(Index cols = 1) const {
    return graph_.workspace<T>(size_, cols, {tile_, 0}, Distribution{.rows = slab_});
  }
  Region<R> square(Index size) const {
    return graph_.workspace<R>(size, size, {0, tile_}, Distribution{.cols = slab_});
  }
  Level level_of(Range window, Index width, Index period) const {
    return {problem_, window.begin, window.size(), width, period};
  }

  /// Whether the level of this width forms its vectors in the order of the values. To sort them later, every
  /// owner would need all the columns.
  bool sorts_vectors(Index width) const { return graph_.plan().by_columns && width >= size_; }

  void sort_values() {
    graph_.submit_critical<codelets::SortValues<R>>(problem_, values_.row_block({0, sorted_.rows()}), sorted_,
                                                    order_);
  }

  void solve_leaves(Range window) {
    const auto block = [&](const Region<R>& matrix) { return Vectors<R>::diagonal_block(matrix, window); };
    graph_.submit_critical<codelets::SolveLeaves<R>>(
        level_of(window, 1, leaf_), diagonals_, values_.row_block(window), block(right_.current),
        block(right_.spare), block(left_.current), block(left_.spare));
  }

  void merge(Range window, Index width) {
    const Level level = level_of(window, width, window.size());
    const Region<R> poles = poles_.row_block(window);
    const Region<kernels::Deflation<R>> deflation = deflation_.row_block(window);
    const Region<kernels::Root<R>> roots = roots_.row_block(window);
    const Region<R> weights = weights_.row_block(window);
    const Region<R> values = values_.row_block(window);
    const std::vector<Range> slabs = split(window.size(), slab_);
    const Index middle = window.begin + level.node_at(0).middle;
    const Range meeting_rows =
        width >= window.size() ? Range{middle - 1, std::min(middle + 1, window.end)} : window;

    graph_.submit_critical<codelets::Deflate<R>>(
        level, diagonals_, right_.current.block(meeting_rows, window), values, poles, deflation);
    for (const Range slab : slabs) {
      graph_.submit_critical<codelets::SolveSecular<R>>(level, slab, poles, deflation, roots.row_block(slab),
                                                        values.row_block(slab));
    }
    for (const Range slab : slabs) {
      graph_.submit_critical<codelets::RefitWeights<R>>(level, slab, poles, deflation, roots,
                                                        weights.row_block(slab));
    }
    if (sorts_vectors(width)) sort_values();
    for (const auto& [side, vectors] : {std::pair(Side::right, &right_), std::pair(Side::left, &left_)}) {
      if (vectors->current.empty()) continue;
      if (graph_.plan().by_columns) {
        const Index together =
            slab_ * std::max<Index>(kernels::ceil_div(graph_.plan().columns_together, slab_), 1);
        for (const Range group : split(sorts_vectors(width) ? order_.rows() : window.size(), together))
          merge_by_columns(level, group, side, *vectors);
        continue;
      }
      // The next level's weights come from the right vectors alone.
      for (const Range slab : slabs) {
        graph_.submit_as<codelets::MergeVectors<R>>(
            side == Side::right, level, slab, side, poles, deflation, roots, weights,
            vectors->current.block(window, window),
            vectors->spare.block(window, shifted(slab, window.begin)));
      }
    }
  }

  /// What MergeVectors does for a level of one node, in tasks that each read one slab of its halves.
  void merge_by_columns(const Level& level, Range group, Side side, const Vectors<R>& vectors) {
    const Range window{level.first, level.first + level.size};
    std::vector<std::pair<Range, Region<R>>> slabs;
    for (const Range positions : split(group, slab_)) {
      const Range cols = shifted(positions, level.first);
      slabs.emplace_back(cols, graph_.workspace<R>(level.width, cols.size(), {},
                                                   Distribution{.first_owner = cols.begin / slab_}));
      const Region<Index> order = sorts_vectors(level.width) ? order_.row_block(positions) : Region<Index>{};
      graph_.submit<codelets::FormCoefficients<R>>(level, positions, order, side, poles_.row_block(window),
                                                   deflation_.row_block(window), roots_.row_block(window),
                                                   weights_.row_block(window), slabs.back().second);
    }
    const Index middle = level.first + level.node_at(0).middle;
    for (const Range half : {Range{window.begin, middle}, Range{middle, window.end}}) {
      for (const Range inner : split(half, slab_)) {
        for (const auto& [cols, coefficients] : slabs) {
          graph_.submit<codelets::Gemm<R>>(
              kernels::Entries::near_unit, Op::none, Op::none, R(1), vectors.current.block(half, inner),
              coefficients.row_block(shifted(inner, -level.first)), R(inner.begin == half.begin ? 0 : 1),
              vectors.spare.block(half, cols));
        }
      }
    }
  }

  GraphBuilder& graph_;
  const Problem problem_;
  const Region<double> diagonals_;
  const Index size_;
  const Index leaf_;
  const Index tile_;
  const Index slab_;
  const Region<R> values_;
  const Region<R> poles_;
  const Region<kernels::Deflation<R>> deflation_;
  const Region<kernels::Root<R>> roots_;
  const Region<R> weights_;
  const Region<double> sorted_;
  const Region<Index> order_;
  Vectors<R> right_;
  Vectors<R> left_;
};

}  // namespace

template <class R>
Spectrum<R> divide_and_conquer(GraphBuilder& graph, Problem problem, const Region<double>& diagonals,
                               const Region<R>& lent) {
  graph.stage("divide and conquer");
  Spectrum<R> spectrum = Tree<R>(graph, problem, diagonals, lent).solve();
  // A merge blurs the small values of a graded block. LAPACK keeps them up to this order, where it iterates.
  constexpr Index largest_order_lapack_iterates = 25;
  if (diagonals.rows() <= largest_order_lapack_iterates)
    spectrum.values = find_values<R>(graph, problem, diagonals, {0, diagonals.rows()});
  return spectrum;
}

template <class R>
Region<double> find_values(GraphBuilder& graph, Problem problem, const Region<double>& diagonals,
                           Range positions) {
  graph.stage("find values");
  const Region<double> values = graph.workspace<double>(positions.size(), 1);
  graph.submit<codelets::FindValues<R>>(problem, diagonals, positions.begin, values);
  return values;
}

template <class T>
void gather_vectors(GraphBuilder& graph, const Region<Real<T>>& vectors, const Region<Index>& order,
                    Index first, const Region<T>& z) {
  redistribute(z.untyped(), graph.plan().vector_distribution);
  for (const Range slab : split(z.cols(), graph.plan().slab)) {
    const Range positions = shifted(slab, first);
    graph.submit_critical<codelets::GatherColumns<T>>(order.empty() ? vectors.col_block(positions) : vectors,
                                                      order.empty() ? order : order.row_block(positions),
                                                      z.col_block(slab));
  }
}

#define INSTANTIATE_REAL(R)                                                                 \
  template Spectrum<R> divide_and_conquer<R>(GraphBuilder&, Problem, const Region<double>&, \
                                             const Region<R>&);                             \
  template Region<double> find_values<R>(GraphBuilder&, Problem, const Region<double>&, Range);
EIGENTILE_FOR_EACH_REAL(INSTANTIATE_REAL)

#define INSTANTIATE(T)                                                                                \
  template void gather_vectors<T>(GraphBuilder&, const Region<Real<T>>&, const Region<Index>&, Index, \
                                  const Region<T>&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::algorithms
