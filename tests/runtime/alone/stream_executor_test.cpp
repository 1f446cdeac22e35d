// The stream executor's order and memory, over the simulated CUDA.
#include <cuda_runtime_api.h>

#include "tests/runtime/alone/steps.hpp"

namespace eigentile::test {
namespace {

using runtime::Call;
using runtime::Completion;
using StreamExecutor = SimulatedGpuTest;

/// Long enough for two streams.
const runtime::Workload long_work{.cost = {1e12}};

TEST_F(StreamExecutor, KeepsEveryEdgeBetweenItsStreams) {
  const Execution execution;
  const Call call(Device::gpu(), execution, Completion::on_return);
  const auto graph = runtime::start_operation("steps", call, long_work);
  ASSERT_EQ(graph->placement().executor, runtime::ExecutorKind::stream);
  Operation operation(graph);
  EXPECT_TRUE(random_steps(operation, 3000, 1, Device::gpu()));
  EXPECT_EQ(last_report().gpu_tasks, 3000);
  EXPECT_FALSE(last_report().scheduled);
}

struct Set {
  static Cost cost(Out<double>, double) { return {}; }
  static void run(const CpuContext&, Out<double> a, double value) { a(0, 0) = value; }
  static void run(const CudaContext& gpu, Out<double> a, double value) {
    simulated::launch(gpu.stream(), [=] { a(0, 0) = value; });
  }
};

TEST_F(StreamExecutor, AMatrixTakesOverABlockOnlyAfterItsLastReader) {
  const std::function<void()> dawdle = [] { std::this_thread::sleep_for(std::chrono::milliseconds(50)); };
  const Execution execution{.wait = false};
  const Call call(Device::gpu(), execution, Completion::in_stream_order);
  const Matrix<double> result = filled(1, 1, 0).get().to(Device::gpu());
  {
    const auto graph = runtime::start_operation("reuse", call, long_work);
    Operation operation(graph);
    const auto workspace = [&] {
      return TiledMatrix<double>(graph->executor().make_workspace({1, 1, sizeof(double), {}, {}}));
    };
    const auto address_of = [](const TiledMatrix<double>& a) {
      return a.untyped().storage->address_on_device(0, 0).data;
    };
    std::optional first = workspace();
    const void* const block = address_of(*first);
    operation.submit_critical<Set>(*first, 5.0);
    operation.submit<Step>(*first, TiledMatrix(result), &dawdle);
    first.reset();
    const TiledMatrix<double> second = workspace();
    EXPECT_EQ(address_of(second), block);
    operation.submit_critical<Set>(second, 100.0);
  }
  // The copy is ordered after the caller's stream alone.
  EXPECT_EQ(result.to({})[0], 6);
}

TEST_F(StreamExecutor, AFailureOfAnyCallIsTypedAndLeaksNothing) {
  int failures = 0;
  for (int nth = 1; simulated::calls_until_failure == 0; ++nth) {
    release_cached_memory();
    simulated::calls_until_failure = nth;
    try {
      const Execution execution;
      const Call call(Device::gpu(), execution, Completion::on_return);
      Operation operation(runtime::start_operation("steps", call, long_work));
      EXPECT_TRUE(random_steps(operation, 12, 1, Device::gpu())) << nth;
    } catch (const ResourceError&) {
      ++failures;
    }
    EXPECT_EQ(pinned_memory_usage().in_use, 0) << nth;
    EXPECT_EQ(memory_usage(Device::gpu()).in_use, 0) << nth;
  }
  simulated::calls_until_failure = 0;
  EXPECT_GT(failures, 40);
}

}  // namespace
}  // namespace eigentile::test
