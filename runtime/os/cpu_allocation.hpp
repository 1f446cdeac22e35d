// What the operating system and the launcher give this process.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace eigentile::runtime {

struct CpuAllocation {
  /// Logical CPUs, ascending.
  std::vector<int> cpus;
  std::string reason;
  /// The cgroup's CPU time, in cores.
  std::optional<double> quota;
  /// OMP_NUM_THREADS, if a person set it.
  std::optional<int> thread_limit;
  /// The same in all processes that draw on one quota, in any container: the inode of its cgroup.
  std::uint64_t quota_group = 0;
};

/// As it was last read. The reference stays valid, and its address changes when the allocation does.
const CpuAllocation& cpu_allocation();
/// Follows a change of the main thread's affinity mask. It costs two system calls if there has been none.
void refresh_cpu_allocation();

/// The folders of this process's cgroup (version 1 or 2) and of its ancestors. `root` stands for "/".
std::vector<std::filesystem::path> cgroups_of(const std::filesystem::path& root, std::string_view controller);

/// The tightest quota among them.
std::optional<double> cgroup_quota(const std::filesystem::path& root);

}  // namespace eigentile::runtime
