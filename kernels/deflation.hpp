// Deflation of one node, for the host and for a GPU.
//
// A pole drops out of the secular equation if its weight is negligible, or once a rotation has moved its
// weight into a neighbour that is almost equal to it.
#pragma once

#include "kernels/arithmetic.hpp"
#include "kernels/merge_tree.hpp"

namespace eigentile::kernels {

struct Candidate {
  double pole;
  double weight;
  int source;
};

template <class R>
struct SolveLeaf {
  Level level;
  Tile<const double> diagonals;
  Tile<double> values;
  Tile<R> right;
  Tile<R> left;

  EIGENTILE_HOST_DEVICE void operator()(Index position, Index /*column*/ = 0) const {
    const Index i = level.first + position;
    values[position] = level.problem == Problem::bidiagonal ? 0
                                                            : diagonals(i, 0) - std::abs(diagonals(i, 1)) -
                                                                  (i > 0 ? std::abs(diagonals(i - 1, 1)) : 0);
    right(position, position) = 1;
    if (!left.empty()) left(position, position) = 1;
  }
};

/// The factors of the two halves' boundary rows in the node's weights.
struct Coupling {
  double first_half = 0;
  double second_half = 0;
};

inline EIGENTILE_HOST_DEVICE Coupling coupling(const Level& level, Node node, ConstTile<double> diagonals) {
  if (!node.merges()) return {};
  const Index row = level.first + node.middle - 1;
  if (level.problem == Problem::bidiagonal) return {diagonals(row, 0), diagonals(row, 1)};
  const double root = std::sqrt(std::abs(diagonals(row, 1)));
  return {root, std::copysign(root, diagonals(row, 1))};
}

/// Candidates are taken in the order of this key. It puts a bidiagonal node's new zero pole first and its
/// null vector last.
constexpr double sort_key(const Level& level, Node node, ConstTile<double> values, Index position) {
  if (level.problem == Problem::bidiagonal && position == node.end - 1) return infinity;
  if (level.problem == Problem::bidiagonal && position == node.middle - 1) return -1;
  return values[position];
}

template <class R>
constexpr Candidate candidate_at(Node node, Coupling coupling, Tile<const R> vectors,
                                 ConstTile<double> values, Index position) {
  const Index last_row = vectors.rows < vectors.cols ? 0 : node.middle - 1;
  const double weight = position < node.middle ? coupling.first_half * vectors(last_row, position)
                                               : coupling.second_half * vectors(last_row + 1, position);
  return {values[position], weight, static_cast<int>(position - node.begin)};
}

/// Call `add` for the sorted candidates in `to_add()`, in order, and then `finish`.
class Deflator {
 public:
  EIGENTILE_HOST_DEVICE Deflator(const Level& level, Node node, Coupling coupling, const Candidate* sorted,
                                 Tile<double> poles, Tile<Deflation> records)
      : poles_(poles.block(node.begin, 0, node.size(), 2)),
        records_(&records[node.begin]),
        first_deflated_(static_cast<int>(node.size())),
        to_add_{0, node.size()} {
    // The floor keeps products of tiny differences far from underflow. The whole matrix has norm near one.
    constexpr double smallest_scale = 0x1p-40;
    const bool bidiagonal = level.problem == Problem::bidiagonal;
    const double link = std::fmax(std::abs(coupling.first_half), std::abs(coupling.second_half));
    const Index largest = std::max<Index>(node.size() - (bidiagonal ? 2 : 1), 0);
    const double scale = std::fmax(std::fmax(std::abs(sorted[0].pole), std::abs(sorted[largest].pole)),
                                   std::fmax(bidiagonal ? link : link * link, smallest_scale));
    tolerance_ = 2 * level.epsilon * scale;
    weight_scale_ = bidiagonal ? 1 : link;
    if (bidiagonal) begin_bidiagonal(node, sorted);
  }

  constexpr Range to_add() const { return to_add_; }

  EIGENTILE_HOST_DEVICE void add(Candidate next) {
    if (!has_weight(next)) return retire(next);
    if (has_pending_) {
      if (are_close(pending_, next)) {
        const double gap = next.pole - pending_.pole;
        const double cosine = rotate(pending_, next);
        const double shift = cosine * cosine * gap;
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
  EIGENTILE_HOST_DEVICE bool try_add_together(const Team& team, const Candidate& own, int count) {
    const bool takes_part = team.rank() < count;
    const bool stays = takes_part && has_weight(own);
    const auto staying = team.those_with(stays);
    const auto leaving = team.those_with(takes_part && !stays);
    const Candidate nearest = team.from(staying.last_before, own);
    const Candidate before = staying.before > 0 ? nearest : pending_;
    const int waiting = has_pending_ ? 1 : 0;
    const bool follows = stays && staying.before + waiting > 0;
    if (team.those_with(follows && are_close(before, own)).count > 0) return false;

    if (follows) store(live_ + staying.before + waiting - 1, with_least_pole(before));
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
  }

 private:
  EIGENTILE_HOST_DEVICE bool has_weight(const Candidate& candidate) const {
    return std::abs(candidate.weight) * weight_scale_ > tolerance_;
  }
  EIGENTILE_HOST_DEVICE bool are_close(const Candidate& a, const Candidate& b) const {
    return std::abs((b.pole - a.pole) * a.weight * b.weight) <=
           tolerance_ * (a.weight * a.weight + b.weight * b.weight);
  }

  /// The halves' null vectors combine into the node's own, and into the vector of a pole at zero.
  EIGENTILE_HOST_DEVICE void begin_bidiagonal(Node node, const Candidate* sorted) {
    const Candidate null = sorted[--to_add_.end];
    retire({0, 0, null.source});
    if (!node.merges()) return;
    Candidate zero = sorted[to_add_.begin++];
    rotate(null, zero);
    // This pole cannot be deflated, so its weight and its distance to the next must not vanish.
    const double least = tolerance_ * 0x1p-20;
    keep({0, std::abs(zero.weight) > least ? zero.weight : least, zero.source});
    least_pole_ = least;
  }

  /// Returns the cosine.
  EIGENTILE_HOST_DEVICE double rotate(const Candidate& from, Candidate& into) {
    Deflation& record = records_[rotations_++];
    const double norm = std::hypot(from.weight, into.weight);
    const bool needed = from.weight != 0 && norm > std::numeric_limits<double>::min();
    const double cosine = needed ? into.weight / norm : 1;
    record.from = from.source;
    record.into = into.source;
    record.cosine = cosine;
    record.sine = needed ? from.weight / norm : 0;
    if (needed) into.weight = norm;
    return cosine;
  }

  EIGENTILE_HOST_DEVICE Candidate with_least_pole(const Candidate& candidate) const {
    return {std::fmax(candidate.pole, least_pole_), candidate.weight, candidate.source};
  }
  EIGENTILE_HOST_DEVICE void keep(const Candidate& candidate) { store(live_++, with_least_pole(candidate)); }
  constexpr void retire(const Candidate& candidate) { store(--first_deflated_, candidate); }
  constexpr void store(int position, const Candidate& candidate) {
    poles_(position, 0) = candidate.pole;
    poles_(position, 1) = candidate.weight;
    records_[position].source = candidate.source;
  }

  Tile<double> poles_;
  Deflation* records_;
  int live_ = 0;
  int rotations_ = 0;
  int first_deflated_;
  Range to_add_;
  double tolerance_ = 0;
  double weight_scale_ = 0;
  double least_pole_ = -infinity;
  Candidate pending_{};
  bool has_pending_ = false;
};

}  // namespace eigentile::kernels
