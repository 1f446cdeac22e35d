#pragma once

#include <string>

#include "runtime/place/placement.hpp"

namespace eigentile::runtime {

/// Where an operation ran and why, for its report.
std::string reason_for(const Placement& placement);

}  // namespace eigentile::runtime
