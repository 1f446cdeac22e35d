// Plays scripts on simulated machines, in SimGrid.
#pragma once

#include <span>
#include <vector>

#include "bench/simulate/script.hpp"

namespace eigentile::simulate {

/// The seconds that each takes. SimGrid can do this once in a process.
std::vector<double> replay(std::span<const Script> scripts);

}  // namespace eigentile::simulate
