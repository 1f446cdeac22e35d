// What the contests on one matrix and on many have in common.
#pragma once

#include <eigentile/memory.hpp>

#include "bench/solvers/result.hpp"

namespace eigentile::bench {

/// Summed over the memories that hold the platform's matrices.
double bytes_held(const Platform& platform, std::size_t MemoryUsage::* figure);

/// With CPUs and GPU both allowed, it makes only one call, to be checked: `time_each_alone` has the time.
Timing time_ours(const TimedCall& ours, const Platform& platform, const Repeats& repeats);

/// Makes the rival our own call on the CPUs alone or on the GPU alone, whichever is faster.
void time_each_alone(const TimedCall& ours, const Platform& platform, const Repeats& repeats, Result& result);

}  // namespace eigentile::bench
