// Sets of logical CPUs, and the affinity masks of threads.
#pragma once

#include <sched.h>

#include <bitset>
#include <vector>

namespace eigentile::runtime {

/// The most that Linux can be built for. glibc's cpu_set_t holds only 1024, and a kernel with more CPUs than
/// that refuses it.
inline constexpr int max_cpus = 8192;

/// By the kernel's numbers. It has the layout of the kernel's masks.
using CpuSet = std::bitset<max_cpus>;
static_assert(sizeof(CpuSet) == CPU_ALLOC_SIZE(max_cpus));

inline int size_of(const CpuSet& cpus) { return static_cast<int>(cpus.count()); }

inline CpuSet to_set(const std::vector<int>& cpus) {
  CpuSet set;
  for (const int cpu : cpus) set.set(cpu);
  return set;
}

inline std::vector<int> to_list(const CpuSet& cpus) {
  std::vector<int> list;
  for (int cpu = 0; cpu < max_cpus; ++cpu) {
    if (cpus[cpu]) list.push_back(cpu);
  }
  return list;
}

/// Empty if the mask cannot be read.
inline CpuSet affinity_of(pid_t thread) {
  CpuSet cpus;
  sched_getaffinity(thread, sizeof cpus, reinterpret_cast<cpu_set_t*>(&cpus));
  return cpus;
}

/// If the process may use none of these CPUs, the thread stays where it is.
inline void move_this_thread_to(const CpuSet& cpus) {
  sched_setaffinity(0, sizeof cpus, reinterpret_cast<const cpu_set_t*>(&cpus));
}

}  // namespace eigentile::runtime
