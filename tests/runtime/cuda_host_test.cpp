// The library beside a host program that uses CUDA itself.
#include <cuda_runtime_api.h>

#include <atomic>
#include <fstream>
#include <numeric>
#include <thread>

#include "tests/support/backend.hpp"
#include "tests/support/process.hpp"
#include "tests/support/ratios.hpp"

namespace eigentile::test {
namespace {

namespace fs = std::filesystem;

/// Asking CUDA would spoil what these tests look at.
#define SKIP_WITHOUT_GPU_DRIVER() \
  if (!fs::exists("/dev/nvidiactl")) GTEST_SKIP() << "no GPU was found"

using CudaHost = SettingsTest;

/// Too long for the inline executor, on any GPU.
constexpr Index scheduled_order = 1600;

TEST_F(CudaHost, AnEarlierAllocationSurvivesTheFirstCall) {
  SKIP_WITHOUT_GPU_DRIVER();
  in_fresh_process([] {
    const TemporaryDirectory empty_cache;
    set_cache_directory(empty_cache.path().string());
    const Matrix<float> a = narrow<float>(hermitian_part(random<float>(scheduled_order, scheduled_order)));
    const std::size_t bytes = a.size() * sizeof(float);
    void* memory = nullptr;
    ASSERT_EQ(cudaMalloc(&memory, bytes), cudaSuccess);
    ASSERT_EQ(cudaMemcpy(memory, a.data(), bytes, cudaMemcpyHostToDevice), cudaSuccess);

    EXPECT_TRUE(
        valid(widen(a), eigh(column_major(static_cast<float*>(memory), a.rows(), a.cols(), Device::gpu()))));
    std::vector<float> after(a.size());
    ASSERT_EQ(cudaMemcpy(after.data(), memory, bytes, cudaMemcpyDeviceToHost), cudaSuccess);
    EXPECT_TRUE(after == to_vector(a));
    set_cache_directory("");
  });
}

TEST_F(CudaHost, CpuWorkMakesNoCudaCallAndGpuDataMayFollow) {
  SKIP_WITHOUT_GPU_DRIVER();
  in_fresh_process([] {
    const Matrix<double> a = narrow<double>(hermitian_part(random<double>(400, 400)));
    EXPECT_TRUE(valid(widen(a), eigh(a)));
    EXPECT_TRUE(last_report().scheduled);
    EXPECT_FALSE(cuda_has_been_called());

    EXPECT_TRUE(valid(widen(a), eigh(a.to(Device::gpu()))));
    EXPECT_EQ(last_report().cpu_tasks, 0);
    EXPECT_TRUE(cuda_has_been_called());
  });
}

std::size_t hash_of_results() {
  std::string bytes;
  const auto add = [&]<class T>(const Matrix<T>& result) {
    const std::vector<T> entries = to_vector(result);
    bytes.append(reinterpret_cast<const char*>(entries.data()), entries.size() * sizeof(T));
  };
  for (const Index n : {100, 1024, 3000}) {
    const Matrix<float> a = narrow<float>(gaussian(n, n, false), Device::gpu());
    const auto eigen = async::eigh(a);
    const auto singular = async::svd(a);
    const auto factors = async::qr(a);
    for (const auto& result :
         {eigen.values, eigen.vectors, singular.u, singular.s, singular.vh, factors.q, factors.r}) {
      add(result.get());
    }
  }
  return std::hash<std::string>()(bytes);
}

TEST_F(CudaHost, TwoProcessesGetTheSameBits) {
  SKIP_WITHOUT_GPU_DRIVER();
  // The other process runs this test from its start too, and finds the answer in its environment.
  if (std::getenv("EIGENTILE_TEST_HASH") == nullptr)
    setenv("EIGENTILE_TEST_HASH", std::to_string(hash_of_results()).c_str(), 1);
  in_fresh_process([] {
    set_cpu_budget(0);
    set_cache_directory("");
    EXPECT_EQ(std::to_string(hash_of_results()), std::getenv("EIGENTILE_TEST_HASH"));
  });
  unsetenv("EIGENTILE_TEST_HASH");
}

/// Makes the input late on a stream with these flags, which the call either names or leaves at the default.
void expect_to_wait(Index n, unsigned flags, bool named) {
  std::vector<double> expected(n);
  std::iota(expected.begin(), expected.end(), 1);
  const Matrix<double> values = narrow<double>(diagonal(expected, n, n), Device::gpu());
  const Matrix<double> buffer(n, n, Device::gpu());
  const std::size_t bytes = n * n * sizeof(double);
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, flags), cudaSuccess);
  for (int repeat = 0; repeat < 100; ++repeat) {
    cudaMemsetAsync(buffer.data(), 0xff, bytes, stream);
    cudaLaunchHostFunc(
        stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(3)); }, nullptr);
    cudaMemcpyAsync(buffer.data(), values.data(), bytes, cudaMemcpyDeviceToDevice, stream);
    const Execution execution{.stream = named ? stream : nullptr};
    // Each of the two has an executor of its own.
    ASSERT_EQ(to_vector(repeat % 2 == 0 ? eigh(buffer, {}, execution).values
                                        : async::eigh(buffer, {}, execution).values.get()),
              expected);
    ASSERT_EQ(cudaPeekAtLastError(), cudaSuccess);
  }
  cudaStreamDestroy(stream);
}

TEST_F(CudaHost, WaitsForTheCallersStream) {
  SKIP_WITHOUT_GPU();
  for (const Index n : {Index{512}, scheduled_order}) expect_to_wait(n, cudaStreamNonBlocking, true);
}

TEST_F(CudaHost, WaitsForWhatTheDefaultStreamWaitsFor) {
  SKIP_WITHOUT_GPU();
  for (const Index n : {Index{512}, scheduled_order}) expect_to_wait(n, cudaStreamDefault, false);
}

class CountingAllocator final : public GpuAllocator {
 public:
  void* allocate(int /*gpu*/, std::size_t bytes) override {
    void* memory = nullptr;
    if (refuses || cudaMalloc(&memory, bytes) != cudaSuccess) return nullptr;
    held += bytes;
    total += bytes;
    return memory;
  }
  void deallocate(int /*gpu*/, void* memory, std::size_t bytes) noexcept override {
    cudaFree(memory);
    held -= bytes;
  }

  std::atomic<bool> refuses = false;
  std::atomic<std::size_t> held = 0;
  std::atomic<std::size_t> total = 0;
};

TEST_F(CudaHost, ResultsAndWorkspaceComeFromTheHostsAllocator) {
  SKIP_WITHOUT_GPU();
  const Matrix<double> a = narrow<double>(hermitian_part(random<double>(400, 400)), Device::gpu());
  release_cached_memory();
  const auto allocator = std::make_shared<CountingAllocator>();
  set_gpu_allocator(allocator);
  {
    const Eigh<double> result = eigh(a);
    EXPECT_TRUE(valid(widen(a), result));
    EXPECT_EQ(allocator->held, (400 * 400 + 400) * sizeof(double));
  }
  EXPECT_EQ(allocator->held, 0);
  EXPECT_GT(allocator->total, sizeof(double) * 3 * 400 * 400);
  EXPECT_EQ(memory_usage(Device::gpu()).cached, 0);

  allocator->refuses = true;
  EXPECT_THROW(eigh(a), OutOfMemory);
  allocator->refuses = false;
  EXPECT_TRUE(valid(widen(a), eigh(a)));
}

}  // namespace
}  // namespace eigentile::test
