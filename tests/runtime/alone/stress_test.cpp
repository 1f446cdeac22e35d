// Many threads, many tasks, and everything that may change while they run.
#include <random>
#include <thread>

#include "runtime/cores/backlog.hpp"
#include "tests/runtime/alone/fixture.hpp"
#include "tests/runtime/alone/stall_watch.hpp"
#include "tests/runtime/codelets.hpp"
#include "tests/support/process.hpp"

namespace eigentile::test {
namespace {

using namespace std::chrono_literals;
using runtime::Backlog;

/// Any two in the wrong order give another result.
struct Mix {
  static void apply(double from, double& to) { to = std::fmod(3 * to + from + 1, 1'000'003); }
  static Cost cost(In<double>, InOut<double>) { return {}; }
  static void run(const CpuContext&, In<double> from, InOut<double> to) { apply(*from.data, *to.data); }
};

/// Operations of all three kinds in turn on one matrix, mostly without waiting for the one before.
void mix_at_random(int tasks, unsigned seed, const TiledMatrix<double>& shared) {
  constexpr int cells = 12;
  std::mt19937 engine(seed);
  const TiledMatrix<double> matrix = filled(cells, 1, 0, {1, 1});
  std::array<double, cells> expected{};
  while (tasks > 0) {
    const auto kind = engine() % 3;
    Operation operation = kind == 0 ? Operation("user") : Operation(planned({.cost = {kind == 1 ? 0 : 1e9}}));
    for (auto left = 1 + engine() % 200; left > 0 && tasks > 0; --left, --tasks) {
      const auto from = static_cast<Index>(engine() % (cells + 1));
      const auto to = static_cast<Index>(engine() % cells);
      const Region<double> source = from == cells ? shared.tile(0, 0) : matrix.tile(from, 0);
      left % 4 == 0 ? operation.submit_critical<Mix>(source, matrix.tile(to, 0))
                    : operation.submit<Mix>(source, matrix.tile(to, 0));
      Mix::apply(from == cells ? 7 : expected.at(from), expected.at(to));
    }
    if (engine() % 4 == 0) operation.wait();
  }
  EXPECT_TRUE(std::ranges::equal(matrix.get(), expected));
}

class Stress : public RuntimeTest {
 protected:
  /// Eight threads share the tasks, while another calls `disturb` again and again.
  static void run(int tasks, const std::function<void(std::mt19937&)>& disturb) {
    const TiledMatrix<double> shared = filled(1, 1, 7);
    const std::jthread disturber([&](const std::stop_token& stop) {
      for (std::mt19937 engine; !stop.stop_requested(); std::this_thread::sleep_for(500us)) disturb(engine);
    });
    std::array<std::jthread, 8> callers;
    for (unsigned seed = 0; std::jthread & caller : callers)
      caller = std::jthread(mix_at_random, tasks / 8, ++seed, shared);
  }
  static void change_budget(std::mt19937& engine) { set_cpu_budget(1 + static_cast<int>(engine() % 8)); }
};

TEST_F(Stress, AMillionTasksWhileTheBudgetChanges) { run(1'000'000, change_budget); }

TEST_F(Stress, TasksWhileTheBudgetChanges) {
  const TemporaryDirectory directory;
  set_ledger(directory.path().string());
  run(40'000, change_budget);
  shutdown();
}

TEST_F(Stress, TasksWhileTheTraceIsRestartedAndWritten) {
  const TemporaryDirectory directory;
  run(16'000, [&](std::mt19937& engine) {
    set_trace((directory.path() / "trace").string(), 1 + engine() % 100);
    change_budget(engine);
    write_trace();
    release_cached_memory();
  });
}

TEST_F(Stress, TasksWhileTheLibraryIsShutDown) {
  const TemporaryDirectory directory;
  set_ledger(directory.path().string());
  const TiledMatrix<double> shared = filled(1, 1, 7);
  const std::jthread stopper([](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(100us)) shutdown();
  });
  const auto call_now_and_then = [&] {
    for (unsigned seed = 0; seed < 40; ++seed, std::this_thread::sleep_for(1ms))
      mix_at_random(100, seed, shared);
  };
  const std::jthread other(call_now_and_then);
  call_now_and_then();
}

TEST_F(Stress, ShutdownReturnsThoughAnotherThreadNeverPauses) {
  std::atomic<int> submitted = 0;
  std::atomic<int> ended = 0;
  std::atomic<bool> stopped = false;
  // No task ends before the next has been submitted.
  const std::function<void()> await_next = [&] {
    while (submitted < ended + 2 && !stopped) std::this_thread::sleep_for(1ms);
    ++ended;
  };
  const std::jthread submitter([&] {
    const TiledMatrix<double> tile(1, 1);
    Operation endless("endless");
    for (; !stopped; std::this_thread::sleep_for(5ms)) {
      endless.submit<Call>(tile, &await_next);
      ++submitted;
    }
    endless.wait();
  });
  while (submitted == 0) std::this_thread::yield();
  const int before = submitted;
  shutdown();
  EXPECT_GE(ended, before);
  stopped = true;
}

class BackPressure : public RuntimeTest, protected StallWatch {
 protected:
  TiledMatrix<double> tile{1, 1};
  const std::function<void()> nothing = [] {};
};

TEST_F(BackPressure, BoundsTheTasksInFlight) {
  Operation operation("many", {}, watched);
  for (; submitted < Backlog::max_tasks + 100; ++submitted)
    operation.submit<Call>(tile, submitted == 0 ? &hold : &nothing);
  EXPECT_EQ(operation.wait().cpu_tasks, submitted);
  EXPECT_EQ(stalled_at, Backlog::max_tasks);
}

TEST_F(BackPressure, BoundsTheLargeOperationsInFlight) {
  for (; submitted < 20; ++submitted) {
    Operation(planned({.cost = {1e9}, .bytes_held = 1e8}, watched))
        .submit<Call>(tile, submitted == 0 ? &hold : &nothing);
  }
  tile.wait();
  EXPECT_EQ(stalled_at, Backlog::max_operations);
}

TEST_F(BackPressure, YieldsToAStopRequest) {
  const runtime::Workload large{.cost = {1e9}, .bytes_held = 1e8};
  for (int k = 0; k < Backlog::max_operations; ++k)
    Operation(planned(large)).submit<Call>(tile, k == 0 ? &hold : &nothing);
  const std::stop_source stop;
  stop.request_stop();
  Operation stopped(planned(large, {.stop = stop.get_token()}));
  stopped.submit<Call>(TiledMatrix<double>(1, 1), &nothing);
  EXPECT_THROW(stopped.wait(), Cancelled);
  EXPECT_EQ(runtime::backlog().tasks(), Backlog::max_operations);
  release();
  runtime::finish_tasks();
}

}  // namespace
}  // namespace eigentile::test
