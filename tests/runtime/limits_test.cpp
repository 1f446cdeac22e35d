// Under the kernel's limits on address space and on threads, a call solves or throws.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <fstream>
#include <numbers>

#include "tests/runtime/codelets.hpp"
#include "tests/support/process.hpp"

namespace eigentile::test {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SKIP_UNDER_SANITIZERS() GTEST_SKIP() << "a sanitizer aborts when it runs out of address space"
#else
#define SKIP_UNDER_SANITIZERS()
#endif

/// A child's exit status.
enum Outcome { solved, refused, wrong, hung, crashed };

/// Runs `call` in a forked child. Any exception but for want of resources is a crash.
Outcome outcome_of(const std::function<bool()>& call) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    try {
      std::_Exit(call() ? solved : wrong);
    } catch (const ResourceError&) {
      std::_Exit(refused);
    } catch (const std::bad_alloc&) {
      std::_Exit(refused);
    } catch (...) {
      std::_Exit(crashed);
    }
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) return WTERMSIG(status) == SIGALRM ? hung : crashed;
  return static_cast<Outcome>(std::min<int>(WEXITSTATUS(status), crashed));
}

/// The matrix min(i, j), whose eigenvalues are known.
bool solves(Index n) {
  const Matrix<double> a(n, n);
  for (Index k = 0; k < n * n; ++k) a[k] = static_cast<double>(std::min(k % n, k / n) + 1);
  const auto [values, vectors] = eigh(a);
  const double largest = std::pow(2 * std::sin(std::numbers::pi / static_cast<double>(4 * n + 2)), -2);
  double first_row_times_vector = 0;
  for (Index k = 0; k < n; ++k) first_row_times_vector += vectors(k, n - 1);
  return std::abs(values[n - 1] / largest - 1) < 1e-12 &&
         std::abs(first_row_times_vector / (largest * vectors(0, n - 1)) - 1) < 1e-9;
}

void set_limit(decltype(RLIMIT_AS) resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(value, limit.rlim_max);
  setrlimit(resource, &limit);
}

void leave_address_space(std::size_t bytes) {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  set_limit(RLIMIT_AS, pages * sysconf(_SC_PAGESIZE) + bytes);
}

/// The library has not started in `body`'s children, and shares a ledger with nobody.
void with_unstarted_library(const std::function<void()>& body) {
  in_fresh_process([&] {
    const TemporaryDirectory ledger;
    std::filesystem::permissions(ledger.path(), std::filesystem::perms::all);
    set_ledger(ledger.path().string());
    set_cache_directory("");
    set_gpus("none");
    body();
  });
}

TEST(AddressSpaceLimit, EveryLimitSolvesOrThrows) {
  SKIP_UNDER_SANITIZERS();
  with_unstarted_library([] {
    for (std::size_t room = 0; room < 1400 * mebibyte; room += mebibyte + room / 24) {
      for (const Index n : {40, 200}) {
        const Outcome outcome = outcome_of([&] {
          leave_address_space(room);
          return solves(n);
        });
        ASSERT_LE(outcome, room < 320 * mebibyte ? refused : solved)
            << room / mebibyte << " MiB, order " << n;
      }
    }
  });
}

TEST(AddressSpaceLimit, Order700NeedsNoRoomForWorkers) {
  SKIP_UNDER_SANITIZERS();
  with_unstarted_library([] {
    for (const std::size_t room : {340, 500, 800}) {
      const Outcome outcome = outcome_of([&] {
        leave_address_space(room * mebibyte);
        return solves(700);
      });
      ASSERT_EQ(outcome, solved) << room << " MiB";
    }
  });
}

TEST(AddressSpaceLimit, TheNextCallWorksOnceThereIsRoom) {
  SKIP_UNDER_SANITIZERS();
  with_unstarted_library([] {
    const auto refused_and_then_scheduled = [] {
      leave_address_space(64 * mebibyte);
      try {
        solves(200);
        return false;
      } catch (const OutOfMemory&) {
        set_limit(RLIMIT_AS, RLIM_INFINITY);
        return solves(200) && last_report().scheduled;
      }
    };
    EXPECT_EQ(outcome_of(refused_and_then_scheduled), solved);
  });
}

/// The tasks pile up behind the first, until StarPU's allocations or ours find nothing left.
TEST(AddressSpaceLimit, RunningOutInTheMiddleOfAGraphIsAnError) {
  SKIP_UNDER_SANITIZERS();
  with_unstarted_library([] {
    for (std::size_t room = 0; room < 8 * mebibyte; room += mebibyte / 2) {
      const Outcome outcome = outcome_of([&] {
        std::atomic<bool> all_submitted = false;
        const std::function<void()> hold = [&] { all_submitted.wait(false); };
        const TiledMatrix<double> tiles(1, 20'000, {1, 1});
        Operation operation("pile");
        operation.submit<Call>(tiles.tile(0, 0), &hold);
        leave_address_space(room);
        for (Index k = 0; k < tiles.cols(); ++k) operation.submit<Call>(tiles.tile(0, k), &hold);
        all_submitted = true;
        all_submitted.notify_all();
        operation.wait();
        return false;
      });
      ASSERT_EQ(outcome, refused) << room << " bytes";
    }
  });
}

/// The limit counts all of a user's threads, and does not hold for root.
bool limit_threads(int count) {
  constexpr uid_t nobody = 65534;
  set_limit(RLIMIT_NPROC, count);
  return getuid() != 0 || setuid(nobody) == 0;
}

TEST(ThreadLimit, EveryLimitSolves) {
  with_unstarted_library([] {
    for (int limit = 1; limit <= 12; ++limit) {
      ASSERT_EQ(outcome_of([&] { return limit_threads(limit) && solves(200) && solves(200); }), solved)
          << limit;
    }
  });
}

TEST(ThreadLimit, AUsersGraphIsRefusedWithNoThreadAndRunsOnceThereIsOne) {
  with_unstarted_library([] {
    const auto square = [] {
      const TiledMatrix<double> a(Matrix<double>{{2}});
      const TiledMatrix<double> c(Matrix<double>{{1}});
      Operation("square").submit<MultiplyAdd>(a, a, c);
      return c.get()[0] == 5;
    };
    EXPECT_EQ(outcome_of([&] { return limit_threads(1) && square(); }), refused);
    const auto after_a_refusal = [&] {
      const bool solved_alone = limit_threads(1) && solves(200) && !last_report().scheduled;
      set_limit(RLIMIT_NPROC, RLIM_INFINITY);
      return solved_alone && square();
    };
    EXPECT_EQ(outcome_of(after_a_refusal), solved);
  });
}

TEST(ThreadLimit, ThreadsAreInProportionToTheBudget) {
  with_unstarted_library([] {
    for (const char* budget : {"1", "2"}) {
      set_cpu_budget(budget);
      EXPECT_TRUE(solves(200) && last_report().scheduled);
      // Beside the workers, this thread and the ledger's.
      EXPECT_EQ(holdings().threads, cpu_budget() + 2);
    }
  });
}

}  // namespace
}  // namespace eigentile::test
