// Which CPUs the library takes for the process's.
#include <unistd.h>

#include <latch>
#include <thread>

#include "runtime/os/cpu_set.hpp"
#include "tests/runtime/codelets.hpp"
#include "tests/support/process.hpp"

namespace eigentile::test {
namespace {

using namespace runtime;

std::vector<int> own_cpus() { return to_list(affinity_of(0)); }

std::vector<int> cpus_of_a_task() {
  std::vector<int> cpus;
  const std::function<void()> look = [&] { cpus = own_cpus(); };
  Operation operation("look");
  operation.submit<Call>(TiledMatrix<double>(1, 1), &look);
  operation.wait();
  return cpus;
}

/// Sleeps on these CPUs for as long as it lasts.
class IdleThread {
 public:
  explicit IdleThread(const std::vector<int>& cpus)
      : thread_([this, cpus] {
          move_this_thread_to(to_set(cpus));
          moved_.count_down();
          dismissed_.wait();
        }) {
    moved_.wait();
  }
  ~IdleThread() { dismissed_.count_down(); }

 private:
  std::latch moved_{1};
  std::latch dismissed_{1};
  std::jthread thread_;
};

class Affinity : public testing::Test {
 protected:
  void SetUp() override {
    if (all.size() < 2) GTEST_SKIP() << "needs two CPUs";
  }

  static void in_own_process(const std::function<void()>& body) {
    in_fresh_process([&] {
      for (const char* name : {"EIGENTILE_CPU_BUDGET", "OMP_NUM_THREADS"}) unsetenv(name);
      set_ledger("off");
      set_gpus("none");
      body();
    });
  }

  const std::vector<int> all = own_cpus();
  const std::vector<int> first{all.front()};
  const std::vector<int> last{all.back()};
};

TEST_F(Affinity, ANarrowedMaskCountsThoughOlderThreadsKeepTheirs) {
  in_own_process([&] {
    const IdleThread numpys(all);
    move_this_thread_to(to_set(last));
    EXPECT_EQ(cpus_of_a_task(), last);
    EXPECT_EQ(cpu_budget(), 1);
  });
}

TEST_F(Affinity, ChangesAfterTheFirstCallAreFollowed) {
  in_own_process([&] {
    const Matrix<double> a(200, 200);
    std::ranges::fill(a, 1);
    const int whole_budget = cpu_budget();
    for (const std::vector<int>& cpus : {all, last, first, all}) {
      move_this_thread_to(to_set(cpus));
      eigh(a);
      EXPECT_EQ(last_report().cpu_budget, cpus == all ? whole_budget : 1);
      EXPECT_EQ(cpus_of_a_task(), cpus);
    }
  });
}

TEST_F(Affinity, AProgramThatPinsEachThreadKeepsTheirCpus) {
  in_own_process([&] {
    const IdleThread pinned(last);
    move_this_thread_to(to_set(first));
    EXPECT_EQ(cpus_of_a_task(), (std::vector{all.front(), all.back()}));
  });
}

}  // namespace
}  // namespace eigentile::test
