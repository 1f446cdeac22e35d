#include "tests/support/backend.hpp"

#include <array>
#include <bit>
#include <cstdlib>
#include "runtime/gpu/gpu.hpp"

namespace eigentile::test {
namespace {

/// Tests count threads, so other tests that run beside them must not take a share.
[[maybe_unused]] const int ledger_is_off = setenv("EIGENTILE_LEDGER", "off", 1);

}  // namespace

std::string why_no_gpu() { return runtime::survey_gpus().why_none; }

void SettingsTest::TearDown() {
  policy = {};
  set_cpu_budget("auto");
  set_gpus("auto");
  set_deterministic(false);
  set_gpu_memory_limit(runtime::MemoryPool::unlimited);
  set_gpu_allocator(nullptr);
}

void BackendTest::SetUp() {
  if (GetParam() == Backend::cpu) return set_gpus("none");
  SKIP_WITHOUT_GPU();
  if (std::getenv("EIGENTILE_TEST_ALL_GPUS") != nullptr) {
    set_gpus("all");
    policy.takes_all_named_gpus = true;
  }
  if (GetParam() != Backend::both) return set_cpu_budget(0);
  warm_up();
  // Never three in a row on one side, yet with no period that a loop could fall in with.
  policy.task_takes_gpu = [](std::uint64_t sequence) { return std::popcount(sequence) % 2 == 0; };
}

void BackendTest::expect_placement() {
  const Report report = last_report();
  EXPECT_EQ(report.cpu_tasks > 0, GetParam() == Backend::cpu || GetParam() == Backend::both);
  EXPECT_EQ(report.gpu_tasks > 0, GetParam() != Backend::cpu);
}

std::string backend_name(const testing::TestParamInfo<Backend>& info) {
  return std::array{"cpu", "gpu", "gpu_from_host", "both"}.at(static_cast<std::size_t>(info.param));
}

}  // namespace eigentile::test
