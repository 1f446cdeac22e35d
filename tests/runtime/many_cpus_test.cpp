// A machine of 2048 CPUs, which this program stands in for by replacing the two calls for affinity masks.
#include <sched.h>

#include <cerrno>

#include "tests/runtime/codelets.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/process.hpp"

namespace {

constexpr int machine_cpus = 2048;
const std::vector<int> job_cpus{1022, 1023, 1024, 1500, 2047};
/// Empty until the thread has been moved.
thread_local std::vector<int> threads_cpus;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
int sched_getaffinity(pid_t /*thread*/, std::size_t bytes, cpu_set_t* mask) noexcept {
  // As the kernel does. The libraries that ask before main find no CPU, and take that for a failure too.
  if (bytes < CPU_ALLOC_SIZE(machine_cpus) || job_cpus.empty()) {
    errno = EINVAL;
    return -1;
  }
  CPU_ZERO_S(bytes, mask);
  for (const int cpu : job_cpus) CPU_SET_S(cpu, bytes, mask);
  return 0;
}

int sched_setaffinity(pid_t /*thread*/, std::size_t bytes, const cpu_set_t* mask) noexcept {
  threads_cpus.clear();
  for (int cpu = 0; cpu < machine_cpus; ++cpu) {
    if (CPU_ISSET_S(cpu, bytes, mask)) threads_cpus.push_back(cpu);
  }
  return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace eigentile::test {
namespace {

TEST(ManyCpus, TheMaskTheWorkersAndTheLedgerReachBeyond1024) {
  const TemporaryDirectory ledger;
  setenv("HWLOC_SYNTHETIC", "pack:16 core:64 pu:2", 1);
  set_ledger(ledger.path().string());
  set_cache_directory("");
  set_gpus("none");
  set_cpu_budget(64);
  EXPECT_EQ(system_info().cpus, job_cpus);
  EXPECT_EQ(cpu_budget(), std::ssize(job_cpus));

  const std::function<void()> look = [] {
    EXPECT_EQ(threads_cpus, job_cpus);
    EXPECT_TRUE(eventually(std::chrono::seconds(10), [] {
      const LedgerContents contents = read_ledger();
      return contents.processes.size() == 1 && contents.processes[0].cpus == job_cpus;
    }));
  };
  Operation operation("look");
  operation.submit<Call>(TiledMatrix<double>(1, 1), &look);
  EXPECT_EQ(operation.wait().cpu_tasks, 1);
  set_ledger("off");
}

}  // namespace
}  // namespace eigentile::test
