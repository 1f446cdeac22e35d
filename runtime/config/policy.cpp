#include "runtime/config/policy.hpp"

namespace eigentile::runtime {

const Policy& default_policy() {
  static constexpr Policy policy;
  return policy;
}

}  // namespace eigentile::runtime
