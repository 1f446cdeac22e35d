#include "runtime/cores/ledger/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <fstream>
#include <memory>

#include "runtime/os/address_space.hpp"

namespace eigentile::runtime::ledger {
namespace {

CpuSet from_bitmap(hwloc_const_bitmap_t bitmap) {
  CpuSet cpus;
  for (int cpu = hwloc_bitmap_first(bitmap); cpu >= 0 && cpu < max_cpus; cpu = hwloc_bitmap_next(bitmap, cpu))
    cpus.set(cpu);
  return cpus;
}

void add_subtree(const hwloc_obj& object, Topology& topology) {
  if (object.type == HWLOC_OBJ_PU && object.os_index < max_cpus) {
    topology.order.push_back(static_cast<int>(object.os_index));
  }
  if (object.arity > 1) topology.domains.push_back(from_bitmap(object.cpuset));
  for (unsigned child = 0; child < object.arity; ++child) add_subtree(*object.children[child], topology);
}

Topology ask_hwloc(const char* synthetic) {
  Topology topology;
  hwloc_topology_t machine = nullptr;
  // hwloc does not survive a failed allocation, and its plugins may load large libraries.
  if (!has_address_space(std::size_t{64} << 20) || hwloc_topology_init(&machine) != 0) return topology;
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(machine, hwloc_topology_destroy);
  hwloc_topology_set_flags(machine,
                           HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if (synthetic != nullptr && hwloc_topology_set_synthetic(machine, synthetic) != 0) return topology;
  if (hwloc_topology_load(machine) == 0) add_subtree(*hwloc_get_root_obj(machine), topology);
  return topology;
}

}  // namespace

Topology load_topology(const char* synthetic) {
  Topology topology = ask_hwloc(synthetic);
  // A mask may name CPUs that hwloc does not know.
  for (const int cpu : to_list(~to_set(topology.order))) topology.order.push_back(cpu);
  topology.domains.push_back(~CpuSet());
  std::ranges::stable_sort(topology.domains, {}, size_of);
  return topology;
}

CpuSet cpus_near_device(const std::string& pci_address) {
  std::string list;
  std::ifstream("/sys/bus/pci/devices/" + pci_address + "/local_cpulist") >> list;
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> bitmap(hwloc_bitmap_alloc(),
                                                                         hwloc_bitmap_free);
  if (!bitmap || hwloc_bitmap_list_sscanf(bitmap.get(), list.c_str()) != 0) return {};
  return from_bitmap(bitmap.get());
}

}  // namespace eigentile::runtime::ledger
