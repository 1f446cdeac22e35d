// Calls on host data, while the host program and other processes use the GPU too.
#include <cuda_runtime_api.h>

#include <atomic>
#include <thread>

#include "tests/support/backend.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/process.hpp"
#include "tests/support/ratios.hpp"

namespace eigentile::test {
namespace {

using namespace std::chrono_literals;

using SharedGpu = SettingsTest;

/// Captures a graph that sets a word, and calls `meanwhile` in the middle of it.
void expect_capture_to_survive(unsigned stream_flags, const std::function<void()>& meanwhile) {
  cudaStream_t stream = nullptr;
  void* word = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, stream_flags), cudaSuccess);
  ASSERT_EQ(cudaMalloc(&word, sizeof(int)), cudaSuccess);
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_EQ(cudaMemsetAsync(word, 0, sizeof(int), stream), cudaSuccess);
  meanwhile();
  EXPECT_EQ(cudaMemsetAsync(word, 7, 1, stream), cudaSuccess);
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);

  std::size_t nodes = 0;
  EXPECT_EQ(cudaGraphGetNodes(graph, nullptr, &nodes), cudaSuccess);
  EXPECT_EQ(nodes, 2);
  cudaGraphExec_t runnable = nullptr;
  ASSERT_EQ(cudaGraphInstantiate(&runnable, graph, 0), cudaSuccess);
  int value = 0;
  EXPECT_EQ(cudaGraphLaunch(runnable, stream), cudaSuccess);
  EXPECT_EQ(cudaMemcpyAsync(&value, word, sizeof value, cudaMemcpyDeviceToHost, stream), cudaSuccess);
  EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
  EXPECT_EQ(value, 7);
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  cudaThreadExchangeStreamCaptureMode(&mode);
  EXPECT_EQ(mode, cudaStreamCaptureModeGlobal);
}

/// Inline and scheduled, with new allocations for each.
void solve_on_the_gpu() {
  for (const Index n : {8, 300, 1600}) {
    const Matrix<float> a = narrow<float>(gaussian(n, n, false));
    double trace = 0;
    double squares = 0;
    for (Index k = 0; k < n; ++k) trace += a(k, k);
    for (const float entry : a) squares += entry * entry;
    for (const float value : eigh(a).values) trace -= value;
    EXPECT_NEAR(trace, 0, 1e-4 * static_cast<double>(n));
    double singular_squares = 0;
    for (const float value : svd(a).s) singular_squares += value * value;
    EXPECT_NEAR(singular_squares / squares, 1, 1e-4);
    EXPECT_GT(last_report().gpu_tasks, 0);
    release_cached_memory();
  }
}

/// In a process in which the library starts its GPU during the first capture.
void expect_captures_to_survive(const std::function<void()>& meanwhile) {
  for (const unsigned flags : {cudaStreamNonBlocking, cudaStreamDefault}) {
    in_fresh_process([&] {
      set_cpu_budget(0);
      for (int round = 0; round < 2; ++round) expect_capture_to_survive(flags, meanwhile);
    });
  }
}

TEST_F(SharedGpu, TheCallingThreadMayBeCapturingAGraph) {
  SKIP_WITHOUT_GPU();
  expect_captures_to_survive([] { EXPECT_NO_THROW(solve_on_the_gpu()); });
}

TEST_F(SharedGpu, AnotherThreadMayBeCapturingAGraph) {
  SKIP_WITHOUT_GPU();
  expect_captures_to_survive([] { std::thread([] { EXPECT_NO_THROW(solve_on_the_gpu()); }).join(); });
}

TEST_F(SharedGpu, CachedMemoryGoesBackWhenIdleEvenDuringACapture) {
  SKIP_WITHOUT_GPU();
  set_cpu_budget(0);
  const Matrix<double> a = narrow<double>(random<double>(1000, 1000));
  expect_capture_to_survive(cudaStreamNonBlocking, [] {});
  eigh(a);
  EXPECT_GT(memory_usage(Device::gpu()).cached, a.size() * sizeof(double));
  expect_capture_to_survive(cudaStreamNonBlocking, [] {
    EXPECT_TRUE(eventually(10s, [] { return memory_usage(Device::gpu()).cached == 0; }));
  });
  EXPECT_EQ(memory_usage(Device::gpu()).in_use, 0);
}

/// To the placement the GPU looks empty, but its memory is gone after so many allocations.
struct FillingGpu final : GpuAllocator {
  void* allocate(int /*gpu*/, std::size_t bytes) override {
    void* memory = nullptr;
    return --allocations_left >= 0 && cudaMalloc(&memory, bytes) == cudaSuccess ? memory : nullptr;
  }
  void deallocate(int /*gpu*/, void* memory, std::size_t /*bytes*/) noexcept override { cudaFree(memory); }

  std::atomic<int> allocations_left = 0;
};

/// Lets the GPU fill up at each of the call's allocations in turn.
void expect_the_cpus_to_finish(const std::function<Matrix<double>()>& call) {
  set_gpus("none");
  const Dense expected = widen(call());
  set_gpus("auto");
  warm_up();
  const auto gpu = std::make_shared<FillingGpu>();
  set_gpu_allocator(gpu);
  int fallbacks = 0;
  for (int allocations = 0; gpu->allocations_left < 0 || allocations == 0; ++allocations) {
    gpu->allocations_left = allocations;
    // Or a loop of equal calls would try a core.
    std::this_thread::sleep_for(5ms);
    ASSERT_TRUE(close(widen(call()), expected, 1e-8)) << allocations;
    ASSERT_EQ(memory_usage(Device::gpu()).in_use, 0) << allocations;
    fallbacks += gpu->allocations_left < 0 && last_report().cpu_tasks > 0 ? 1 : 0;
  }
  EXPECT_GT(fallbacks, 1);
  EXPECT_GT(last_report().gpu_tasks, 0);
}

TEST_F(SharedGpu, TheCpusFinishWhatAFullGpuCannot) {
  SKIP_WITHOUT_GPU();
  set_cpu_budget(1);
  const Matrix<double> a = narrow<double>(random<double>(400, 400));
  expect_the_cpus_to_finish([&] { return eigh(a).vectors; });
  expect_the_cpus_to_finish([&] { return svd(a).u; });
  expect_the_cpus_to_finish([&] { return async::svdvals(async::qr(a).r).get(); });
  expect_the_cpus_to_finish([&] { return matmul(a, a); });
  expect_the_cpus_to_finish([&] {
    const BatchView<const double> members{column_major<const double>(a.data(), 20, 20), {{400, 400}}};
    return eigvalsh(members).elements();
  });
}

}  // namespace
}  // namespace eigentile::test
