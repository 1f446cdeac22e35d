#include "runtime/cores/ledger/foreign_load.hpp"

#include <gtest/gtest.h>

#include <sstream>

namespace eigentile::runtime::ledger {
namespace {

TEST(ProcStat, CountsOnlyWorkOnTheCpusAskedFor) {
  std::istringstream text(
      "cpu  9000 9000 9000 9000\ncpu0 100 20 30 7777 7777 0 0 7777\ncpu1 5000 0 0 0\ncpu2 50 0 0 0\n"
      "cpu99999 1 1 1 1\nintr 1 2 3\n");
  EXPECT_EQ(busy_seconds(text, 0b101) * static_cast<double>(sysconf(_SC_CLK_TCK)), 200);
}

class ForeignLoadOnSixteenCpus : public testing::Test {
 protected:
  /// Lets one window pass in which the kernel counts `total` busy cores, and a member reports `own`.
  int after_window(double total, double own) {
    constexpr double seconds = 0.25;
    load.observe(records, mask, now, [&] { return busy; });
    now += std::chrono::milliseconds(250);
    busy += total * seconds;
    records["member"].cpu_nanoseconds += static_cast<std::uint64_t>(own * seconds * 1e9);
    load.observe(records, mask, now, [&] { return busy; });
    return load.cores();
  }

  const CpuSet mask = 0xffff;
  Records records{{"member", {.cpu_nanoseconds = 123'000'000'000, .claim = {.mask = mask}}}};
  ForeignLoad load;
  Clock::time_point now;
  double busy = 1000;
};

TEST_F(ForeignLoadOnSixteenCpus, IsNoneOnAQuietMachineOrIfTheKernelCountsNothing) {
  for (int window = 0; window < 4; ++window) EXPECT_EQ(after_window(16, 15.4), 0);
  for (int window = 0; window < 4; ++window) EXPECT_EQ(after_window(0, 16), 0);
}

TEST_F(ForeignLoadOnSixteenCpus, IgnoresABurstAndFollowsLastingLoad) {
  EXPECT_EQ(after_window(16, 8), 0);
  EXPECT_EQ(after_window(16, 16), 0);
  EXPECT_EQ(after_window(16, 12.8), 0);
  EXPECT_EQ(after_window(16, 12.8), 3);
  EXPECT_EQ(after_window(16, 12), 3);
  EXPECT_EQ(after_window(16, 12), 4);
  EXPECT_EQ(after_window(15.8, 12), 4);
  EXPECT_EQ(after_window(12, 12), 0);
}

TEST_F(ForeignLoadOnSixteenCpus, IsNotHiddenByAMemberOnOtherCpus) {
  records["member"].claim.mask = mask << 16;
  after_window(4, 16);
  EXPECT_EQ(after_window(4, 16), 4);
}

}  // namespace
}  // namespace eigentile::runtime::ledger
