// From the shapes and strides of a broadcast product to as few loops as will do it.
#pragma once

#include <eigentile/batch.hpp>
#include <optional>
#include <span>
#include <vector>

#include "codelets/product/contraction.hpp"

namespace eigentile::algorithms {

using codelets::Contraction;
using codelets::Loop;
using codelets::Stride;

/// The loops over two sets of batch axes, outermost first, by NumPy's rule. Nothing if they do not match.
std::optional<std::vector<Loop>> broadcast(std::span<const Axis> a, std::span<const Axis> b);

/// The same entries in the same order, with loops that continue each other joined. The result changes shape:
/// its rows take as many of the first column loops as they can.
Contraction folded(const Contraction& loops);

/// Whether the first loop of the result that moves at all moves in b alone, and so could give the rows if the
/// factors changed places.
bool starts_in_b(const Contraction& loops);
/// The same entries in the same order, for factors that have changed places.
Contraction with_factors_swapped(const Contraction& loops);

/// Gives a factor the strides of a packed column-major copy, in which no broadcast is expanded. Returns the
/// axes along which to gather that copy.
std::vector<Axis> repack(Contraction& loops, Stride factor);

/// The offsets that the loops reach in a factor.
Range reach(const Contraction& loops, Stride factor);

/// A part of a contraction, which starts at these offsets in the factors.
struct Piece {
  Contraction loops;
  Index a = 0;
  Index b = 0;
  /// Its columns in the result.
  Range columns;
};

/// A block of the result, summed over a range of the inner loop. It takes several pieces if its columns begin
/// or end in the middle of a loop.
std::vector<Piece> pieces_of(const Contraction& whole, Range rows, Range columns, Range inner);

}  // namespace eigentile::algorithms
