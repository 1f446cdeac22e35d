// Real processes with a ledger of their own.
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <deque>
#include <thread>

#include "runtime/cores/ledger/directory.hpp"
#include "runtime/place/placement.hpp"
#include "tests/ledger/member_process.hpp"
#include "tests/runtime/codelets.hpp"
#include "tests/support/backend.hpp"

namespace eigentile::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using State = LedgerEntry::State;

#define ASSERT_EVENTUALLY(condition) ASSERT_TRUE(eventually(patience, [&] { return (condition); }))

/// An operation of very many short tasks, which note how they are run.
class EndlessOperation {
 public:
  EndlessOperation() {
    for (Index k = 0; k < tiles_.cols(); ++k) operation_.submit<Call>(tiles_.tile(0, k), &task_);
  }
  ~EndlessOperation() {
    hurry_ = true;
    operation_.wait();
  }

  /// Whether the next tasks run exactly so many at once, each free to use so many CPUs.
  bool runs_on(int threads, int cpus) {
    most_at_once_ = 0;
    std::this_thread::sleep_for(50ms);
    return most_at_once_ == threads && allowed_cpus_ == cpus;
  }

 private:
  std::atomic<int> running_ = 0;
  std::atomic<int> most_at_once_ = 0;
  std::atomic<int> allowed_cpus_ = 0;
  std::atomic<bool> hurry_ = false;
  const std::function<void()> task_ = [this] {
    cpu_set_t mask;
    sched_getaffinity(0, sizeof mask, &mask);
    allowed_cpus_ = CPU_COUNT(&mask);
    most_at_once_ = std::max(most_at_once_.load(), ++running_);
    if (!hurry_) std::this_thread::sleep_for(20ms);
    --running_;
  };
  const TiledMatrix<double> tiles_{1, 20'000, {1, 1}};
  Operation operation_{"endless"};
};

class Sharing : public SettingsTest {
 protected:
  void SetUp() override {
    fs::permissions(folder.path(), fs::perms(0755));
    set_ledger(ledger.string());
    set_gpus("none");
    set_cpu_budget("100%");
    cores = cpu_budget();
    if (cores < 2) GTEST_SKIP() << "needs two cores";
  }
  void TearDown() override {
    set_ledger("off");
    SettingsTest::TearDown();
  }

  MemberProcess& start(const MemberProcess::Start& how = {}) { return members.emplace_back(ledger, how); }

  /// Whether so many are busy, with even shares that add up to the cores, or with one thread each.
  bool evenly_shared_by(int count) const {
    std::vector<int> shares;
    int total = 0;
    for (const LedgerEntry& process : read_ledger().processes) {
      if (process.state == State::busy) total += shares.emplace_back(process.share);
    }
    return std::ssize(shares) == count && total == std::max(cores, count) &&
           std::ranges::max(shares) - std::ranges::min(shares) <= 1;
  }

  bool budget_is_all_cpus() const { return std::ssize(system_info().cpus) == cores; }

  std::string command_line(const char* arguments) const {
    return output_of("EIGENTILE_LEDGER='" + ledger.string() + "' '" + sibling_program("eigentile") + "' " +
                     arguments)
        .value_or("failed");
  }

  const TemporaryDirectory folder;
  fs::path ledger = folder.path() / "ledger";
  std::deque<MemberProcess> members;
  int cores = 0;
};

runtime::Call on_host() {
  static const Execution execution;
  return {Device::host(), execution, runtime::Completion::future};
}

TEST_F(Sharing, SharesShrinkAndGrowAsOthersComeRestAndEnd) {
  const MemberProcess& first = start();
  ASSERT_EVENTUALLY(first.share() == cores);
  MemberProcess& second = start();
  ASSERT_EVENTUALLY(evenly_shared_by(2));
  second.set_resting(true);
  ASSERT_EVENTUALLY(first.share() == cores && second.entry_or_blank().state == State::idle);
  second.set_resting(false);
  ASSERT_EVENTUALLY(evenly_shared_by(2));
  EXPECT_TRUE(second.ends_well());
  EXPECT_EQ(std::distance(fs::directory_iterator(ledger), {}), 1);
  ASSERT_EVENTUALLY(first.share() == cores);
}

TEST_F(Sharing, WorkersFollowTheShareInTheMiddleOfAnOperation) {
  if (!budget_is_all_cpus()) GTEST_SKIP() << "needs a budget of all CPUs";
  EndlessOperation operation;
  ASSERT_EVENTUALLY(operation.runs_on(cores, cores));
  MemberProcess& other = start({{"EIGENTILE_CPU_BUDGET=1"}});
  ASSERT_EVENTUALLY(operation.runs_on(cores - 1, cores - 1));
  EXPECT_TRUE(other.ends_well());
  ASSERT_EVENTUALLY(operation.runs_on(cores, cores));
}

TEST_F(Sharing, ThePlannerGetsTheShareExceptInDeterministicMode) {
  const auto planned_cores = [] { return runtime::place_operation(on_host(), {.cost = {1e11}}).cores; };
  set_deterministic(true);
  const int fixed = planned_cores();
  const MemberProcess& other = start({{"EIGENTILE_CPU_BUDGET=1"}});
  ASSERT_EVENTUALLY(other.share() == 1);
  set_deterministic(false);
  ASSERT_EVENTUALLY(planned_cores() == cores - 1);
  set_deterministic(true);
  EXPECT_EQ(planned_cores(), fixed);
}

TEST_F(Sharing, AProcessWithANarrowMaskKeepsItsCpu) {
  const int cpu = system_info().cpus.front();
  const MemberProcess& wide = start();
  const MemberProcess& narrow = start({{"taskset", "-c", std::to_string(cpu)}});
  ASSERT_EVENTUALLY(narrow.share() == 1 && wide.share() > 0 &&
                    std::ranges::count(wide.entry_or_blank().cpus, cpu) == 0);
}

TEST_F(Sharing, MoreProcessesThanCoresRunOneThreadEach) {
  for (int k = 0; k <= cores; ++k) start();
  ASSERT_EVENTUALLY(evenly_shared_by(cores + 1));
  for (const MemberProcess& member : members) EXPECT_TRUE(member.solves_again());
}

TEST_F(Sharing, AStoppedProcessLosesItsShareUntilItContinues) {
  const MemberProcess& first = start();
  const MemberProcess& second = start();
  ASSERT_EVENTUALLY(evenly_shared_by(2));
  second.signal(SIGSTOP);
  ASSERT_EVENTUALLY(first.share() == cores && second.entry_or_blank().state != State::busy);
  second.signal(SIGCONT);
  ASSERT_EVENTUALLY(evenly_shared_by(2));
}

TEST_F(Sharing, AKilledProcessIsGoneAtOnceThoughItsForkedChildLives) {
  const MemberProcess& first = start();
  const MemberProcess& parent = start({.mode = "fork"});
  ASSERT_TRUE(parent.solves_again());
  ASSERT_EVENTUALLY(evenly_shared_by(2));
  parent.signal(SIGKILL);
  ASSERT_EVENTUALLY(!parent.entry() && first.share() == cores);
}

TEST_F(Sharing, AHungProcessGivesUpItsShare) {
  const MemberProcess& hung = start({.mode = "hang"});
  ASSERT_EVENTUALLY(hung.entry().has_value());
  const MemberProcess& other = start();
  ASSERT_EVENTUALLY(other.share() == cores && hung.entry_or_blank().state == State::idle);
}

TEST_F(Sharing, AClaimThatNoLoadBacksLapses) {
  const MemberProcess& member = start();
  ASSERT_EVENTUALLY(member.share() == cores);
  runtime::ledger::Directory directory(ledger);
  runtime::ledger::Record record{.busy = 1, .claim = {.cap = cores, .mask = runtime::affinity_of(0)}};
  const auto share_beside_the_claim = [&] {
    record.heartbeat = runtime::ledger::heartbeat_clock();
    directory.publish(record);
    return member.share();
  };
  ASSERT_EVENTUALLY(share_beside_the_claim() < cores || !budget_is_all_cpus());
  ASSERT_EVENTUALLY(share_beside_the_claim() == cores);
}

TEST_F(Sharing, AutoLeavesCoresToOtherPrograms) {
  if (!budget_is_all_cpus()) GTEST_SKIP() << "needs a budget of all CPUs";
  if (!output_of("grep -q '^cpu0 [1-9]' /proc/stat")) GTEST_SKIP() << "/proc/stat counts nothing";
  const MemberProcess& member = start({.prefix = {}});
  std::vector<std::jthread> spinners(cores);
  for (std::jthread& spinner : spinners) {
    spinner = std::jthread([](const std::stop_token& stop) {
      while (!stop.stop_requested()) continue;
    });
  }
  ASSERT_EVENTUALLY(member.share() > 0 && member.share() < cores);
}

TEST_F(Sharing, WorksBetweenUsers) {
  if (getuid() != 0) GTEST_SKIP() << "needs root, to become another user";
  start();
  ASSERT_EVENTUALLY(evenly_shared_by(1));
  start({.mode = "nobody"});
  ASSERT_EVENTUALLY(evenly_shared_by(2));
}

TEST_F(Sharing, WorksBetweenContainersWithEqualPidsAndOtherClocks) {
  if (!output_of("unshare --pid --time --fork true")) GTEST_SKIP() << "may not make namespaces";
  for (const char* offset : {"1000", "2000"}) {
    start(
        {{"EIGENTILE_CPU_BUDGET=100%", "unshare", "--pid", "--time", "--monotonic", offset, "--kill-child"}});
  }
  ASSERT_EVENTUALLY(evenly_shared_by(2));
  EXPECT_EQ(std::ranges::count(read_ledger().processes, 1, &LedgerEntry::pid), 2);
}

TEST_F(Sharing, WorksUnderMpirun) {
  if (!output_of("command -v mpirun")) GTEST_SKIP() << "mpirun is not on the PATH";
  MemberProcess& job =
      start({{"EIGENTILE_CPU_BUDGET=100%", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
              "mpirun", "--host", "localhost:2", "--bind-to", "none", "-n", "2"}});
  ASSERT_EVENTUALLY(evenly_shared_by(2));
  EXPECT_TRUE(job.ends_well());
}

TEST_F(Sharing, WorksUnderTorchrunDespiteItsOmpNumThreads) {
  if (!output_of("command -v torchrun")) GTEST_SKIP() << "torchrun is not on the PATH";
  MemberProcess& job =
      start({{"torchrun", "--nnodes=1", "--nproc-per-node=2", "--master-addr=127.0.0.1", "--no-python"}});
  // The budget is "auto" here, so a busy machine may make the shares smaller.
  const auto has_all_as_cap_and_half_as_share = [&](const LedgerEntry& process) {
    return process.cap == cores && process.share > 0 && process.share <= (cores + 1) / 2;
  };
  ASSERT_EVENTUALLY(std::ranges::count_if(read_ledger().processes, has_all_as_cap_and_half_as_share) == 2);
  EXPECT_TRUE(job.ends_well());
}

TEST_F(Sharing, GoesOnWhenTheLedgerIsDeletedAndThenRejoins) {
  start();
  start();
  ASSERT_EVENTUALLY(evenly_shared_by(2));
  std::error_code ignored;
  fs::remove_all(ledger, ignored);
  for (const MemberProcess& member : members) EXPECT_TRUE(member.solves_again());
  ASSERT_EVENTUALLY(evenly_shared_by(2));
  for (MemberProcess& member : members) EXPECT_TRUE(member.ends_well());
}

TEST_F(Sharing, AnUnusableLedgerLeavesTheWholeBudgetAndInfoSaysWhy) {
  folder.write("file", "");
  for (const auto& [path, reason] :
       {std::pair("no/such/parent", "cannot make the directory"), std::pair("file", "a link or a file")}) {
    ledger = folder.path() / path;
    set_ledger(ledger.string());
    EXPECT_EQ(runtime::place_unknown_work(on_host()).cores, cores);
    EXPECT_TRUE(start().solves_again());
    EXPECT_NE(command_line("info").find(reason), std::string::npos) << command_line("info");
  }
}

TEST_F(Sharing, AReadOnlyLedgerLeavesTheWholeBudget) {
  in_fresh_process([&] {
    fs::create_directory(ledger);
    fs::permissions(ledger, fs::perms(0555));
    const bool is_root = getuid() == 0;
    ASSERT_TRUE(!is_root || seteuid(65534) == 0);
    EXPECT_EQ(why_ledger_is_unusable(), "cannot make a record: Permission denied");
    EXPECT_EQ(runtime::place_unknown_work(on_host()).cores, cores);
    ASSERT_TRUE(!is_root || seteuid(0) == 0);
    fs::remove_all(folder.path());
  });
}

TEST_F(Sharing, BadRecordsAreIgnoredAndInfoSaysSo) {
  folder.write("ledger/0123456789abcdef.record", "nonsense");
  folder.write("ledger/fedcba9876543210.record", "eigentil, but of a later year");
  MemberProcess& member = start();
  ASSERT_EVENTUALLY(member.share() == cores);
  EXPECT_TRUE(member.ends_well());
  const std::string info = command_line("info");
  EXPECT_NE(info.find("ignoring 1 record: corrupt"), std::string::npos) << info;
  EXPECT_NE(info.find("ignoring 1 record: of another version"), std::string::npos) << info;
}

TEST_F(Sharing, TopShowsEachProcess) {
  const MemberProcess& member = start({{"EIGENTILE_CPU_BUDGET=1"}});
  const std::string row =
      std::to_string(member.pid()) + "  ledger_member    busy       1      1        0  -  ";
  ASSERT_EVENTUALLY(command_line("top --once").find(row) != std::string::npos);
}

TEST_F(Sharing, SmallCallsStayOutOfTheLedgerAndAnIdleProcessIsSilent) {
  eigh(Matrix<double>{{2, 1}, {1, 2}});
  EXPECT_FALSE(fs::exists(ledger));
  runtime::place_unknown_work(on_host());
  ASSERT_EVENTUALLY(read_ledger().processes.at(0).state == State::idle);
  std::this_thread::sleep_for(100ms);
  const fs::path record = fs::directory_iterator(ledger)->path();
  const auto written = fs::last_write_time(record);
  EXPECT_LT(cores_used([] { std::this_thread::sleep_for(1s); }), 0.02);
  EXPECT_EQ(fs::last_write_time(record), written);
}

TEST_F(Sharing, ScopedBudgetsNestAndMayEndInAnyOrder) {
  std::optional<ScopedCpuBudget> outer(1);
  EXPECT_EQ(Operation("inside").wait().cpu_budget, 1);
  {
    const ScopedCpuBudget inner("2");
    EXPECT_EQ(cpu_budget(), 2);
  }
  EXPECT_EQ(cpu_budget(), 1);
  {
    const ScopedCpuBudget later(0);
    outer.reset();
    EXPECT_EQ(cpu_budget(), 0);
  }
  EXPECT_TRUE(throws<InvalidArgument>("EIGENTILE_CPU_BUDGET", [] { const ScopedCpuBudget bad(-1); }));
  EXPECT_EQ(cpu_budget(), cores);
}

TEST_F(Sharing, ABadLedgerSettingNamesItsVariable) {
  for (const char* text : {"", "0", "OFF"}) {
    EXPECT_TRUE(throws<InvalidArgument>("EIGENTILE_LEDGER", [&] { set_ledger(text); })) << text;
  }
}

}  // namespace
}  // namespace eigentile::test
