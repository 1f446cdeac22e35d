// Communication-avoiding QR. With one leaf per panel it is blocked Householder QR, and with one panel TSQR.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "algorithms/graph/source.hpp"

namespace eigentile::algorithms {

/// How a tall panel is factored. Only `flat`, with one leaf, gives LAPACK's one reflector per column.
enum class PanelTree { tiled, flat };

/// One panel's QR: each leaf of rows is factored by itself, and then the stack of their triangles, as a
/// panel again.
template <class T>
class PanelQr {
 public:
  /// Leaves are cut where the matrix's tiles meet, so the panel's `first_row` in it matters.
  PanelQr(GraphBuilder& graph, const Region<T>& panel, Index first_row, const Region<T>& r, PanelTree tree);
  /// One leaf, which the caller factors.
  PanelQr(const Region<T>& v, const TiledMatrix<T>& factor)
      : v_(v), leaves_{{0, v.rows()}}, factors_(factor) {}

  void apply(GraphBuilder& graph, Side side, Op op, const Region<T>& c, bool critical) const;
  Index tallest_leaf() const { return std::ranges::max(leaves_, {}, &Range::size).size(); }
  Region<T> leaf_factor(Index leaf) const { return factors_.tile(0, leaf); }

 private:
  void apply_merge(GraphBuilder& graph, Side side, Op op, const Region<T>& c, bool critical) const;

  Region<T> v_;
  std::vector<Range> leaves_;
  /// One T for each leaf, side by side.
  TiledMatrix<T> factors_;
  std::unique_ptr<PanelQr> merge_;
};

template <class T>
class TiledQr {
 public:
  /// Loads the source and factors it. Each slab of R goes to `r`, unless that is empty, as soon as it is
  /// final. Rows beyond R's are zeroed.
  TiledQr(GraphBuilder& graph, const Source<T>& source, const Region<T>& r = {},
          PanelTree tree = PanelTree::tiled);

  /// Submits the tasks that write some columns of the matrix, scaled.
  using Loader = std::function<void(Range cols, const Region<T>& target)>;
  /// For a caller that scales the matrix in its own way. `magnitude` is then empty.
  TiledQr(GraphBuilder& graph, Extents extents, const Loader& load);

  Index rows() const { return a_.rows(); }
  Index reflector_count() const { return diagonal_blocks_.cols(); }
  const Magnitude& magnitude() const { return magnitude_; }
  /// Of the reflectors that one task applies.
  Tiling largest_leaf() const;
  bool pending() const { return is_pending(a_.untyped()); }
  /// Whether all the reflectors were made on this GPU, and on no other device.
  bool is_all_on(Device gpu) const { return only_gpu_ == gpu; }

  /// R of the scaled matrix.
  void copy_r(GraphBuilder& graph, const Region<T>& r) const { copy_r(graph, r, {0, r.cols()}, {}); }
  /// The result of `geqrf`, with a flat tree.
  void copy_raw(GraphBuilder& graph, const Region<T>& h, const Region<T>& tau) const;
  /// c = op(Q) c or c op(Q).
  void apply(GraphBuilder& graph, Side side, Op op, const Region<T>& c) const;
  /// The leading columns of Q.
  void form_q(GraphBuilder& graph, const Region<T>& q) const;

 private:
  TiledQr(GraphBuilder& graph, Extents extents);
  void factor(GraphBuilder& graph, const Loader& load, const Region<T>& r, PanelTree tree);
  void factor_in_one_task(GraphBuilder& graph, const Source<T>& source, const Region<T>& r);
  void copy_r(GraphBuilder& graph, const Region<T>& r, Range columns, const Magnitude& multiply_by) const;
  void update(GraphBuilder& graph, Index panel, Range cols, bool critical) const;
  Region<T> diagonal_block(Range cols) const { return diagonal_blocks_.block({0, cols.size()}, cols); }

  TiledMatrix<T> a_;
  /// R's: in `a_` the reflectors have taken their place.
  TiledMatrix<T> diagonal_blocks_;
  Magnitude magnitude_;
  Index width_;
  std::optional<Device> only_gpu_;
  std::vector<PanelQr<T>> panels_;
};

}  // namespace eigentile::algorithms
