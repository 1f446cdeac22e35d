// Deflation of one node, for the host and for a GPU.
//
// A pole drops out of the secular equation if its weight is negligible, or once a rotation has moved its
// weight into a neighbour that is almost equal to it. Both are judged against the poles that have any weight.
// Those all belong to one unreduced block of the matrix, so each block is solved to its own norm.
#pragma once

#include "kernels/arithmetic.hpp"
#include "kernels/spectrum/merge_tree.hpp"

namespace eigentile::kernels {

template <class R>
struct Candidate {
  R pole;
  R weight;
  int source;
};

/// A tridiagonal matrix's entry after row i, or zero where the matrix splits.
template <class R>
EIGENTILE_HOST_DEVICE R link_after(ConstTile<double> diagonals, Index i) {
  const auto entry = [&](Index row, Index col) { return static_cast<R>(diagonals(row, col)); };
  const R link = i < 0 ? 0 : entry(i, 1);
  return link == 0 || splits(entry(i, 0), link, entry(i + 1, 0), std::numeric_limits<R>::epsilon() / 2)
             ? 0
             : link;
}

template <class R>
struct SolveLeaf {
  Level level;
  Tile<const double> diagonals;
  Tile<R> values;
  Tile<R> right;
  Tile<R> left;

  EIGENTILE_HOST_DEVICE void operator()(Index position, Index /*column*/ = 0) const {
    const Index i = level.first + position;
    values[position] = level.problem == Problem::bidiagonal
                           ? 0
                           : static_cast<R>(diagonals(i, 0)) - std::abs(link_after<R>(diagonals, i)) -
                                 std::abs(link_after<R>(diagonals, i - 1));
    right(position, position) = 1;
    if (!left.empty()) left(position, position) = 1;
  }
};

/// The factors of the two halves' boundary rows in the node's weights.
template <class R>
struct Coupling {
  R first_half = 0;
  R second_half = 0;
};

template <class R>
EIGENTILE_HOST_DEVICE Coupling<R> coupling(const Level& level, Node node, ConstTile<double> diagonals) {
  if (!node.merges()) return {};
  const Index row = level.first + node.middle - 1;
  const auto link = static_cast<R>(diagonals(row, 1));
  if (level.problem == Problem::bidiagonal) return {static_cast<R>(diagonals(row, 0)), link};
  const R root = std::sqrt(std::abs(link_after<R>(diagonals, row)));
  return {root, std::copysign(root, link)};
}

/// Candidates are taken in the order of this key. It puts a bidiagonal node's new zero pole first and its
/// null vector last.
template <class R>
constexpr R sort_key(const Level& level, Node node, Tile<const R> values, Index position) {
  if (level.problem == Problem::bidiagonal && position == node.end - 1)
    return std::numeric_limits<R>::infinity();
  if (level.problem == Problem::bidiagonal && position == node.middle - 1) return -1;
  return values[position];
}

template <class R>
constexpr Candidate<R> candidate_at(Node node, Coupling<R> coupling, Tile<const R> vectors,
                                    ConstTile<R> values, Index position) {
  const Index last_row = vectors.rows < vectors.cols ? 0 : node.middle - 1;
  const R weight = position < node.middle ? coupling.first_half * vectors(last_row, position)
                                          : coupling.second_half * vectors(last_row + 1, position);
  return {values[position], weight, static_cast<int>(position - node.begin)};
}

/// Of every `step`th candidate in a range.
template <class R>
EIGENTILE_HOST_DEVICE R largest_weighted_pole(const Candidate<R>* candidates, Range range, int step = 1) {
  R largest = 0;
  for (Index k = range.begin; k < range.end; k += step)
    largest = std::fmax(largest, candidates[k].weight != 0 ? std::abs(candidates[k].pole) : 0);
  return largest;
}

/// Call `add` for the sorted candidates in `to_add()`, in order, and then `finish`.
template <class R>
class Deflator {
 public:
  EIGENTILE_HOST_DEVICE Deflator(const Level& level, Node node, Coupling<R> coupling,
                                 const Candidate<R>* sorted, R largest_pole, Tile<R> poles,
                                 Tile<Deflation<R>> records)
      : poles_(poles.block(node.begin, 0, node.size(), 2)),
        records_(&records[node.begin]),
        first_deflated_(static_cast<int>(node.size())),
        to_add_{0, node.size()} {
    const bool bidiagonal = level.problem == Problem::bidiagonal;
    const R link = std::fmax(std::abs(coupling.first_half), std::abs(coupling.second_half));
    const R largest = std::fmax(largest_pole, bidiagonal ? link : link * link);
    const R norm = std::fmax(largest, std::numeric_limits<R>::min());
    // Even, since a tridiagonal node's weights are square roots.
    exponent_ = std::ilogb(norm) & ~1;
    pole_unit_ = std::ldexp(R(1), -exponent_);
    weight_unit_ = bidiagonal ? pole_unit_ : std::ldexp(R(1), -exponent_ / 2);
    tolerance_ = 2 * std::numeric_limits<R>::epsilon() * (norm * pole_unit_);
    weight_scale_ = bidiagonal ? 1 : link * weight_unit_;
    // A zero node keeps its least weight, but its value is scaled back to exactly zero.
    if (largest == 0) exponent_ *= 2;
    if (bidiagonal) begin_bidiagonal(node, sorted);
  }

  constexpr Range to_add() const { return to_add_; }

  EIGENTILE_HOST_DEVICE void add(Candidate<R> next) {
    next.weight *= weight_unit_;
    if (!has_weight(next)) return retire(next);
    if (has_pending_) {
      if (are_close(pending_, next)) {
        const R gap = next.pole - pending_.pole;
        const R cosine = rotate(pending_, next);
        const R shift = cosine * cosine * gap;
        retire({next.pole - shift, 0, pending_.source});
        next.pole = pending_.pole + shift;
      } else {
        keep(pending_);
      }
    }
    pending_ = next;
    has_pending_ = true;
  }

  /// Adds one candidate for each of the first `count` members of a team, all of which call this, unless one
  /// needs a rotation. That is rare in most matrices, and nothing else depends on the candidate before.
  template <class Team>
  EIGENTILE_HOST_DEVICE bool try_add_together(const Team& team, Candidate<R> own, int count) {
    own.weight *= weight_unit_;
    const bool takes_part = team.rank() < count;
    const bool stays = takes_part && has_weight(own);
    const auto staying = team.those_with(stays);
    const auto leaving = team.those_with(takes_part && !stays);
    const Candidate<R> nearest = team.from(staying.last_before, own);
    const Candidate<R> before = staying.before > 0 ? nearest : pending_;
    const int waiting = has_pending_ ? 1 : 0;
    const bool follows = stays && staying.before + waiting > 0;
    if (team.those_with(follows && are_close(before, own)).count > 0) return false;

    if (follows) store(live_ + staying.before + waiting - 1, as_live(before));
    if (takes_part && !stays) store(first_deflated_ - 1 - leaving.before, own);
    first_deflated_ -= leaving.count;
    if (staying.count == 0) return true;
    live_ += staying.count + waiting - 1;
    pending_ = team.from(staying.last, own);
    has_pending_ = true;
    return true;
  }

  EIGENTILE_HOST_DEVICE void finish() {
    if (has_pending_) keep(pending_);
    records_[0].live = live_;
    records_[0].rotations = rotations_;
    records_[0].exponent = exponent_;
  }

 private:
  EIGENTILE_HOST_DEVICE bool has_weight(const Candidate<R>& candidate) const {
    return std::abs(candidate.weight) * weight_scale_ > tolerance_;
  }
  EIGENTILE_HOST_DEVICE bool are_close(const Candidate<R>& a, const Candidate<R>& b) const {
    return std::abs((b.pole - a.pole) * pole_unit_ * a.weight * b.weight) <=
           tolerance_ * (a.weight * a.weight + b.weight * b.weight);
  }

  /// The halves' null vectors combine into the node's own, and into the vector of a pole at zero.
  EIGENTILE_HOST_DEVICE void begin_bidiagonal(Node node, const Candidate<R>* sorted) {
    Candidate<R> null = sorted[--to_add_.end];
    retire({0, 0, null.source});
    if (!node.merges()) return;
    Candidate<R> zero = sorted[to_add_.begin++];
    null.weight *= weight_unit_;
    zero.weight *= weight_unit_;
    rotate(null, zero);
    // This pole cannot be deflated, so its weight and its distance to the next must not vanish. The least
    // root is then about the fourth power of this.
    const R least = tolerance_ * (std::same_as<R, float> ? 0x1p-6F : 0x1p-20F);
    keep({0, std::abs(zero.weight) > least ? zero.weight : least, zero.source});
    least_pole_ = least;
  }

  /// Returns the cosine.
  EIGENTILE_HOST_DEVICE R rotate(const Candidate<R>& from, Candidate<R>& into) {
    Deflation<R>& record = records_[rotations_++];
    const R norm = std::hypot(from.weight, into.weight);
    const bool needed = from.weight != 0 && norm > std::numeric_limits<R>::min();
    const R cosine = needed ? into.weight / norm : 1;
    record.from = from.source;
    record.into = into.source;
    record.cosine = cosine;
    record.sine = needed ? from.weight / norm : 0;
    if (needed) into.weight = norm;
    return cosine;
  }

  EIGENTILE_HOST_DEVICE Candidate<R> as_live(const Candidate<R>& candidate) const {
    return {std::fmax(candidate.pole * pole_unit_, least_pole_), candidate.weight, candidate.source};
  }
  EIGENTILE_HOST_DEVICE void keep(const Candidate<R>& candidate) { store(live_++, as_live(candidate)); }
  constexpr void retire(const Candidate<R>& candidate) { store(--first_deflated_, candidate); }
  constexpr void store(int position, const Candidate<R>& candidate) {
    poles_(position, 0) = candidate.pole;
    poles_(position, 1) = candidate.weight;
    records_[position].source = candidate.source;
  }

  Tile<R> poles_;
  Deflation<R>* records_;
  int live_ = 0;
  int rotations_ = 0;
  int first_deflated_;
  Range to_add_;
  int exponent_ = 0;
  /// Weights are scaled as they come, and poles once they are known to be live. The rest is in scaled units.
  R weight_unit_ = 0;
  R pole_unit_ = 0;
  R tolerance_ = 0;
  R weight_scale_ = 0;
  R least_pole_ = -std::numeric_limits<R>::infinity();
  Candidate<R> pending_{};
  bool has_pending_ = false;
};

}  // namespace eigentile::kernels
