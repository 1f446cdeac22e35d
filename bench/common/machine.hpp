// What a reader needs to know to repeat a measurement.
#pragma once

#include <string>
#include <vector>

#include "bench/common/platform.hpp"

namespace eigentile::bench {

/// A few lines that name the platform, the hardware and the versions.
std::vector<std::string> describe_machine(const Platform& platform);

}  // namespace eigentile::bench
