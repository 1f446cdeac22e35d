// When each panel of a QR factorisation updates the columns to its right.
//
// If every panel updated them all at once, several GPUs would first hold up the chain of panels, and later
// wait for it. So far columns fall behind while there is much to do, and catch up when there is little.
#pragma once

#include "algorithms/graph/ranges.hpp"

namespace eigentile::algorithms {

class TrailingUpdates {
 public:
  struct Update {
    Index panel = 0;
    Range cols;
  };

  /// The columns fall behind in stripes, and have met the panels before `first_panel`. A single stripe never
  /// does.
  TrailingUpdates(Range cols, Index stripe_width, Index first_panel) {
    for (const Range stripe : split(cols, stripe_width)) stripes_.push_back({first_panel, stripe});
  }

  /// What follows the factorisation of `panel`, nearest columns first. The columns before `urgent` are no
  /// longer its concern, and those in it come out up to date.
  std::vector<Update> after(Index panel, Range urgent) {
    std::vector<Update> updates;
    // On average a panel has half of the stripes to its right.
    const std::size_t even_pace = stripes_.size() / 2 + 1;
    for (Update& stripe : stripes_) {
      const Range cols{std::max(stripe.cols.begin, urgent.begin), stripe.cols.end};
      if (cols.size() <= 0) continue;
      while (stripe.panel <= panel && (cols.begin < urgent.end || updates.size() < even_pace))
        updates.push_back({stripe.panel++, cols});
    }
    return updates;
  }

 private:
  /// The next update of each.
  std::vector<Update> stripes_;
};

}  // namespace eigentile::algorithms
