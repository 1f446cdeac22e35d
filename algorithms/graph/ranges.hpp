#pragma once

#include <algorithm>
#include <eigentile/scalar.hpp>
#include <vector>

namespace eigentile::algorithms {

/// A step that never cuts.
inline constexpr Index whole = Index{1} << 40;

/// Cuts `range` at the multiples of `step`, where tiles of that size meet.
inline std::vector<Range> split(Range range, Index step) {
  std::vector<Range> pieces;
  for (Index begin = range.begin; begin < range.end; begin = pieces.back().end) {
    pieces.push_back({begin, std::min((begin / step + 1) * step, range.end)});
  }
  return pieces;
}

inline std::vector<Range> split(Index size, Index step) { return split({0, size}, step); }

inline std::vector<Range> reversed(std::vector<Range> pieces, bool reverse = true) {
  if (reverse) std::ranges::reverse(pieces);
  return pieces;
}

constexpr Range shifted(Range range, Index offset) { return {range.begin + offset, range.end + offset}; }

}  // namespace eigentile::algorithms
