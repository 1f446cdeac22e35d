#include "runtime/os/cpu_allocation.hpp"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <list>
#include <mutex>
#include <thread>

#include "runtime/os/cpu_set.hpp"
#include "runtime/os/fork.hpp"
#include "runtime/os/text.hpp"

namespace eigentile::runtime {
namespace {

namespace fs = std::filesystem;

/// A program that pins each of its threads has spread its CPUs over their masks. A mask that includes the
/// main thread's is left out: that thread merely began before the process was narrowed, as NumPy's do.
void add_pinned_threads(CpuSet& cpus) {
  const CpuSet main_mask = cpus;
  std::error_code ignored;
  for (fs::directory_iterator thread("/proc/self/task", ignored), end; thread != end;
       thread.increment(ignored)) {
    const auto id = parse_number<pid_t>(thread->path().filename().string());
    if (const CpuSet mask = id ? affinity_of(*id) : CpuSet(); (main_mask & ~mask).any()) cpus |= mask;
  }
}

/// An OpenMP runtime that binds threads pins the first one as it loads. Its places are then the only
/// record of what the job was given.
void add_openmp_places(CpuSet& cpus) {
  const auto binds = [](const char* name) { return environment_variable(name).has_value(); };
  if (!binds("OMP_PROC_BIND") && !binds("OMP_PLACES") && !binds("GOMP_CPU_AFFINITY") &&
      !binds("KMP_AFFINITY")) {
    return;
  }
  // Python loads extension modules privately, so the global scope may not show their runtime.
  for (const char* name : {"", "libgomp.so.1", "libomp.so", "libomp.so.5", "libiomp5.so"}) {
    void* library = dlopen(*name == '\0' ? nullptr : name, RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    const auto count_places = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
    const auto count_cpus = reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
    const auto list_cpus = reinterpret_cast<void (*)(int, int*)>(dlsym(library, "omp_get_place_proc_ids"));
    const int places = count_places && count_cpus && list_cpus ? count_places() : 0;
    for (int place = 0; place < places; ++place) {
      std::vector<int> members(count_cpus(place));
      list_cpus(place, members.data());
      cpus |= to_set(members);
    }
    dlclose(library);
  }
}

std::optional<int> thread_limit() {
  const auto text = environment_variable("OMP_NUM_THREADS");
  const auto threads = text ? parse_number<int>(split_at(',', *text).front()) : std::nullopt;
  if (!threads || *threads < 1) return std::nullopt;
  // torchrun sets 1 by itself, to avoid the oversubscription that a budget prevents.
  if (*threads == 1 && environment_variable("TORCHELASTIC_RUN_ID")) return std::nullopt;
  return threads;
}

std::optional<double> quota_in(const fs::path& group) {
  double quota = 0;
  double period = 0;
  // "max" does not parse, and version 1 says -1: both mean no limit.
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return quota / period;
}

std::uint64_t inode_of(const fs::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

struct Quota {
  std::optional<double> cores;
  std::uint64_t group = 0;
};

Quota tightest_quota(const fs::path& root) {
  Quota tightest;
  for (const fs::path& group : cgroups_of(root, "cpu")) {
    const auto cores = quota_in(group);
    if (cores && *cores <= tightest.cores.value_or(*cores)) tightest = {cores, inode_of(group)};
  }
  return tightest;
}

CpuAllocation read_allocation(const CpuSet& main_mask, bool with_pinned_threads) {
  CpuSet cpus = main_mask;
  if (with_pinned_threads) add_pinned_threads(cpus);
  add_openmp_places(cpus);
  const char* reason = cpus == main_mask
                           ? "the process's affinity mask"
                           : "the masks of pinned threads and OpenMP's places: the main thread has fewer";
  if (cpus.none()) {
    const int online = std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, max_cpus);
    for (int cpu = 0; cpu < online; ++cpu) cpus.set(cpu);
    reason = "all online CPUs: the affinity mask cannot be read";
  }
  const Quota quota = tightest_quota("/");
  return {to_list(cpus), reason, quota.cores, thread_limit(), quota.group};
}

/// One allocation for each mask that the main thread has had, so that readers need no lock.
class Allocations {
 public:
  const CpuAllocation& current() {
    const Entry* entry = current_;
    return (entry != nullptr ? *entry : refresh()).allocation;
  }

  struct Entry {
    CpuSet main_mask;
    CpuAllocation allocation;
  };

  const Entry& refresh() {
    const std::lock_guard lock(mutex_);
    const CpuSet mask = affinity_of(getpid());
    auto entry = std::ranges::find(entries_, mask, &Entry::main_mask);
    // Only the first time: later, threads also have masks that are out of date, or are our own shares.
    if (entry == entries_.end())
      entry = entries_.insert(entry, {mask, read_allocation(mask, entries_.empty())});
    current_ = &*entry;
    return *entry;
  }

 private:
  std::mutex mutex_;
  std::list<Entry> entries_;
  std::atomic<const Entry*> current_ = nullptr;
};

Allocations& allocations() {
  return per_process<Allocations>([] { return Allocations(); });
}

}  // namespace

std::vector<fs::path> cgroups_of(const fs::path& root, std::string_view controller) {
  std::vector<fs::path> groups;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const auto fields = split_at(':', line);
    if (fields.size() < 3) continue;
    const std::string_view controllers = fields[1];
    if (!controllers.empty() && std::ranges::count(split_at(',', controllers), controller) == 0) continue;
    const fs::path mount = root / "sys/fs/cgroup" / controllers;
    // A container may see its own group at the mount's root, under a path that does not exist for it.
    fs::path group = fs::path(line.substr(fields[0].size() + controllers.size() + 2)).relative_path();
    for (;; group = group.parent_path()) {
      groups.push_back(mount / group);
      if (group.empty()) break;
    }
  }
  return groups;
}

std::optional<double> cgroup_quota(const fs::path& root) { return tightest_quota(root).cores; }

const CpuAllocation& cpu_allocation() { return allocations().current(); }

void refresh_cpu_allocation() { allocations().refresh(); }

}  // namespace eigentile::runtime
