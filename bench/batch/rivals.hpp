#pragma once

#include "bench/batch/contender.hpp"

namespace eigentile::bench::batches {

/// The members that a GPU's loop is timed on, and that a rival's errors are taken from.
inline constexpr Index sample_size = 16;

/// Every route that the platform's vendor offers. There may be none.
template <Scalar T>
std::vector<Contender> rivals_of(const Input<T>& input, const Platform& platform);

}  // namespace eigentile::bench::batches
