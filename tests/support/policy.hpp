#pragma once

#include "runtime/config/policy.hpp"

namespace eigentile::test {

/// Takes the place of the library's default. Change it only while no operation is in flight.
extern runtime::Policy policy;

}  // namespace eigentile::test
