#include "runtime/memory/host_memory.hpp"

#include <algorithm>
#include <eigentile/error.hpp>
#include <fstream>
#include <limits>
#include <string>

#include "runtime/memory/memory_pool.hpp"
#include "runtime/os/cpu_allocation.hpp"

namespace eigentile::runtime {

double host_memory_capacity(const std::filesystem::path& root) {
  double memory = std::numeric_limits<double>::infinity();
  double swap = 0;
  std::ifstream meminfo(root / "proc/meminfo");
  std::string name;
  std::string unit;
  for (std::size_t kibibytes = 0; meminfo >> name >> kibibytes; std::getline(meminfo, unit)) {
    if (name == "MemTotal:") memory = 1024 * static_cast<double>(kibibytes);
    if (name == "SwapTotal:") swap = 1024 * static_cast<double>(kibibytes);
  }
  for (const std::filesystem::path& group : cgroups_of(root, "memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      // "max" does not parse.
      if (std::size_t limit = 0; std::ifstream(group / file) >> limit) {
        memory = std::min(memory, static_cast<double>(limit));
      }
    }
  }
  return memory + swap;
}

void require_host_memory(std::size_t bytes) {
  // Small calls read no files.
  constexpr std::size_t smallest_checked = std::size_t{64} << 20;
  if (bytes < smallest_checked) return;
  static const double capacity = host_memory_capacity("/");
  const std::size_t in_use = host_pool().in_use();
  if (static_cast<double>(bytes + in_use) <= capacity) return;
  throw OutOfMemory("cannot allocate " + std::to_string(bytes) + " bytes of host memory beside the " +
                    std::to_string(in_use) + " in use: this process may have " +
                    std::to_string(static_cast<std::size_t>(capacity)));
}

}  // namespace eigentile::runtime
