#pragma once

#include "bench/solvers/result.hpp"

namespace eigentile::bench::batches {

/// Both sides on the batch or list of `result.row`. Writes each figure to the result as soon as it has it.
template <Scalar T>
void measure(const Platform& platform, const Repeats& repeats, Result& result);

}  // namespace eigentile::bench::batches
