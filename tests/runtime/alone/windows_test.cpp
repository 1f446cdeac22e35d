// Several GPUs, and one that is too small, over the simulated CUDA.
#include <cuda_runtime_api.h>

#include <latch>

#include "tests/runtime/alone/hooked_allocator.hpp"
#include "tests/runtime/alone/steps.hpp"
#include "tests/support/process.hpp"

namespace eigentile::test {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
/// Makes each matrix of `random_steps` 7 MiB.
constexpr Index large = 40;

runtime::Workload divisible(double flops, double bytes_held = 0, double least_bytes = 0) {
  return {.cost = {flops}, .bytes_held = bytes_held, .division = {{.least_bytes = least_bytes}}};
}

std::shared_ptr<runtime::Graph> planned_on(Device data, const runtime::Workload& workload) {
  return planned(workload, {}, data);
}

std::string failure_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

using SeveralGpus = SimulatedGpuTest;

TEST_F(SeveralGpus, TilesStayCoherentAndEachGpuWorksAndReceives) {
  policy.takes_all_named_gpus = true;
  set_cpu_budget(0);
  for (const auto& [gpus, count] : {std::pair("0,3", 2), std::pair("0,1,2", 3), std::pair("all", 4)}) {
    for (const Device device : {Device::host(), Device::gpu(0)}) {
      set_gpus(gpus);
      Operation operation(planned_on(device, divisible(1e12)));
      EXPECT_TRUE(random_steps(operation, 1500, 1, device)) << gpus;
      const Report report = last_report();
      ASSERT_EQ(report.devices.size(), count + 1);
      for (const DeviceReport& gpu : std::span(report.devices).subspan(1)) {
        EXPECT_GT(gpu.tasks, 100);
        EXPECT_GT(gpu.bytes_received, 0);
      }
    }
  }
  EXPECT_GT(simulated::bytes_between_gpus, simulated::bytes_uploaded);
}

TEST_F(SeveralGpus, ShareTilesWithTheCpus) {
  policy.takes_all_named_gpus = true;
  set_gpus("all");
  scatter_tasks();
  Operation operation(planned(divisible(1e12)));
  EXPECT_TRUE(random_steps(operation, 3000));
  EXPECT_GT(last_report().cpu_tasks, 0);
  EXPECT_EQ(last_report().devices.size(), 5);
  EXPECT_TRUE(last_report().reason.starts_with("GPUs 0, 1, 2, 3: ")) << last_report().reason;
}

TEST_F(SeveralGpus, OnlyThoseThatWorkGetAContext) {
  in_fresh_process([] {
    const auto contexts = [] { return std::ranges::count_if(simulated::has_context, std::identity()); };
    simulated::has_peer_access = false;
    set_cpu_budget(0);
    set_gpus("all");
    EXPECT_TRUE(planned(divisible(1e9))->placement().peers.empty());
    EXPECT_TRUE(planned({.cost = {1e15}})->placement().peers.empty());
    set_gpus("auto");
    EXPECT_TRUE(planned(divisible(1e15))->placement().peers.empty());
    EXPECT_EQ(contexts(), 1);

    set_gpus("0,2");
    Operation operation(planned(divisible(1e15)));
    EXPECT_TRUE(random_steps(operation, 200));
    EXPECT_EQ(last_report().reason, "GPUs 0, 2: the CPU budget is 0");
    EXPECT_EQ(contexts(), 2);

    set_gpus("1,7");
    EXPECT_EQ(failure_of([] { planned(divisible(1e15)); }),
              "EIGENTILE_GPUS lists GPU 7, but the GPUs are 0 to 3");
  });
}

TEST_F(SeveralGpus, OneThatIsFullIsLeftOut) {
  policy.takes_all_named_gpus = true;
  set_cpu_budget(0);
  set_gpus("0,1,2");
  release_cached_memory();
  const std::size_t usual = simulated::device_bytes.exchange(64 * mebibyte);
  void* frameworks = nullptr;
  runtime::start_gpu(1).while_current(
      [&] { ASSERT_EQ(cudaMalloc(&frameworks, 64 * mebibyte), cudaSuccess); });
  Operation operation(planned(divisible(1e12, mebibyte, mebibyte)));
  EXPECT_TRUE(random_steps(operation, 100));
  EXPECT_EQ(last_report().reason, "GPUs 0, 2: the CPU budget is 0");
  cudaFree(frameworks);
  simulated::device_bytes = usual;
}

TEST_F(SeveralGpus, ASlowLinkMakesFewerWorthWhile) {
  set_cpu_budget(0);
  set_gpus("all");
  runtime::Workload work = divisible(1e13);
  work.division->bytes_shared = 4e9;
  EXPECT_EQ(planned(work)->placement().gpu_count(), 4);
  simulated::has_peer_access = false;
  EXPECT_EQ(runtime::plan_gpus(runtime::start_gpu(0), {}, work, runtime::current_settings()).peers.size(), 1);
  simulated::has_peer_access = true;
}

TEST_F(SeveralGpus, SuccessiveCallsMayBringDataOnAnyOfThem) {
  for (const int ordinal : {2, 0, 3}) {
    Operation operation("steps", Device::gpu(ordinal));
    EXPECT_TRUE(random_steps(operation, 50, 1, Device::gpu(ordinal)));
    EXPECT_EQ(last_report().devices.at(1).device, Device::gpu(ordinal));
  }
}

TEST_F(SeveralGpus, PeersFollowTheCallersStream) {
  policy.takes_all_named_gpus = true;
  set_gpus("0,1");
  const Matrix<double> input = filled(4, 4, -1).get().to(Device::gpu(0));
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  simulated::launch(stream, [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    std::fill_n(input.data(), 16, 5);
  });
  const TiledMatrix<double> result = filled(4, 4, 0);
  result.untyped().storage->distribute({.first_owner = 1});
  Operation(planned(divisible(1e12), {.stream = stream}, Device::gpu(0)))
      .submit<Step>(TiledMatrix(input), result, nullptr);
  EXPECT_EQ(std::ranges::count(result.get(), 6), 16);
}

TEST_F(SeveralGpus, AResultIsNotHandedOutWhileAReaderCopiesItHome) {
  policy.takes_all_named_gpus = true;
  set_gpus("0,1");
  const auto written_by = [](Index gpu) {
    const TiledMatrix<double> matrix(filled(4, 4, 1).get().to(Device::gpu(0)));
    matrix.untyped().storage->distribute({.first_owner = gpu});
    return matrix;
  };
  const TiledMatrix<double> result = written_by(1);
  Operation first(planned_on(Device::gpu(0), divisible(1e12)));
  first.submit<Step>(written_by(0), result, nullptr);
  first.wait();

  // The copy of `result` is queued behind that of `late`.
  const std::function<void()> dawdle = [] { std::this_thread::sleep_for(std::chrono::milliseconds(200)); };
  const TiledMatrix<double> late = written_by(1);
  const TiledMatrix<double> sum = written_by(0);
  Operation second(planned_on(Device::gpu(0), divisible(1e12)));
  second.submit<Step>(sum, late, &dawdle);
  second.submit<Step>(late, sum, nullptr);
  second.submit<Step>(result, sum, nullptr);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_EQ(std::ranges::count(result.get(), 4), 16);
  second.wait();
}

TEST_F(SeveralGpus, OneThatOnlyHelpsTheCpusMustHoldEverything) {
  policy.takes_all_named_gpus = true;
  set_gpus("all");
  set_gpu_memory_limit(32 * mebibyte);
  runtime::Workload work = divisible(1e10, 64 * mebibyte);
  work.cost.gpu_steps = 1e9;
  EXPECT_EQ(planned(work)->placement().gpu, nullptr);
  set_gpu_memory_limit(128 * mebibyte);
  EXPECT_NE(planned(work)->placement().gpu, nullptr);
}

TEST_F(SeveralGpus, AFailureOfAnyCallIsTypedAndLeaksNothing) {
  policy.takes_all_named_gpus = true;
  set_cpu_budget(0);
  set_gpus("0,1");
  warm_up();
  int failures = 0;
  for (int nth = 1; simulated::calls_until_failure == 0; ++nth) {
    release_cached_memory();
    simulated::calls_until_failure = nth;
    try {
      Operation operation(planned(divisible(1e12)));
      EXPECT_TRUE(random_steps(operation, 12)) << nth;
    } catch (const ResourceError&) {
      ++failures;
    }
    for (const int gpu : {0, 1}) EXPECT_EQ(memory_usage(Device::gpu(gpu)).in_use, 0) << nth;
  }
  simulated::calls_until_failure = 0;
  EXPECT_GT(failures, 40);
  shutdown();
  EXPECT_EQ(simulated::live_allocations(), 0);
}

using SmallGpu = SimulatedGpuTest;

TEST_F(SmallGpu, HostDataStreamsWithinTheCap) {
  set_cpu_budget(0);
  policy.takes_all_named_gpus = true;
  set_gpu_memory_limit(8 * mebibyte);
  for (const char* gpus : {"0", "0,1"}) {
    set_gpus(gpus);
    reset_peak_memory();
    Operation operation(planned(divisible(1e12, 64 * mebibyte)));
    EXPECT_TRUE(random_steps(operation, 150, large));
    EXPECT_LE(memory_usage(Device::gpu()).peak, 8 * mebibyte);
    EXPECT_NE(last_report().reason.find("streaming through"), std::string::npos);
  }
}

TEST_F(SmallGpu, ThreadsStreamAtOnceAndOneIsCancelled) {
  set_cpu_budget(0);
  policy.takes_all_named_gpus = true;
  set_gpu_memory_limit(8 * mebibyte);
  set_gpus("0,1,2");
  const runtime::Workload work = divisible(1e12, 64 * mebibyte, mebibyte);
  {
    const auto stream = [&] {
      Operation operation(planned(work));
      EXPECT_TRUE(random_steps(operation, 80, large));
    };
    const std::jthread first(stream);
    const std::jthread second(stream);

    std::stop_source source;
    const std::function<void()> stop = [&] { source.request_stop(); };
    const TiledMatrix<double> from = filled(500, 500, 1);
    const TiledMatrix<double> to = filled(500, 500, 1);
    Operation operation(planned(work, {.stop = source.get_token()}));
    while (!source.stop_requested()) operation.submit<Step>(from, to, &stop);
    operation.submit<Step>(from, to, nullptr);
    EXPECT_THROW(operation.wait(), Cancelled);
  }
  for (const int gpu : {0, 1, 2}) EXPECT_EQ(memory_usage(Device::gpu(gpu)).in_use, 0);
}

TEST_F(SmallGpu, AWindowThatIsBeingAllocatedCountsAsRoomForOthers) {
  set_cpu_budget(0);
  set_gpu_memory_limit(8 * mebibyte);
  const runtime::Workload work = divisible(1e12, 64 * mebibyte, mebibyte);
  const auto allocator = std::make_shared<HookedAllocator>();
  int allocations = 0;
  allocator->before_allocating = [&] {
    std::thread([&] { EXPECT_NO_THROW(planned(work)); }).join();
    ++allocations;
  };
  set_gpu_allocator(allocator);
  Operation operation(planned(work));
  operation.submit<Step>(filled(500, 500, 1), filled(500, 500, 1), nullptr);
  operation.wait();
  set_gpu_allocator(nullptr);
  EXPECT_GE(allocations, 2);
}

/// A matrix of 3 MiB whose only current copy is a window on the GPU.
TiledMatrix<double> left_on_gpu() {
  const TiledMatrix<double> matrix = filled(384, 1024, 1);
  Operation operation(planned(divisible(1e12, 64 * mebibyte)));
  operation.submit<Step>(filled(384, 1024, 2), matrix, nullptr);
  operation.wait();
  return matrix;
}

TEST_F(SmallGpu, WindowsMakeRoomForAMatrixThatIsToLiveThere) {
  set_cpu_budget(0);
  set_gpu_memory_limit(8 * mebibyte);
  const TiledMatrix<double> earlier = left_on_gpu();
  const Matrix<double> reserved(896, 1024, Device::gpu(0));
  EXPECT_EQ(memory_usage(Device::gpu(0)).in_use, 7 * mebibyte);
  EXPECT_EQ(std::ranges::count(earlier.get(), 5), 384 * 1024);
  EXPECT_THROW(Matrix<double>(896, 1024, Device::gpu(0)), OutOfMemory);
}

TEST_F(SmallGpu, ATaskWaitsForTheWindowsOfAMatrixThatIsBeingDestroyed) {
  std::atomic<bool> is_slow = false;
  std::latch is_freeing(1);
  const auto allocator = std::make_shared<HookedAllocator>();
  allocator->before_freeing = [&] {
    if (!is_slow.exchange(false)) return;
    is_freeing.count_down();
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  };
  set_cpu_budget(0);
  set_gpu_memory_limit(8 * mebibyte);
  set_gpu_allocator(allocator);
  TiledMatrix<double> dying = left_on_gpu();
  is_slow = true;
  const std::jthread destroyer([&] { dying = {}; });
  is_freeing.wait();
  EXPECT_NO_THROW(EXPECT_EQ(std::ranges::count(left_on_gpu().get(), 5), 384 * 1024));
  set_gpu_allocator(nullptr);
}

TEST_F(SmallGpu, TakesOnlyWhatIsFreeAndCountsWhatItEvicts) {
  set_cpu_budget(0);
  release_cached_memory();
  void* frameworks = nullptr;
  const std::size_t usual = simulated::device_bytes.exchange(48 * mebibyte);
  ASSERT_EQ(cudaMalloc(&frameworks, 32 * mebibyte), cudaSuccess);
  reset_peak_memory();
  Operation operation(planned(divisible(1e12, 64 * mebibyte)));
  EXPECT_TRUE(random_steps(operation, 150, large));
  // Half of what was free, as CUDA itself needs some.
  EXPECT_LE(memory_usage(Device::gpu()).peak, 8 * mebibyte);
  EXPECT_EQ(last_report().devices[0].bytes_received, simulated::bytes_downloaded);
  cudaFree(frameworks);
  simulated::device_bytes = usual;
}

TEST_F(SmallGpu, WithNoRoomForOneTaskTheCpusWorkOrTheCallFails) {
  set_gpu_memory_limit(8 * mebibyte);
  const runtime::Workload work = divisible(1e13, 64 * mebibyte, 16 * mebibyte);
  EXPECT_EQ(planned(work)->placement().gpu, nullptr);
  set_cpu_budget(0);
  EXPECT_EQ(
      failure_of([&] { planned(work); }),
      "the smallest tasks need 23330816 bytes on GPU 0, but 8388608 are free within EIGENTILE_GPU_MEMORY, "
      "and the CPU budget is 0");
}

}  // namespace
}  // namespace eigentile::test
