// Starting in bad surroundings, stopping, and running for long.
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <thread>

#include "tests/runtime/codelets.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/process.hpp"
#include "tests/support/ratios.hpp"

namespace eigentile::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* cache_file = "task-speeds-v1.tsv";

bool solves_through_the_scheduler() {
  const Dense a = random<double>(260, 200);
  const Matrix<double> r = qr(narrow<double>(a), QrMode::r, {.tiling = Tiling{0, 64}}).r;
  return last_report().scheduled && close(adjoint(widen(r)) * widen(r), adjoint(a) * a, 1e-13);
}

/// A thread that has been joined is still listed for a moment.
bool is_alone() {
  return eventually(5s, [] { return holdings().threads == 1; });
}

TEST(Lifetime, StartsAndStopsAHundredTimes) {
  in_fresh_process([] {
    const TemporaryDirectory ledger;
    set_ledger(ledger.path().string());
    set_gpus("none");
    const TiledMatrix<double> one(Matrix<double>{{1}});
    const TiledMatrix<double> sum(Matrix<double>{{0}});
    Holdings early;
    for (int k = 1; k <= 100; ++k) {
      if (k % 2 == 0) warm_up();
      Operation("add").submit<MultiplyAdd>(one, one, sum);
      // On a thread that ends, or malloc's cache for this one would count as growth.
      std::thread(shutdown).join();
      ASSERT_TRUE(is_alone());
      EXPECT_EQ(memory_usage().cached, 0);
      if (k == 20) early = holdings();
    }
    EXPECT_EQ(sum.get()[0], 100);
    EXPECT_EQ(holdings().descriptors, early.descriptors);
    EXPECT_LE(holdings().heap_bytes, early.heap_bytes + 20'000);
    EXPECT_TRUE(succeeds_in_child(solves_through_the_scheduler));
  });
}

TEST(Lifetime, ATaskCannotShutDown) {
  const std::function<void()> stop = [] { shutdown(); };
  Operation operation("stop");
  operation.submit<Call>(TiledMatrix<double>(1, 1), &stop);
  EXPECT_THROW(operation.wait(), InvalidArgument);
}

TEST(Lifetime, AnExitHandlerMaySolve) {
  in_fresh_process([] {
    std::atexit([] {
      if (!solves_through_the_scheduler() || last_report().operation != "qr") std::_Exit(1);
    });
    EXPECT_TRUE(solves_through_the_scheduler());
  });
}

TEST(Lifetime, AnyHomeWillDo) {
  in_fresh_process([] {
    const TemporaryDirectory directory;
    directory.write("file", "");
    unsetenv("XDG_CACHE_HOME");
    unsetenv("EIGENTILE_CACHE_DIR");
    // Not even root can write to /sys.
    for (const fs::path& home : {fs::path("/sys"), directory.path() / "file", fs::path()}) {
      home.empty() ? unsetenv("HOME") : setenv("HOME", home.c_str(), 1);
      EXPECT_TRUE(succeeds_in_child(solves_through_the_scheduler)) << home;
    }
  });
}

TEST(Lifetime, AnyCacheWillDo) {
  in_fresh_process([] {
    const TemporaryDirectory directory;
    std::string noise(100'000, '\0');
    std::ranges::generate(noise,
                          [engine = std::mt19937()]() mutable { return "\t\n\0-1e9x\xff"[engine() % 9]; });
    for (const char* name : {"noise", "huge"}) directory.write(fs::path(name) / cache_file, noise);
    fs::resize_file(directory.path() / "huge" / cache_file, std::uintmax_t{1} << 36);
    fs::create_directories(directory.path() / "folder" / cache_file);
    fs::create_directories(directory.path() / "pipe");
    ASSERT_EQ(mkfifo((directory.path() / "pipe" / cache_file).c_str(), 0600), 0);
    for (const auto& cache : fs::directory_iterator(directory.path())) {
      set_cache_directory(cache.path().string());
      EXPECT_TRUE(succeeds_in_child(solves_through_the_scheduler)) << cache;
    }
  });
}

TEST(Lifetime, SixteenFirstStartsAtOnceLeaveOneWholeCache) {
  in_fresh_process([] {
    const TemporaryDirectory directory;
    const fs::path cache = directory.path() / "new" / "cache";
    set_cache_directory(cache.string());
    set_ledger((directory.path() / "ledger").string());
    for (int k = 0; k < 16; ++k) {
      if (fork() == 0) std::exit(solves_through_the_scheduler() ? 0 : 1);
    }
    for (int k = 0, status = -1; k < 16; ++k) EXPECT_TRUE(wait(&status) > 0 && status == 0);

    EXPECT_EQ(std::distance(fs::directory_iterator(cache), fs::directory_iterator()), 1);
    std::ifstream file(cache / cache_file);
    int lines = 0;
    for (std::string line; std::getline(file, line); ++lines) EXPECT_EQ(std::ranges::count(line, '\t'), 3);
    EXPECT_GT(lines, 0);
  });
}

class Leaks : public BackendTest {
 protected:
  /// After a tenth of the calls, nothing may grow by more than a few bytes a call.
  static void expect_level(int calls, const std::function<void()>& call) {
    const auto figures = [&](int count) {
      for (int k = 0; k < count; ++k) call();
      release_cached_memory();
      return std::tuple(holdings(), memory_usage().in_use, memory_usage(Device::gpu()).in_use);
    };
    const auto [early, early_host, early_gpu] = figures(calls / 10);
    const auto [late, late_host, late_gpu] = figures(calls - calls / 10);
    EXPECT_LE(late.heap_bytes, early.heap_bytes + 65'536);
    // The last calling thread may still be listed.
    EXPECT_LE(late.threads, early.threads + 1);
    EXPECT_EQ(late.descriptors, early.descriptors);
    EXPECT_EQ(late_host, early_host);
    EXPECT_EQ(late_gpu, early_gpu);
  }
};
ON_BACKENDS(Leaks, Backend::cpu, Backend::gpu);

TEST_P(Leaks, NoneInSmallCalls) {
  const Matrix<double> a = narrow<double>(random<double>(4, 3), device());
  expect_level(100'000, [&] { svd(a); });
}

TEST_P(Leaks, NoneInFailingCalls) {
  const Matrix<double> bad = narrow<double>(std::nan("") * identity(200, 200), device());
  // How far a failing call gets varies, and CUDA loads each kernel into the heap at its first launch.
  eigh(narrow<double>(identity(200, 200), device()));
  expect_level(1000, [&] { EXPECT_THROW(eigh(bad), NonFiniteInput); });
}

TEST_P(Leaks, NoneFromShortLivedThreads) {
  const Matrix<double> a = narrow<double>(random<double>(150, 150), device());
  expect_level(200, [&] { std::thread([&] { eigh(a); }).join(); });
}

TEST_P(Leaks, NoneInTracedCallsOnceTheRingIsFull) {
  const TemporaryDirectory directory;
  set_trace((directory.path() / "trace").string(), 1000);
  const Matrix<double> a = narrow<double>(random<double>(8, 8), device());
  expect_level(10'000, [&] { qr(a); });
  set_trace("");
}

}  // namespace
}  // namespace eigentile::test
