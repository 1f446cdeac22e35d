#include "runtime/config/settings.hpp"

#include "runtime/cores/budget.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/process.hpp"

namespace eigentile::test {
namespace {

using namespace runtime;

int budget_on_sixteen(const char* setting, std::optional<double> quota = {},
                      std::optional<int> thread_limit = {}) {
  return resolve_budget(parse_budget(setting), {std::vector<int>(16), "", quota, thread_limit}).cores;
}

TEST(Settings, AFrameworksThreadsCapOnlyTheAutomaticBudget) {
  set_framework_threads(3);
  EXPECT_EQ(budget_on_sixteen("auto"), 3);
  EXPECT_EQ(budget_on_sixteen("auto", {}, 2), 2);
  EXPECT_EQ(budget_on_sixteen("6"), 6);
  EXPECT_EQ(budget_on_sixteen("50%"), 8);
  set_framework_threads(0);
  EXPECT_EQ(budget_on_sixteen("auto"), 16);
}

TEST(Settings, ResolveTheBudget) {
  EXPECT_EQ(budget_on_sixteen("auto"), 16);
  EXPECT_EQ(budget_on_sixteen("auto", 2.5), 2);
  EXPECT_EQ(budget_on_sixteen("auto", 0.2), 1);
  EXPECT_EQ(budget_on_sixteen("auto", 8, 3), 3);
  EXPECT_EQ(budget_on_sixteen("6", 2, 3), 6);
  EXPECT_EQ(budget_on_sixteen("99"), 16);
  EXPECT_EQ(budget_on_sixteen("0"), 0);
  EXPECT_EQ(budget_on_sixteen("25%"), 4);
  EXPECT_EQ(budget_on_sixteen("50%", 4), 2);
  EXPECT_EQ(budget_on_sixteen("1%"), 1);
  EXPECT_EQ(budget_on_sixteen("0%"), 0);
}

TEST(Settings, ReadTheTightestCgroupQuota) {
  const TemporaryDirectory version2;
  version2.write("proc/self/cgroup", "0::/jobs/mine\n");
  version2.write("sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroup_quota(version2.path()), std::nullopt);
  version2.write("sys/fs/cgroup/jobs/cpu.max", "200000 100000\n");
  version2.write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(cgroup_quota(version2.path()), 2);

  const TemporaryDirectory container;
  container.write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n");
  container.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "150000\n");
  container.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cgroup_quota(container.path()), 1.5);
}

TEST(Settings, ParseSizesAndLists) {
  EXPECT_EQ(parse_gpu_memory("1.5GiB"), std::size_t{3} << 29);
  EXPECT_EQ(parse_gpu_memory("2MB"), 2'000'000);
  EXPECT_EQ(parse_gpu_memory("77"), 77);
  EXPECT_EQ(parse_gpus("0,2").ordinals, (std::vector{0, 2}));
}

TEST(Settings, RefuseBadValues) {
  for (const char* text : {"", "-1", "1.5", "101%", "nan%", "%", "4 ", "many", "99999999999"}) {
    EXPECT_TRUE(throws<InvalidArgument>("EIGENTILE_CPU_BUDGET", [&] { set_cpu_budget(text); })) << text;
  }
  for (const char* text : {"", "0,", "-1", "0;1", "cuda:0"}) {
    EXPECT_TRUE(throws<InvalidArgument>("EIGENTILE_GPUS", [&] { set_gpus(text); })) << text;
  }
  for (const char* text : {"GiB", "-1MiB", "4 parsecs", "1e30TB"}) {
    EXPECT_TRUE(throws<InvalidArgument>("EIGENTILE_GPU_MEMORY", [&] { parse_gpu_memory(text); })) << text;
  }
}

TEST(Settings, ABadVariableFailsEveryCallUntilTheApiOverridesIt) {
  in_fresh_process([] {
    const Matrix<double> a{{4}};
    setenv("EIGENTILE_CPU_BUDGET", "lots", 1);
    setenv("EIGENTILE_GPUS", "1000", 1);
    EXPECT_TRUE(throws<InvalidArgument>("EIGENTILE_CPU_BUDGET cannot be \"lots\": it accepts auto",
                                        [&] { eigh(a); }));
    set_cpu_budget(1);
    EXPECT_TRUE(throws<InvalidArgument>("EIGENTILE_GPUS lists GPU 1000", [&] { eigh(a); }));
    set_gpus("none");
    EXPECT_EQ(eigh(a).values[0], 4);
  });
}

TEST(Settings, OmpNumThreadsCapsTheBudget) {
  in_fresh_process([] {
    unsetenv("EIGENTILE_CPU_BUDGET");
    setenv("OMP_NUM_THREADS", "1", 1);
    EXPECT_EQ(cpu_budget(), 1);
  });
}

TEST(Settings, TheOmpNumThreadsThatTorchrunSetsDoesNot) {
  in_fresh_process([] {
    setenv("OMP_NUM_THREADS", "1", 1);
    setenv("TORCHELASTIC_RUN_ID", "none", 1);
    EXPECT_EQ(cpu_allocation().thread_limit, std::nullopt);
  });
}

}  // namespace
}  // namespace eigentile::test
