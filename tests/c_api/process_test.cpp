// Start and stop, the settings and the memory figures.
#include <filesystem>

#include "padded_array.hpp"

namespace eigentile::test {
namespace {

std::ptrdiff_t thread_count() {
  return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
}

eigentile_status factor(Index order) {
  const PaddedArray<double> a({random<double>(order, order)}, Device::host());
  return eigentile_geqrf(1, a, nullptr, nullptr);
}

using CProcess = SettingsTest;

TEST_F(CProcess, StopEndsTheWorkersAndTheNextCallStartsThem) {
  ASSERT_TRUE(succeeds(eigentile_start()));
  const std::ptrdiff_t running = thread_count();
  ASSERT_TRUE(succeeds(eigentile_stop()));
  EXPECT_LT(thread_count(), running);
  EXPECT_TRUE(succeeds(eigentile_stop()));
  // So large that it needs the workers on a GPU too.
  EXPECT_TRUE(succeeds(factor(3000)));
  EXPECT_GE(thread_count(), running);
}

TEST_F(CProcess, SettingsTakeTheVariablesNamesAndValues) {
  std::int32_t threads = 0;
  ASSERT_TRUE(succeeds(eigentile_set("EIGENTILE_CPU_BUDGET", "1")));
  ASSERT_TRUE(succeeds(eigentile_cpu_budget(&threads)));
  EXPECT_EQ(threads, 1);

  ASSERT_TRUE(succeeds(eigentile_set("EIGENTILE_CPU_BUDGET", "0")));
  ASSERT_TRUE(succeeds(eigentile_set("EIGENTILE_GPUS", "none")));
  EXPECT_TRUE(fails(factor(2), EIGENTILE_RESOURCE_ERROR, "needs a GPU"));

  for (const char* variable : {"EIGENTILE_CPU_BUDGET", "EIGENTILE_GPUS", "EIGENTILE_GPU_MEMORY",
                               "EIGENTILE_DETERMINISTIC", "EIGENTILE_LEDGER"}) {
    EXPECT_TRUE(fails(eigentile_set(variable, "many"), EIGENTILE_INVALID_ARGUMENT,
                      variable + std::string(" cannot be")));
  }
  EXPECT_TRUE(
      fails(eigentile_set("CPU_BUDGET", "1"), EIGENTILE_INVALID_ARGUMENT, "none of EIGENTILE_CPU_BUDGET, "));
  EXPECT_TRUE(fails(eigentile_set("EIGENTILE_GPUS", nullptr), EIGENTILE_INVALID_ARGUMENT, "null"));
}

TEST_F(CProcess, ReportsAndReleasesMemory) {
  std::size_t peak = 0;
  std::size_t cached = 0;
  ASSERT_TRUE(succeeds(factor(200)));
  ASSERT_TRUE(succeeds(eigentile_release_cached_memory()));
  ASSERT_TRUE(succeeds(eigentile_memory_usage(EIGENTILE_HOST, nullptr, &peak, &cached)));
  EXPECT_GE(peak, sizeof(double) * 200 * 200);
  EXPECT_EQ(cached, 0U);
  EXPECT_EQ(eigentile_version(), version);
}

}  // namespace
}  // namespace eigentile::test
