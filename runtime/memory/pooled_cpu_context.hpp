// The context of one task on a CPU: its scratch memory comes from the host's pool, and goes back with it.
#pragma once

#include <eigentile/context.hpp>
#include <vector>

#include "runtime/memory/memory_pool.hpp"

namespace eigentile::runtime {

class PooledCpuContext final : public CpuContext {
  void* allocate(std::size_t bytes) const override {
    return scratch_.emplace_back(host_pool().allocate(bytes)).get();
  }

  mutable std::vector<Buffer> scratch_;
};

}  // namespace eigentile::runtime
