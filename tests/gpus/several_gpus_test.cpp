// One problem on all the GPUs that there are, real or logical.
#include "runtime/gpu/gpu.hpp"
#include "tests/gpus/problems.hpp"
#include "tests/support/process.hpp"

namespace eigentile::test {
namespace {

class SeveralGpus : public SettingsTest {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU();
    if (count() < 2) GTEST_SKIP() << "there is only one GPU";
    set_cpu_budget(0);
    set_gpus("all");
    policy.takes_all_named_gpus = true;
  }

  static int count() { return static_cast<int>(runtime::survey_gpus().gpus.size()); }
  static std::array<Device, 2> devices() { return {Device::host(), Device::gpu(count() - 1)}; }

  /// On the GPUs and pinned, with the caches.
  static std::size_t held() {
    std::size_t bytes = pinned_memory_usage().in_use + pinned_memory_usage().cached;
    for (int gpu = 0; gpu < count(); ++gpu)
      bytes += memory_usage(Device::gpu(gpu)).in_use + memory_usage(Device::gpu(gpu)).cached;
    return bytes;
  }

  static void expect_all_at_work(const std::string& /*name*/) {
    const Report report = last_report();
    EXPECT_EQ(report.cpu_tasks, 0);
    ASSERT_EQ(report.devices.size(), count() + 1);
    for (const DeviceReport& gpu : std::span(report.devices).subspan(1)) EXPECT_GT(gpu.bytes_received, 0);
  }

  static void expect_equal_parts(const std::string& name) {
    expect_all_at_work(name);
    const Report report = last_report();
    double total = 0;
    for (const DeviceReport& device : report.devices) total += device.flops;
    for (const DeviceReport& gpu : std::span(report.devices).subspan(1))
      EXPECT_NEAR(gpu.flops / total * count(), 1, 0.25) << "GPU " << gpu.device.ordinal();
  }
};

TEST_F(SeveralGpus, SolveSquareProblems) {
  for (const Device device : devices()) {
    solve_square_problems<double>(261, device, expect_all_at_work);
    solve_square_problems<std::complex<float>>(101, device, expect_all_at_work, {.tiling = Tiling{37, 11}});
  }
}

TEST_F(SeveralGpus, SolveOtherShapes) {
  for (const Device device : devices()) solve_other_problems<double>(260, device, expect_all_at_work);
}

TEST_F(SeveralGpus, SolveBatchesAndProducts) {
  for (const Device device : devices()) solve_batches_and_products(300, device, expect_all_at_work);
}

TEST_F(SeveralGpus, LeaveASmallProblemToOne) {
  policy.takes_all_named_gpus = false;
  solve_square_problems<double>(100, devices()[1], [](const std::string&) {
    ASSERT_EQ(last_report().devices.size(), 2);
    EXPECT_EQ(last_report().devices[1].device, devices()[1]);
  });
}

TEST_F(SeveralGpus, ReportInputThatIsNotFinite) {
  const Matrix<double> a = narrow<double>(random<double>(200, 200));
  a(199, 190) = NAN;
  EXPECT_THROW(eigh(a), NonFiniteInput);
  solve_square_problems<double>(200, Device::host(), expect_all_at_work);
}

TEST_F(SeveralGpus, LargeProblemsAreSharedEqually) {
  const Matrix<double> a = narrow<double>(random<double>(3500, 3500));
  qr(a, QrMode::r);
  expect_equal_parts("qr");
  eigh(a);
  expect_equal_parts("eigh");
  svd(a);
  expect_equal_parts("svd");
}

TEST_F(SeveralGpus, FirstCallFillsThePools) {
  const Matrix<double> a = narrow<double>(random<double>(1000, 1000));
  for (int round = 0; round < 4; ++round) {
    release_cached_memory();
    qr(a, QrMode::r);
    const std::size_t first = held();
    for (int call = 0; call < 4; ++call) qr(a, QrMode::r);
    EXPECT_LE(held(), first + first / 1000);
  }
}

TEST_F(SeveralGpus, LongLoopLeaksNothing) {
  const Matrix<double> a = narrow<double>(random<double>(3500, 3500));
  // The times are for the reader: no test asserts one.
  const auto two_hundred_calls = [&] {
    const runtime::Clock::time_point start = runtime::Clock::now();
    for (int call = 0; call < 200; ++call) qr(a, QrMode::r);
    std::cout << 5 * runtime::seconds_since(start) << " ms a call; " << held() << " B on GPUs and pinned, "
              << holdings().resident_bytes << " B resident\n";
  };
  two_hundred_calls();
  const auto warm = std::pair(held(), holdings().resident_bytes);
  for (int round = 0; round < 4; ++round) two_hundred_calls();
  EXPECT_LE(held(), warm.first + warm.first / 1000);
  EXPECT_LE(holdings().resident_bytes, warm.second + warm.second / 100);
  shutdown();
  EXPECT_EQ(held(), 0);
  EXPECT_EQ(memory_usage().cached, 0);
}

}  // namespace
}  // namespace eigentile::test
