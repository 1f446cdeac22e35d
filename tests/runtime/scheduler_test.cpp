// The queues and tokens by themselves, with the test in the workers' place.
#include "runtime/cores/scheduler.hpp"

#include <gtest/gtest.h>

namespace eigentile::runtime {
namespace {

constexpr int first_cpu = driver_count;

class Queues : public testing::Test {
 protected:
  void SetUp() override {
    queues.attach(4, [this](int worker) { woken.push_back(worker); });
    for (int worker = 0; worker < first_cpu + 4; ++worker) pop(worker);
  }
  void push(int id, bool critical = false, int gpu = -1) {
    queues.push({&tasks.at(id), critical, static_cast<std::uint64_t>(id), 1.0, gpu});
  }
  std::ptrdiff_t pop(int worker) {
    const auto* task = static_cast<char*>(queues.pop(worker));
    return task == nullptr ? -1 : task - tasks.data();
  }

  Scheduler queues;
  std::vector<int> woken;
  std::array<char, 8> tasks{};
};

TEST_F(Queues, WakeAndServeNoMoreWorkersThanThereAreTokens) {
  queues.set_tokens(2);
  for (int id = 0; id < 5; ++id) push(id);
  EXPECT_EQ(woken, (std::vector{first_cpu, first_cpu + 1}));
  EXPECT_EQ(pop(first_cpu), 0);
  EXPECT_EQ(pop(first_cpu + 1), 1);
  EXPECT_EQ(pop(first_cpu + 2), -1);
  EXPECT_EQ(queues.load(0).cpu_seconds, 1.5);

  queues.set_tokens(3);
  EXPECT_EQ(woken.back(), first_cpu + 2);
  queues.set_tokens(1);
  queues.task_ended(first_cpu);
  EXPECT_EQ(pop(first_cpu), -1);
}

TEST_F(Queues, LetOnlyWorkersWithinTheBudgetLinger) {
  const auto lingering = [&] {
    int count = 0;
    for (int worker = 0; worker < first_cpu + 4; ++worker) count += queues.may_linger(worker) ? 1 : 0;
    return count;
  };
  EXPECT_EQ(lingering(), 0);
  queues.set_tokens(4);
  EXPECT_EQ(lingering(), 3);
  push(0, false, 0);
  pop(0);
  EXPECT_EQ(lingering(), 2);
  queues.set_tokens(2);
  EXPECT_EQ(lingering(), 0);
}

TEST_F(Queues, PutTheCriticalPathFirstOnCpusAndKeepTheOrderOnAGpu) {
  push(0);
  push(1, true);
  push(3, true, 2);
  push(2, false, 2);
  EXPECT_EQ(pop(first_cpu), 1);
  EXPECT_EQ(pop(2), 2);
}

TEST_F(Queues, RepayATokenThatWasTakenAtOnceWithTheNextTaskToEnd) {
  push(0);
  push(1);
  EXPECT_EQ(pop(first_cpu), 0);
  queues.take_token_at_once();
  queues.task_ended(first_cpu);
  EXPECT_EQ(pop(first_cpu), -1);
  queues.return_token();
  EXPECT_EQ(woken.back(), first_cpu);
  EXPECT_EQ(pop(first_cpu), 1);
}

TEST_F(Queues, CountACallerAndABusyDriverAgainstTheBudget) {
  queues.set_tokens(2);
  queues.take_token();
  push(0, false, 0);
  EXPECT_EQ(pop(0), 0);
  push(1);
  EXPECT_EQ(pop(first_cpu), -1);
  queues.task_ended(0);
  EXPECT_EQ(woken.back(), first_cpu);
  EXPECT_EQ(pop(first_cpu), 1);
}

}  // namespace
}  // namespace eigentile::runtime
