// The runtime's GPU path, over the simulated CUDA.
#include <cuda_runtime_api.h>

#include <fstream>
#include <sstream>

#include "runtime/cores/backlog.hpp"
#include "runtime/data/storage.hpp"
#include "tests/runtime/alone/hooked_allocator.hpp"
#include "tests/runtime/alone/stall_watch.hpp"
#include "tests/runtime/alone/steps.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/process.hpp"

namespace eigentile::test {
namespace {

using namespace std::chrono_literals;

using SimulatedGpu = SimulatedGpuTest;

TEST_F(SimulatedGpu, TilesStayCoherentAndTheReportCountsEveryByte) {
  scatter_tasks();
  EXPECT_TRUE(random_steps(3000));
  const Report report = last_report();
  ASSERT_EQ(report.devices.size(), 2);
  EXPECT_EQ(report.devices[1].device, Device::gpu(0));
  EXPECT_EQ(report.devices[0].tasks + report.devices[1].tasks, 3000);
  EXPECT_EQ(report.devices[0].bytes_received, simulated::bytes_downloaded);
  EXPECT_EQ(report.devices[1].bytes_received, simulated::bytes_uploaded);
  EXPECT_GT(report.devices[1].transfer_seconds, 0);
  EXPECT_GT(report.devices[1].launch_seconds, 0);
  EXPECT_GE(report.devices[1].peak_memory, sizeof(double) * 2 * 24 * 24);
}

TEST_F(SimulatedGpu, MoreTasksThanMayBeInFlight) {
  set_cpu_budget(0);
  EXPECT_TRUE(random_steps(2000));
  EXPECT_EQ(last_report().cpu_tasks, 0);
  EXPECT_EQ(last_report().reason, "GPU 0: the CPU budget is 0");
}

TEST_F(SimulatedGpu, ShortOperationsThatTheCallerQueuesCountAgainstTheBacklog) {
  set_cpu_budget(0);
  const TiledMatrix<double> from = filled(2, 2, 1);
  StallWatch loop(10s);
  std::vector<TiledMatrix<double>> results;
  for (; loop.submitted < 20; ++loop.submitted) {
    const auto graph = planned({.cost = {1e6}, .bytes_held = 1e8}, loop.watched);
    EXPECT_EQ(graph->placement().executor, runtime::ExecutorKind::calling_thread);
    Operation(graph).submit<Step>(from, results.emplace_back(filled(2, 2, 1)), &loop.hold);
  }
  loop.release();
  for (const auto& result : results) result.wait();
  EXPECT_EQ(loop.stalled_at, runtime::Backlog::max_operations);
}

/// Takes scratch memory in several large pieces, and ends once `may_end` is set.
struct TakeScratch {
  static constexpr std::array<Index, 4> pieces{5 << 20, 100, 9 << 20, 7 << 20};

  static Cost cost(InOut<double>, std::atomic<bool>*, std::atomic<int>*) { return {}; }
  static void run(const CpuContext&, InOut<double>, std::atomic<bool>*, std::atomic<int>*) {}
  static void run(const CudaContext& gpu, InOut<double>, std::atomic<bool>* may_end,
                  std::atomic<int>* queued) {
    for (const Index bytes : pieces) gpu.scratch<std::byte>(bytes);
    simulated::launch(gpu.stream(), [=] { EXPECT_TRUE(eventually(10s, [=] { return may_end->load(); })); });
    ++*queued;
  }
};

TEST_F(SimulatedGpu, TasksInFlightOnAStreamShareTheirScratchMemory) {
  constexpr int tasks = 10;
  set_cpu_budget(0);
  const TiledMatrix<double> a = filled(2, 2, 1);
  std::atomic<bool> may_end = false;
  std::atomic<int> queued = 0;
  Operation operation("scratch");
  for (int k = 0; k < tasks; ++k) operation.submit<TakeScratch>(a, &may_end, &queued);
  EXPECT_TRUE(eventually(10s, [&] { return queued == tasks; }));
  EXPECT_LT(memory_usage(Device::gpu()).in_use, 26 << 20);
  may_end = true;
  operation.wait();
}

struct CallOnEitherSide {
  static Cost cost(InOut<double>, void (*)()) { return {}; }
  static void run(const Context&, InOut<double>, void (*call)()) { call(); }
};

TEST_F(SimulatedGpu, ACodeletThatWouldWaitForItsOwnGpuFails) {
  set_cpu_budget(0);
  for (void (*call)() : {+[] { Operation("nested").wait(); }, &shutdown}) {
    Operation operation(planned({.cost = {1e6}}));
    operation.submit<CallOnEitherSide>(filled(2, 2, 1), call);
    EXPECT_THROW(operation.wait(), InvalidArgument);
  }
  EXPECT_TRUE(random_steps(3));
}

TEST_F(SimulatedGpu, AnAllocatorMayExit) {
  for (const auto hook : {&HookedAllocator::before_allocating, &HookedAllocator::before_freeing}) {
    in_fresh_process([=] {
      set_cpu_budget(0);
      const auto allocator = std::make_shared<HookedAllocator>();
      (*allocator).*hook = [] { std::exit(0); };
      set_gpu_allocator(allocator);
      Operation operation(planned({.cost = {1e6}}));
      operation.submit<Step>(filled(2, 2, 1), filled(2, 2, 1), nullptr);
      operation.wait();
      ADD_FAILURE() << "the allocator was not called";
    });
  }
}

TEST_F(SimulatedGpu, CopiesEitherWayOverlapKernels) {
  set_cpu_budget(0);
  constexpr std::size_t column = 100 * sizeof(double);
  const std::function<void()> until_all_has_arrived = [] {
    EXPECT_TRUE(eventually(10s, [] { return simulated::bytes_uploaded == 4 * column; }));
  };
  const std::function<void()> until_the_first_is_back = [] {
    EXPECT_TRUE(eventually(10s, [] { return simulated::bytes_downloaded == column; }));
  };
  const TiledMatrix<double> input = filled(100, 2, 1, {0, 1});
  const TiledMatrix<double> result = filled(100, 2, 2, {0, 1});
  const auto graph = planned({.cost = {1e12}});
  graph->produces(result.untyped());
  Operation operation(graph);
  operation.submit<Step>(input.tile(0, 0), result.tile(0, 0), &until_all_has_arrived);
  operation.submit<Step>(input.tile(0, 1), result.tile(0, 1), &until_the_first_is_back);
  EXPECT_EQ(std::ranges::count(result.get(), 6), 200);
  EXPECT_EQ(last_report().devices[0].bytes_received, 2 * column);
}

TEST_F(SimulatedGpu, PlacementCountsWhereTheInputLies) {
  set_cpu_budget(1);
  constexpr Index rows = 3'000'000;
  constexpr double bytes = rows * sizeof(double);
  // About 2 ms on a core: less than a pageable copy of the input, and more than a pinned one.
  const auto reason_for = [&](const runtime::InputLocation& input) {
    return Operation(planned({.cost = {7e7}, .bytes_moved = bytes, .inputs = {input}})).wait().reason;
  };
  const TiledMatrix<double> tiled = filled(rows, 1, 1);
  EXPECT_EQ(reason_for({tiled.get().data(), nullptr, bytes}),
            "CPU: 2.1 ms; the GPU would need 2.69 ms to receive 24 MB");

  void* pinned = nullptr;
  ASSERT_EQ(cudaMallocHost(&pinned, rows * sizeof(double)), cudaSuccess);
  EXPECT_TRUE(reason_for({pinned, nullptr, bytes}).starts_with("GPU 0: 1.1"));
  cudaFreeHost(pinned);

  const runtime::InputLocation resident{nullptr, tiled.untyped().storage.get(), bytes};
  EXPECT_TRUE(reason_for(resident).starts_with("CPU"));
  for (int k = 0; k < 3; ++k) {
    const ScopedCpuBudget gpu_only(0);
    Operation reader("reader");
    reader.submit<Step>(tiled.row_block({0, 1}), filled(1, 1, 0), nullptr);
    EXPECT_EQ(reader.wait().devices[1].bytes_received, (k == 0 ? bytes : 0) + sizeof(double));
  }
  EXPECT_TRUE(reason_for(resident).starts_with("GPU 0: 1"));
}

TEST_F(SimulatedGpu, ALongUploadIsAReasonToShareOnlyIndependentParts) {
  set_cpu_budget(1);
  constexpr double bytes = 200e6;
  runtime::Workload work{.cost = {1e10}, .bytes_moved = bytes, .inputs = {{{.bytes = bytes}}}};
  const runtime::Placement solver = planned(work)->placement();
  EXPECT_TRUE(solver.gpu_only);
  EXPECT_EQ(solver.executor, runtime::ExecutorKind::calling_thread);

  work.independent_parts = true;
  const runtime::Placement batch = planned(work)->placement();
  EXPECT_TRUE(batch.gpu_first);
  EXPECT_FALSE(batch.gpu_only);
}

TEST_F(SimulatedGpu, AFailureOfAnyCallIsTypedAndLeaksNothing) {
  scatter_tasks();
  const std::size_t host_bytes = memory_usage().in_use;
  int failures = 0;
  for (int nth = 1; simulated::calls_until_failure == 0; ++nth) {
    release_cached_memory();
    simulated::calls_until_failure = nth;
    try {
      EXPECT_TRUE(random_steps(12)) << nth;
    } catch (const ResourceError&) {
      ++failures;
    }
    EXPECT_EQ(pinned_memory_usage().in_use, 0) << nth;
    EXPECT_EQ(memory_usage(Device::gpu()).in_use, 0) << nth;
    EXPECT_EQ(memory_usage().in_use, host_bytes) << nth;
  }
  simulated::calls_until_failure = 0;
  EXPECT_GT(failures, 40);
}

TEST_F(SimulatedGpu, EachAllocationMayFindNoMemory) {
  set_cpu_budget(0);
  // The pinned word, two matrices and the scratch memory.
  for (int nth = 1; nth <= 4; ++nth) {
    release_cached_memory();
    simulated::allocations_left = nth - 1;
    EXPECT_THROW(random_steps(1), OutOfMemory) << nth;
    simulated::allocations_left = -1;
    EXPECT_TRUE(random_steps(1));
  }
}

TEST_F(SimulatedGpu, TheCpusTakeOverWheneverItFillsUp) {
  set_cpu_budget(1);
  // Two matrices and the scratch memory.
  for (int nth = 0; nth < 3; ++nth) {
    release_cached_memory();
    Operation operation(planned({.cost = {1e12}}));
    simulated::allocations_left = nth;
    EXPECT_TRUE(random_steps(operation, 50)) << nth;
    simulated::allocations_left = -1;
    // Two allocations are enough for the few first tasks that stay within one matrix.
    EXPECT_GE(last_report().cpu_tasks, nth < 2 ? 50 : 1) << nth;
    EXPECT_EQ(last_report().cpu_tasks + last_report().gpu_tasks, 50) << nth;
    EXPECT_EQ(memory_usage(Device::gpu()).in_use, 0) << nth;
  }
}

/// Adds one, and then another by way of scratch memory for which the GPU has no room.
struct AddTwice {
  static Cost cost(InOut<double>) { return {1e9}; }
  static void run(const CpuContext&, InOut<double> a) { a(0, 0) += 2; }
  static void run(const CudaContext& gpu, InOut<double> a) {
    simulated::launch(gpu.stream(), [=] { a(0, 0) += 1; });
    const std::size_t device_bytes = simulated::device_bytes.exchange(0);
    const auto one = gpu.scratch<double>(1, 1);
    simulated::device_bytes = device_bytes;
    simulated::launch(gpu.stream(), [=] { a(0, 0) += one(0, 0) = 1; });
  }
};

TEST_F(SimulatedGpu, ATaskThatFindsItFullHalfWayIsNotRunAgain) {
  set_cpu_budget(1);
  release_cached_memory();
  const TiledMatrix<double> a = filled(1, 1, 0);
  Operation(planned({.cost = {1e12}})).submit<AddTwice>(a);
  EXPECT_EQ(a.get()[0], 2);
  EXPECT_EQ(last_report().gpu_tasks, 1);
}

TEST_F(SimulatedGpu, AProblemThatStreamsNeverLacksScratchMemory) {
  set_cpu_budget(0);
  set_gpu_memory_limit(std::size_t{8} << 20);
  release_cached_memory();
  const TiledMatrix<double> a = filled(1, 1, 0);
  Operation(planned({.cost = {1e12}, .bytes_held = 1e9, .division = {{.least_bytes = 1e6}}}))
      .submit<AddTwice>(a);
  EXPECT_EQ(a.get()[0], 2);
  EXPECT_NE(last_report().reason.find("streaming"), std::string::npos);
}

TEST_F(SimulatedGpu, NoCallSpoilsTheCaptureOfAGraph) {
  scatter_tasks();
  simulated::graph_is_being_captured = true;
  EXPECT_TRUE(random_steps(50));
  release_cached_memory();
  simulated::graph_is_being_captured = false;
}

TEST_F(SimulatedGpu, CachedMemoryGoesBackWhenIdle) {
  set_cpu_budget(0);
  EXPECT_TRUE(random_steps(5));
  EXPECT_GT(memory_usage(Device::gpu()).cached, 0);
  EXPECT_TRUE(eventually(20s, [] { return memory_usage(Device::gpu()).cached == 0; }));
}

TEST_F(SimulatedGpu, ALostContextFailsGpuWorkAndLeavesTheCpus) {
  in_fresh_process([] {
    set_cpu_budget(0);
    const std::function<void()> crash = [] { simulated::context_is_lost = true; };
    const TiledMatrix<double> tile = filled(1, 1, 0);
    Operation operation("crash");
    for (int k = 0; k < 200; ++k) operation.submit<Step>(tile, tile, k == 3 ? &crash : nullptr);
    EXPECT_THROW(operation.wait(), ResourceError);

    set_cpu_budget(1);
    const TiledMatrix<double> other = filled(1, 1, 0);
    Operation(planned({.cost = {1e12}})).submit<Step>(other, other, nullptr);
    EXPECT_EQ(other.get()[0], 1);
    EXPECT_EQ(last_report().gpu_tasks, 0);
  });
}

TEST_F(SimulatedGpu, ShutdownReturnsAllMemory) {
  scatter_tasks();
  EXPECT_TRUE(random_steps(50));
  EXPECT_GT(pinned_memory_usage().peak, 0);
  shutdown();
  EXPECT_EQ(simulated::live_allocations(), 0);
  EXPECT_TRUE(random_steps(50));
}

TEST_F(SimulatedGpu, TheTraceHasItsStreamsAndTransfers) {
  const TemporaryDirectory directory;
  set_trace((directory.path() / "trace").string());
  scatter_tasks();
  EXPECT_TRUE(random_steps(300));
  std::ostringstream text;
  text << std::ifstream(write_trace()).rdbuf();
  for (const char* name :
       {"GPU 0 critical stream", "GPU 0 bulk stream", "GPU 0 uploads", "GPU 0 driver", "to GPU", "to host"}) {
    EXPECT_NE(text.str().find(name), std::string::npos) << name;
  }
}

TEST(SimulatedColdGpu, IsStartedOnlyOnceItWouldHavePaidForItsStart) {
  in_fresh_process([] {
    set_ledger("off");
    set_cache_directory("");
    set_cpu_budget(1);
    // Each would save 0.3 s.
    for (int k = 0; k < 3; ++k) EXPECT_EQ(planned({.cost = {1e10}})->placement().gpu, nullptr);
    EXPECT_TRUE(runtime::started_gpus().empty());
    EXPECT_TRUE(planned({.cost = {1e10}})->placement().gpu_first);
  });
}

}  // namespace
}  // namespace eigentile::test
