// Measures one row: ours first, then the rival.
#pragma once

#include "bench/common/platform.hpp"
#include "bench/solvers/result.hpp"

namespace eigentile::bench {

/// An exception becomes the row's failure, and what was measured before it is kept.
Result measure(const Row& row, const Platform& platform, const Repeats& repeats);

}  // namespace eigentile::bench
