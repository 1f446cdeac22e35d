// The budget as it shows from outside: in CPU time, and in tasks that run at once.
#include <atomic>
#include <latch>
#include <thread>

#include "tests/runtime/codelets.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/process.hpp"
#include "tests/support/ratios.hpp"

namespace eigentile::test {
namespace {

using namespace std::chrono_literals;
using Budget = SettingsTest;

TEST_F(Budget, BoundsCpuTimeWithOneCallingThreadOrEight) {
  set_gpus("none");
  const int all = cpu_budget();
  const Matrix<double> small = narrow<double>(random<double>(24, 24));
  const Matrix<double> large = narrow<double>(random<double>(500, 500));
  for (const int budget : {1, 2, 4}) {
    if (budget >= all && budget > 1) continue;
    set_cpu_budget(budget);
    for (const int callers : {1, 8}) {
      const double cores = cores_used([&] {
        std::vector<std::jthread> threads(callers);
        for (std::jthread& thread : threads) {
          thread = std::jthread([&] {
            for (int k = 0; k < 100; ++k) eigh(small);
            eigh(large);
            qr(large);
          });
        }
      });
      RecordProperty("budget " + std::to_string(budget) + ", callers " + std::to_string(callers),
                     std::to_string(cores));
      EXPECT_LE(cores, 1.1 * budget) << callers << " callers";
    }
  }
}

/// More than OpenBLAS has buffers, which it would end the process for.
TEST_F(Budget, ThreadsThatHaveCalledHoldNoBlasBuffer) {
  constexpr int callers = 700;
  set_gpus("none");
  const Matrix<double> a = narrow<double>(hermitian_part(random<double>(40, 40)));
  const double least = eigh(a).values[0];
  std::latch all_have_called(callers);
  std::vector<std::jthread> threads(callers);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      EXPECT_EQ(eigh(a).values[0], least);
      all_have_called.arrive_and_wait();
    });
  }
}

TEST_F(Budget, IdleRuntimeUsesNoCpu) {
  warm_up();
  eigh(narrow<double>(random<double>(400, 400)));
  const double cores = cores_used([] { std::this_thread::sleep_for(1s); });
  RecordProperty("cores", std::to_string(cores));
  EXPECT_LT(cores, 0.01);
}

TEST_F(Budget, ChangesInTheMiddleOfAnOperation) {
  if (cpu_budget() < 2) GTEST_SKIP() << "needs two cores";
  std::atomic<int> running = 0;
  std::atomic<int> most = 0;
  std::atomic<int> finished = 0;
  std::atomic<bool> stop = false;
  const std::function<void()> work = [&] {
    most = std::max(most.load(), ++running);
    if (!stop) std::this_thread::sleep_for(1ms);
    --running;
    ++finished;
  };
  const auto most_at_once = [&] {
    const auto let_finish = [&](int tasks) {
      for (const int target = finished + tasks; finished < target;) std::this_thread::sleep_for(1ms);
    };
    let_finish(5);
    most = 0;
    let_finish(100);
    return most.load();
  };

  set_cpu_budget(1);
  const TiledMatrix<double> tiles(1, 20'000, {1, 1});
  Operation operation("many");
  for (Index k = 0; k < tiles.cols(); ++k) operation.submit<Call>(tiles.tile(0, k), &work);
  EXPECT_EQ(most_at_once(), 1);
  set_cpu_budget(2);
  EXPECT_EQ(most_at_once(), 2);
  set_cpu_budget(1);
  EXPECT_EQ(most_at_once(), 1);
  // Work that only a CPU can do must still end.
  set_cpu_budget(0);
  stop = true;
  EXPECT_EQ(operation.wait().cpu_tasks, tiles.cols());
}

TEST_F(Budget, NoWakeUpIsLostWhileItChangesAtRandom) {
  set_gpus("none");
  std::atomic<int> calls = 0;
  const std::function<void()> count = [&] { ++calls; };
  const std::jthread changer([](const std::stop_token& stop) {
    for (int k = 0; !stop.stop_requested(); ++k) {
      set_cpu_budget(1 + k * 7 % 5);
      std::this_thread::sleep_for(200us);
    }
  });
  {
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        const TiledMatrix<double> tiles(1, 3, {1, 1});
        for (int round = 0; round < 500; ++round) {
          Operation operation("short");
          for (int k = 0; k < 10; ++k) operation.submit<Call>(tiles.tile(0, k % 3), &count);
          operation.wait();
        }
      });
    }
  }
  EXPECT_EQ(calls, 8 * 500 * 10);
}

TEST_F(Budget, OfZeroNeedsAGpu) {
  const Matrix<double> a{{2, 1}, {1, 2}};
  set_gpus("none");
  set_cpu_budget(0);
  EXPECT_TRUE(throws<ResourceError>(
      "EIGENTILE_CPU_BUDGET is 0, which needs a GPU, but EIGENTILE_GPUS is none", [&] { eigh(a); }));
  set_gpus("auto");
  if (!why_no_gpu().empty()) {
    EXPECT_TRUE(throws<ResourceError>(why_no_gpu(), [&] { eigh(a); }));
  }
  set_cpu_budget(1);
  EXPECT_TRUE(valid(widen(a), eigh(a)));
}

}  // namespace
}  // namespace eigentile::test
