// The shape of divide and conquer, and what its steps hand to each other.
//
// A tridiagonal matrix of order n is torn into n leaves of one entry. A bidiagonal one gets a zero column
// and is torn into n + 1 columns: a node of k columns has k - 1 rows, its last position holds its null
// vector, and a merge adds the row between its halves. So both have the same tree.
//
// All arithmetic is in the vectors' real type R, as most GPUs have slow fp64.
#pragma once

#include <algorithm>
#include <eigentile/tile.hpp>

#include "kernels/spectrum/problem.hpp"

namespace eigentile::kernels {

/// Merges the solved halves [begin, middle) and [middle, end). The second is empty at a ragged end.
struct Node {
  Index begin = 0;
  Index middle = 0;
  Index end = 0;

  constexpr Index size() const { return end - begin; }
  constexpr bool merges() const { return middle < end; }
};

/// The nodes of one level that lie in a window of `size` positions, which begins at position `first`.
/// Nodes are `width` wide, and begin anew every `period` positions.
struct Level {
  Problem problem = Problem::tridiagonal;
  Index first = 0;
  Index size = 0;
  Index width = 0;
  Index period = 0;

  constexpr Index nodes_per_period() const { return ceil_div(period, width); }
  constexpr Node node_at(Index position) const {
    // A GPU divides 64-bit integers slowly.
    const auto remainder = [](Index a, Index b) {
      return static_cast<unsigned>(a) % static_cast<unsigned>(b);
    };
    const Index base = position - remainder(position, period);
    const Index begin = position - remainder(position - base, width);
    // A reference to a member would move a kernel's whole parameter to local memory.
    const Index end = std::min(std::min(begin + width, base + period), Index{size});
    return {begin, std::min(begin + width / 2, end), end};
  }
};

/// What deflation records at each position of a node. Positions inside it count from the node's first.
template <class R>
struct Deflation {
  /// The halves' vector that belongs to this position's pole.
  int source;
  /// A rotation, if the position is under `rotations`: it moved all of one vector's weight into another.
  int from;
  int into;
  /// At the node's first position: how many poles take part in the secular equation. They come first.
  int live;
  int rotations;
  /// The live poles are stored divided by 2 to this power, which brings their equation near one.
  int exponent;
  R cosine;
  R sine;
};

/// A root as its distance from the nearer pole, from which its distance to every pole follows accurately.
template <class R>
struct Root {
  R offset;
  int origin;
};

/// A level's secular equations, 1 + sum weight^2 / (pole - root) = 0. For singular values, poles and roots
/// are squared in it.
template <class R>
struct Equations {
  /// Two columns: the poles, and their weights.
  Tile<const R> poles;
  Tile<const Deflation<R>> deflation;
};

}  // namespace eigentile::kernels
