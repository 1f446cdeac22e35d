#pragma once

#include <eigentile/scalar.hpp>
#include <limits>

namespace eigentile::runtime {

/// Which of an operation's GPUs or ranks owns each part of a matrix: block-cyclic, with the blocks numbered
/// column by column.
struct Distribution {
  Index rows = std::numeric_limits<Index>::max();
  Index cols = std::numeric_limits<Index>::max();
  Index first_owner = 0;
  /// A task that writes another matrix too goes to that one's owner, whichever block is the larger.
  bool follows_tasks = false;
};

}  // namespace eigentile::runtime
