#include "algorithms/stages/tiled_qr.hpp"

#include "algorithms/stages/trailing_updates.hpp"
#include "codelets/householder/apply_reflectors.hpp"
#include "codelets/householder/factor_panel.hpp"
#include "codelets/householder/factor_small.hpp"
#include "codelets/householder/finish_raw_panel.hpp"

namespace eigentile::algorithms {
namespace {

/// Every leaf is at least as tall as the panel is wide, and most are twice that, so the stack shrinks.
std::vector<Range> leaves_of(Index first_row, Index rows, Index width, Index domain) {
  std::vector<Range> leaves;
  for (const Range piece :
       split({first_row, first_row + rows}, domain * kernels::ceil_div(2 * width, domain))) {
    if (leaves.empty() || (leaves.back().size() >= width && piece.size() >= width)) {
      leaves.push_back(shifted(piece, -first_row));
    } else {
      leaves.back().end += piece.size();
    }
  }
  return leaves;
}

/// The rows of c that reflectors from the left act on, or the columns for those from the right.
template <class T>
Region<T> acted_on(Side side, const Region<T>& c, Range range) {
  return side == Side::left ? c.row_block(range) : c.col_block(range);
}

/// Q is the product of its factors in order, so whether the first of them is the first to meet c.
bool first_factor_first(Side side, Op op) { return (side == Side::left) == (op == Op::adjoint); }

bool is_small_leaf_on_cpu(const GraphBuilder& graph, Index rows, Index cols) {
  return graph.plan().one_task && graph.placement().gpu == nullptr &&
         cols <= std::min(rows, graph.plan().panel) && rows <= graph.plan().domain;
}

}  // namespace

template <class T>
PanelQr<T>::PanelQr(GraphBuilder& graph, const Region<T>& panel, Index first_row, const Region<T>& r,
                    PanelTree tree)
    : v_(panel),
      leaves_(leaves_of(first_row, panel.rows(), panel.cols(),
                        tree == PanelTree::tiled ? graph.plan().domain : whole)),
      factors_(graph.workspace<T>(panel.cols(), panel.cols() * std::ssize(leaves_), {0, panel.cols()})) {
  graph.keep(factors_.untyped());
  const Index width = panel.cols();
  const bool merges = leaves_.size() > 1;
  const Region<T> stack = merges ? graph.workspace<T>(width * std::ssize(leaves_), width, {width, 0}) : r;
  for (Index k = 0; k < std::ssize(leaves_); ++k) {
    graph.submit_critical<codelets::FactorPanel<T>>(
        panel.row_block(leaves_[k]), stack.row_block({k * width, (k + 1) * width}), leaf_factor(k));
  }
  if (merges) merge_ = std::make_unique<PanelQr>(graph, stack, 0, r, tree);
}

template <class T>
void PanelQr<T>::apply(GraphBuilder& graph, Side side, Op op, const Region<T>& c, bool critical) const {
  if (merge_ && !first_factor_first(side, op)) apply_merge(graph, side, op, c, critical);
  for (Index k = 0; k < std::ssize(leaves_); ++k) {
    graph.submit_as<codelets::ApplyReflectors<T>>(critical, kernels::Entries::any, side, op,
                                                  v_.row_block(leaves_[k]), leaf_factor(k),
                                                  acted_on(side, c, leaves_[k]));
  }
  if (merge_ && first_factor_first(side, op)) apply_merge(graph, side, op, c, critical);
}

template <class T>
void PanelQr<T>::apply_merge(GraphBuilder& graph, Side side, Op op, const Region<T>& c, bool critical) const {
  const Index width = v_.cols();
  const Index height = width * std::ssize(leaves_);
  const Region<T> stack = side == Side::left ? graph.workspace<T>(height, c.cols(), {width, 0})
                                             : graph.workspace<T>(c.rows(), height, {0, width});
  const auto top_of_leaf = [&](Index k) {
    return acted_on(side, c, {leaves_[k].begin, leaves_[k].begin + width});
  };
  const auto in_stack = [&](Index k) { return acted_on(side, stack, {k * width, (k + 1) * width}); };
  for (Index k = 0; k < std::ssize(leaves_); ++k)
    copy_block(graph, Source<T>{top_of_leaf(k)}, in_stack(k), {.critical = critical});
  merge_->apply(graph, side, op, stack, critical);
  for (Index k = 0; k < std::ssize(leaves_); ++k)
    copy_block(graph, Source<T>{in_stack(k)}, top_of_leaf(k), {.critical = critical});
}

template <class T>
TiledQr<T>::TiledQr(GraphBuilder& graph, Extents extents) : width_(graph.plan().panel) {
  if (graph.placement().stays_on_one_gpu()) only_gpu_ = graph.data();
  const auto [m, n] = extents;
  const Index k = std::min(m, n);
  a_ = graph.workspace<T>(m, n, {graph.plan().domain, k > width_ ? width_ : graph.plan().slab});
  diagonal_blocks_ = graph.workspace<T>(std::min(width_, k), k, {0, width_});
}

template <class T>
TiledQr<T>::TiledQr(GraphBuilder& graph, const Source<T>& source, const Region<T>& r, PanelTree tree)
    : TiledQr(graph, Extents{source.rows(), source.cols()}) {
  if (is_small_leaf_on_cpu(graph, source.rows(), source.cols())) {
    factor_in_one_task(graph, source, r);
    return;
  }
  magnitude_ = measure(graph, source);
  const auto load = [&](Range cols, const Region<T>& target) {
    copy(graph, source.block({0, source.rows()}, cols), target, {.divide_by = magnitude_});
  };
  factor(graph, load, r, tree);
}

template <class T>
TiledQr<T>::TiledQr(GraphBuilder& graph, Extents extents, const Loader& load) : TiledQr(graph, extents) {
  factor(graph, load, {}, PanelTree::tiled);
}

template <class T>
void TiledQr<T>::factor(GraphBuilder& graph, const Loader& load, const Region<T>& r, PanelTree tree) {
  const Index m = a_.rows();
  const Index n = a_.cols();
  const Index k = reflector_count();
  Index delivered = 0;
  const auto deliver_up_to = [&](Index end) {
    if (r.empty() || end <= delivered) return;
    graph.stage("finish");
    copy_r(graph, r, {std::exchange(delivered, end), end}, magnitude_);
    graph.stage("factor");
  };

  // Left-looking over the groups of columns that the GPUs can hold, and right-looking inside each.
  for (const Range group : split(n, graph.plan().resident)) {
    graph.stage("load");
    load(group, a_.col_block(group));
    graph.stage("factor");
    for (Index earlier = 0; earlier < std::ssize(panels_); ++earlier) update(graph, earlier, group, false);
    TrailingUpdates trailing(group, graph.plan().stripe, std::ssize(panels_));
    for (const Range cols : split({group.begin, std::min(group.end, k)}, width_)) {
      panels_.emplace_back(graph, a_.block({cols.begin, m}, cols), cols.begin, diagonal_block(cols), tree);
      // The next panel first, so that its factorisation overlaps the rest of the update.
      const Range next{cols.end, std::min({cols.end + width_, k, group.end})};
      update(graph, cols.begin / width_, next, true);
      const Range urgent{next.end, cols.end < k ? next.end + width_ : group.end};
      for (const auto& [panel, due] : trailing.after(cols.begin / width_, urgent))
        update(graph, panel, due, false);
      deliver_up_to(cols.end / graph.plan().slab * graph.plan().slab);
    }
    deliver_up_to(group.end);
  }
}

template <class T>
void TiledQr<T>::factor_in_one_task(GraphBuilder& graph, const Source<T>& source, const Region<T>& r) {
  magnitude_ = graph.workspace<double>(1, 1);
  const TiledMatrix<T> factor = graph.workspace<T>(a_.cols(), a_.cols());
  panels_.emplace_back(a_, factor);
  graph.stage("one task");
  graph.submit<codelets::FactorSmall<T>>(source.stored, source.orientation, magnitude_, a_, diagonal_blocks_,
                                         factor, r);
}

template <class T>
Tiling TiledQr<T>::largest_leaf() const {
  Index tallest = 0;
  for (const PanelQr<T>& panel : panels_) tallest = std::max(tallest, panel.tallest_leaf());
  return {tallest, diagonal_blocks_.rows()};
}

template <class T>
void TiledQr<T>::update(GraphBuilder& graph, Index panel, Range cols, bool critical) const {
  for (const Range slab : split(cols, graph.plan().slab)) {
    panels_[panel].apply(graph, Side::left, Op::adjoint, a_.block({panel * width_, rows()}, slab), critical);
  }
}

template <class T>
void TiledQr<T>::copy_r(GraphBuilder& graph, const Region<T>& r, Range columns,
                        const Magnitude& multiply_by) const {
  for (const Range slab : split(columns, graph.plan().slab)) {
    for (const Range rows : split(r.rows(), graph.plan().domain)) {
      const Range upper{rows.begin, std::clamp(slab.end, rows.begin, rows.end)};
      const Range lower{upper.end, rows.end};
      if (lower.size() > 0) graph.submit<codelets::Fill<T>>(r.block(lower, slab), T{}, Index{0});
      copy_block(graph, Source<T>{a_.block(upper, slab)}, r.block(upper, slab),
                 {.part = {Part::Kind::upper, slab.begin - rows.begin}, .multiply_by = multiply_by});
    }
    for (const Range cols : split({slab.begin, std::min(slab.end, reflector_count())}, width_)) {
      const Range rows{cols.begin / width_ * width_, cols.end};
      copy_block(graph, Source<T>{diagonal_blocks_.block({0, rows.size()}, cols)}, r.block(rows, cols),
                 {.multiply_by = multiply_by});
    }
  }
}

template <class T>
void TiledQr<T>::copy_raw(GraphBuilder& graph, const Region<T>& h, const Region<T>& tau) const {
  // R is scaled back; the reflectors do not depend on the scale.
  const auto copy_part = [&](Range rows, Range cols, const Magnitude& multiply_by) {
    copy(graph, Source<T>{a_.block(rows, cols)}, h.block(rows, cols), {.multiply_by = multiply_by});
  };
  for (const Range cols : split(reflector_count(), width_)) {
    copy_part({0, cols.begin}, cols, magnitude_);
    copy_part({cols.begin, rows()}, cols, {});
    graph.submit<codelets::FinishRawPanel<T>>(diagonal_block(cols),
                                              panels_[cols.begin / width_].leaf_factor(0), magnitude_,
                                              h.block(cols, cols), tau.row_block(cols));
  }
  copy_part({0, rows()}, {reflector_count(), h.cols()}, magnitude_);
}

template <class T>
void TiledQr<T>::apply(GraphBuilder& graph, Side side, Op op, const Region<T>& c) const {
  const Side other_side = side == Side::left ? Side::right : Side::left;
  for (const Range group : split(side == Side::left ? c.cols() : c.rows(), graph.plan().resident)) {
    for (const Range cols : reversed(split(reflector_count(), width_), !first_factor_first(side, op))) {
      const Region<T> rest = acted_on(side, c, {cols.begin, rows()});
      for (const Range slab : split(group, graph.plan().slab)) {
        panels_[cols.begin / width_].apply(graph, side, op, acted_on(other_side, rest, slab), false);
      }
    }
  }
}

template <class T>
void TiledQr<T>::form_q(GraphBuilder& graph, const Region<T>& q) const {
  for (const Range group : split(q.cols(), graph.plan().resident)) {
    fill(graph, q.col_block(group), 1, group.begin);
    // A panel leaves the columns of the identity before it alone.
    for (const Range cols : reversed(split(reflector_count(), width_))) {
      for (const Range slab : split({std::max(cols.begin, group.begin), group.end}, graph.plan().slab)) {
        panels_[cols.begin / width_].apply(graph, Side::left, Op::none, q.block({cols.begin, rows()}, slab),
                                           false);
      }
    }
  }
}

#define INSTANTIATE(T)       \
  template class PanelQr<T>; \
  template class TiledQr<T>;
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::algorithms
