// Which CPUs are close to each other, and to a GPU.
#pragma once

#include <string>
#include <vector>

#include "runtime/os/cpu_set.hpp"

namespace eigentile::runtime::ledger {

struct Topology {
  /// Every CPU number once, with those that share a core, a cache or a node next to each other.
  std::vector<int> order;
  /// The CPUs of each core, cache, node and package, the smallest sets first. The last holds all.
  std::vector<CpuSet> domains;
};

/// The whole machine, even the part that a container hides, so that all processes see the same.
/// `synthetic` describes another machine in hwloc's notation. If hwloc fails, no CPUs are close.
Topology load_topology(const char* synthetic = nullptr);

/// None if the kernel does not say.
CpuSet cpus_near_device(const std::string& pci_address);

}  // namespace eigentile::runtime::ledger
