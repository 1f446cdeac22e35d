// Fails each of a call's host allocations in turn, on whichever thread it is made.
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "runtime/cores/backlog.hpp"
#include "tests/runtime/codelets.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/process.hpp"
#include "tests/support/ratios.hpp"

namespace {

/// The allocation that brings it to zero fails.
std::atomic<long> countdown = 0;
/// The next one too, or a pool's second attempt would hide the failure.
thread_local bool pool_has_failed = false;

void* allocate(std::size_t bytes, std::size_t alignment = alignof(std::max_align_t)) noexcept {
  if (countdown > 0 && --countdown == 0) return nullptr;
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
}

}  // namespace

void* operator new(std::size_t bytes) {
  if (void* memory = allocate(bytes)) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept { return allocate(bytes); }
void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  if (std::exchange(pool_has_failed, false)) return nullptr;
  void* memory = allocate(bytes, static_cast<std::size_t>(alignment));
  pool_has_failed = memory == nullptr;
  return memory;
}
// Inlined, they would look to GCC like a free of what new gave.
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }

namespace eigentile::test {
namespace {

enum class Outcome { not_reached, survived, refused };

/// Any other exception fails the test.
Outcome with_failure_of(long nth, const std::function<void()>& call) {
  countdown = nth;
  try {
    call();
    return countdown.exchange(0) > 0 ? Outcome::not_reached : Outcome::survived;
  } catch (const OutOfMemory&) {
    return Outcome::refused;
  } catch (const std::bad_alloc&) {
    return Outcome::refused;
  }
}

class FailedAllocation : public SettingsTest {
 protected:
  void SetUp() override {
    set_gpus("none");
    set_deterministic(true);
  }

  static void fail_each(Index n, const std::function<Matrix<double>(const Matrix<double>&)>& solve) {
    const Matrix<double> a = narrow<double>(random<double>(n, n));
    const std::vector<double> input = to_vector(a);
    const std::vector<double> expected = to_vector(solve(a));
    const std::size_t in_use = memory_usage().in_use;
    const std::function<void()> call = [&] { EXPECT_TRUE(std::ranges::equal(solve(a), expected)); };
    long refusals = 0;
    for (long nth = 1;; ++nth) {
      release_cached_memory();
      const Outcome outcome = with_failure_of(nth, call);
      ASSERT_EQ(memory_usage().in_use, in_use) << nth;
      ASSERT_TRUE(std::ranges::equal(a, input)) << nth;
      if (outcome == Outcome::not_reached) break;
      refusals += outcome == Outcome::refused ? 1 : 0;
    }
    EXPECT_GT(refusals, 10);
  }
};

TEST_F(FailedAllocation, InInlineCalls) {
  for (const Execution& execution : {Execution{}, Execution{.tiling = Tiling{0, 4}, .record_graph = true}}) {
    fail_each(6, [&](const auto& a) { return eigh(a, {}, execution).vectors; });
    fail_each(6, [&](const auto& a) { return svd(a, SvdMode::thin, execution).u; });
    fail_each(6, [&](const auto& a) { return qr(a, QrMode::reduced, execution).q; });
    fail_each(6, [&](const auto& a) { return lstsq(a, a, {}, execution).x; });
    fail_each(6, [&](const auto& a) { return matmul(a, a, execution); });
  }
}

TEST_F(FailedAllocation, InATracedChainThroughTheScheduler) {
  const TemporaryDirectory directory;
  set_trace((directory.path() / "trace").string(), 100);
  static const std::function<void()> pause = [] { usleep(200); };
  fail_each(8, [&](const Matrix<double>& a) {
    // While its input is pending, even a small operation is scheduled.
    const TiledMatrix<double> input(a.to(Device::host()));
    try {
      Operation("producer").submit<Call>(input, &pause);
      return async::eigh(input, {}, {.tiling = Tiling{0, 4}}).vectors.get();
    } catch (...) {
      // The producer is a user's operation, which goes on.
      runtime::finish_tasks();
      throw;
    }
  });
  set_trace("");
}

TEST(FailedAllocationAtFirstStart, LeavesTheNextCallWorking) {
  in_fresh_process([] {
    const TemporaryDirectory directory;
    set_ledger((directory.path() / "ledger").string());
    set_cache_directory("");
    const std::function<void()> first_call = [] {
      const TiledMatrix<double> a(Matrix<double>{{2}});
      const TiledMatrix<double> c(Matrix<double>{{1}});
      Operation("square").submit<MultiplyAdd>(a, a, c);
      if (c.get()[0] != 5) std::abort();
    };
    long nth = 0;
    while (!std::filesystem::exists(directory.path() / "all tried")) {
      ++nth;
      ASSERT_TRUE(succeeds_in_child([&] {
        // Reads the cgroups beforehand: libstdc++'s std::filesystem crashes when an allocation fails.
        cpu_budget();
        if (with_failure_of(nth, first_call) == Outcome::not_reached) directory.write("all tried", "");
        first_call();
        return true;
      })) << nth;
    }
    EXPECT_GT(nth, 20);
  });
}

}  // namespace
}  // namespace eigentile::test
