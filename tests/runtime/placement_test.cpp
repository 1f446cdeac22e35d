#include "runtime/place/placement.hpp"

#include <fstream>

#include "runtime/executors/task_placement.hpp"
#include "runtime/place/cost_model.hpp"
#include "tests/runtime/codelets.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/process.hpp"
#include "tests/support/ratios.hpp"

namespace eigentile::test {
namespace {

using runtime::Corrections;
using runtime::gpu_finishes_first;

TEST(FinishTime, CountsQueuesAndTransfers) {
  EXPECT_TRUE(gpu_finishes_first({.run = 10}, {.transfer_in = 2, .run = 1, .transfer_back = 2}, false));
  EXPECT_FALSE(gpu_finishes_first({.run = 4}, {.transfer_in = 2, .run = 1, .transfer_back = 2}, false));
  EXPECT_TRUE(
      gpu_finishes_first({.queue = 2, .run = 4}, {.transfer_in = 2, .run = 1, .transfer_back = 2}, false));
  EXPECT_FALSE(gpu_finishes_first({.run = 10}, {.queue = 10, .run = 1}, false));
}

TEST(FinishTime, ACpuNeverHoldsUpAGpuThatHasItsInput) {
  EXPECT_TRUE(
      gpu_finishes_first({.transfer_in = 1, .run = 2, .transfer_back = 1}, {.queue = 100, .run = 3}, true));
  EXPECT_FALSE(gpu_finishes_first({.run = 2, .transfer_back = 1}, {.queue = 100, .run = 3}, true));
}

TEST(ChooseExecutor, FollowsTheWorkTheMachineAndThePolicy) {
  using enum runtime::ExecutorKind;
  using runtime::choose_executor;
  runtime::Placement host{.data = Device::host(), .seconds = 0.5e-3};
  EXPECT_EQ(choose_executor(host, {}), calling_thread);
  EXPECT_EQ(choose_executor(host, {.input_is_pending = true}), starpu);
  host.policy.inline_seconds = 0.1e-3;
  EXPECT_EQ(choose_executor(host, {}), starpu);
  EXPECT_EQ(choose_executor(host, {.has_workers = false}), calling_thread);

  runtime::Placement gpu{.data = Device::gpu(), .gpu_only = true, .seconds = 2e-3};
  EXPECT_EQ(choose_executor(gpu, {}), calling_thread);
  EXPECT_EQ(choose_executor(gpu, {.stream_is_busy = true}), starpu);
  gpu.completion = runtime::Completion::on_return;
  gpu.seconds = 10;
  EXPECT_EQ(choose_executor(gpu, {}), stream);
  EXPECT_EQ(choose_executor(gpu, {.has_workers = false}), stream);
  gpu.peers.resize(1);
  EXPECT_EQ(choose_executor(gpu, {}), starpu);
}

TEST(Corrections, FollowMeasurementsButNotAnOutlier) {
  Corrections corrections;
  const Corrections::Key key{"device", "codelet", -5};
  EXPECT_EQ(corrections.factor(key), 1);
  for (int k = 0; k < 40; ++k) corrections.record(key, 5);
  EXPECT_NEAR(corrections.factor(key), 5, 0.01);
  corrections.record(key, 1e6);
  EXPECT_LT(corrections.factor(key), 6);
  EXPECT_EQ(corrections.factor({"other device", "codelet", -5}), 1);
}

TEST(Corrections, FollowTwoReliableMeasurements) {
  Corrections corrections;
  const Corrections::Key key{"device", "codelet", -2};
  for (int k = 0; k < 2; ++k) corrections.record(key, 2, true);
  EXPECT_NEAR(corrections.factor(key), 2, 0.1);
}

TEST(Corrections, ReadVersionOneAndSkipWhatIsDamaged) {
  const TemporaryDirectory directory;
  directory.write(
      "old", "My CPU\tgemm\t-7\t2.5\nMy CPU\tbad\t-7\tnan\nMy CPU\tzero\t-7\t0\n\xff\xfe\t\t\nMy CPU\tcut");
  Corrections first;
  first.load(directory.path() / "old");
  first.save(directory.path() / "new" / "file");
  Corrections second;
  second.load(directory.path() / "new" / "file");
  EXPECT_EQ(second.factor({"My CPU", "gemm", -7}), 2.5);
  EXPECT_EQ(second.factor({"My CPU", "bad", -7}), 1);
  EXPECT_EQ(second.factor({"My CPU", "zero", -7}), 1);
}

TEST(Bus, FollowsLargeCopiesOfOneKind) {
  using runtime::Route;
  runtime::Bus bus;
  const double pageable = bus.seconds(Route::from_pageable, 1e9);
  EXPECT_LT(bus.seconds(Route::from_pinned, 1e9), pageable / 2);
  for (int k = 0; k < 40; ++k) {
    bus.record_upload({.bytes = 100'000'000, .seconds = 0.002, .pinned_bytes = 100'000'000});
    bus.record_upload({.bytes = 100'000'000, .seconds = 1, .pinned_bytes = 50'000'000});
    bus.record_upload({.bytes = 1000, .seconds = 1});
  }
  EXPECT_NEAR(bus.seconds(Route::from_pinned, 1e9), 0.02, 0.001);
  EXPECT_EQ(bus.seconds(Route::from_pageable, 1e9), pageable);
  EXPECT_EQ(bus.seconds(Route::to_host, 0), 0);
}

using HostData = SettingsTest;

runtime::Placement placed(const Execution& execution) {
  return runtime::place_operation({Device::host(), execution, runtime::Completion::future}, {});
}

TEST_F(HostData, StaysOnTheHostWhenSmallAndGoesToAWarmGpuWhenLarge) {
  SKIP_WITHOUT_GPU();
  warm_up();
  eigh(narrow<double>(identity(8, 8)));
  EXPECT_EQ(last_report().gpu_tasks, 0);
  const Matrix<double> large = narrow<double>(hermitian_part(random<double>(1000, 1000)));
  EXPECT_TRUE(valid(widen(large), eigh(large)));
  EXPECT_GT(last_report().gpu_tasks, last_report().cpu_tasks);
}

TEST_F(HostData, ShortWorkIsLeftToOneSide) {
  SKIP_WITHOUT_GPU();
  warm_up();
  for (const Index n : {8, 32, 64, 96, 128, 256}) {
    svd(narrow<double>(random<double>(n, n)));
    EXPECT_TRUE(last_report().cpu_tasks == 0 || last_report().gpu_tasks == 0) << "order " << n;
  }
  EXPECT_EQ(last_report().cpu_tasks, 0);
}

TEST_F(HostData, StaysOnTheHostAtTheCallersWishUnlessGpusAreNamed) {
  const auto cause = [] { return placed({.stay_on_host = true}).verdict.cause; };
  set_gpus("auto");
  EXPECT_EQ(cause(), runtime::Verdict::Cause::kept_on_host);
  set_gpus("all");
  EXPECT_NE(cause(), runtime::Verdict::Cause::kept_on_host);
}

TEST_F(HostData, OneOperationCanBeDeterministic) {
  set_cpu_budget(1);
  const int asked_by_the_call = placed({.deterministic = true}).cores;
  EXPECT_EQ(placed({}).cores, 1);
  set_deterministic(true);
  EXPECT_EQ(placed({}).cores, asked_by_the_call);
}

TEST_F(HostData, ATiledMatrixIsSentOnce) {
  SKIP_WITHOUT_GPU();
  set_cpu_budget(0);
  const TiledMatrix<double> a(narrow<double>(random<double>(500, 500)));
  eigvalsh(a);
  EXPECT_GT(last_report().devices.at(1).bytes_received, 0);
  svdvals(a);
  matmul(a, a);
  EXPECT_EQ(last_report().devices.at(1).bytes_received, 0);
  EXPECT_EQ(last_report().devices.at(0).bytes_received, sizeof(double) * 500 * 500);
}

TEST_F(HostData, OneGraphIsSharedBetweenCpusAndGpuByFinishTime) {
  SKIP_WITHOUT_GPU();
  warm_up();
  Operation operation("products");
  std::vector<std::pair<TiledMatrix<double>, Dense>> results;
  for (const Index n : {4, 1000, 4, 1000}) {
    const Dense a = random<double>(n, n);
    const TiledMatrix<double> factor(narrow<double>(a));
    results.emplace_back(TiledMatrix(narrow<double>(0 * a)), a * a);
    operation.submit<MultiplyAdd>(factor, factor, results.back().first);
  }
  const Report report = operation.wait();
  EXPECT_GT(report.cpu_tasks, 0);
  EXPECT_GT(report.gpu_tasks, 0);
  for (const auto& [result, expected] : results) EXPECT_TRUE(close(widen(result), expected, 1e-14));
}

}  // namespace
}  // namespace eigentile::test
