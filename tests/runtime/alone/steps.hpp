// A graph for the simulated CUDA whose result shows any stale tile or missing order.
#pragma once

#include <bit>
#include <cmath>
#include <random>
#include <thread>

#include "runtime/data/storage.hpp"
#include "runtime/place/gpu_plan.hpp"
#include "tests/runtime/alone/fixture.hpp"
#include "tests/support/simulated_cuda.hpp"

namespace eigentile::test {

/// to = (2 to + from + 1) mod a prime, after `delay` has returned.
struct Step {
  using Delay = const std::function<void()>*;

  static void apply(Tile<const double> from, Tile<double> to) {
    for (Index j = 0; j < to.cols; ++j) {
      for (Index i = 0; i < to.rows; ++i) to(i, j) = std::fmod(2 * to(i, j) + from(i, j) + 1, 1'000'003);
    }
  }
  static Cost cost(In<double>, InOut<double>, Delay) { return {1e9}; }
  static void run(const CpuContext&, In<double> from, InOut<double> to, Delay) { apply(from, to); }
  static void run(const CudaContext& gpu, In<double> from, InOut<double> to, Delay delay) {
    EXPECT_TRUE(simulated::is_on_current_device(from.data) && simulated::is_on_current_device(to.data));
    gpu.scratch<double>(10);
    simulated::launch(gpu.stream(), [=] {
      if (delay != nullptr) (*delay)();
      apply(from, to);
    });
  }
};

class SimulatedGpuTest : public RuntimeTest {
 protected:
  void SetUp() override {
    RuntimeTest::SetUp();
    set_gpus("0");
    warm_up();
    set_gpus("auto");
    simulated::bytes_uploaded = simulated::bytes_downloaded = simulated::bytes_between_gpus = 0;
  }
  void TearDown() override {
    RuntimeTest::TearDown();
    set_gpu_memory_limit(runtime::MemoryPool::unlimited);
  }

  static void scatter_tasks() {
    policy.task_takes_gpu = [](std::uint64_t sequence) { return std::popcount(sequence) % 3 != 0; };
  }

  static bool random_steps(int count) {
    Operation operation("steps");
    return random_steps(operation, count);
  }

  /// Steps between blocks that straddle tiles, on both streams. False if the result is wrong.
  static bool random_steps(Operation& operation, int count, Index scale = 1, Device device = {}) {
    const Index n = 24 * scale;
    const Index side = 5 * scale;
    const std::array expected{filled(n, n, 1).get(), filled(n, n, 2).get()};
    const std::array tiled{TiledMatrix(expected[0].to(device), {7 * scale, 4 * scale}),
                           TiledMatrix(expected[1].to(device), {4 * scale, 7 * scale})};
    for (const auto& matrix : tiled) matrix.untyped().storage->distribute({8 * scale, 4 * scale});
    static const std::function<void()> dawdle = [] {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    };
    std::mt19937 engine;
    for (int k = 0; k < count; ++k) {
      const auto target = engine() % 2;
      const auto i = static_cast<Index>(engine() % (n - side));
      const auto j = static_cast<Index>(engine() % (n - side));
      // Within one matrix too, where the blocks may share a tile.
      const auto source = std::abs(i - j) >= side ? engine() % 2 : 1 - target;
      const Region<double> from = tiled.at(source).block({j, j + side}, {i, i + side});
      const Region<double> to = tiled.at(target).block({i, i + side}, {j, j + side});
      const Step::Delay delay = engine() % 4 == 0 ? &dawdle : nullptr;
      engine() % 2 == 0 ? operation.submit<Step>(from, to, delay)
                        : operation.submit_critical<Step>(from, to, delay);
      Step::apply({&expected.at(source)(j, i), side, side, n}, {&expected.at(target)(i, j), side, side, n});
    }
    operation.wait();
    return std::ranges::equal(tiled[0].get().to({}), expected[0]) &&
           std::ranges::equal(tiled[1].get().to({}), expected[1]);
  }
};

}  // namespace eigentile::test
