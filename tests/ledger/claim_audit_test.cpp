#include "runtime/cores/ledger/claim_audit.hpp"

#include <gtest/gtest.h>

namespace eigentile::runtime::ledger {
namespace {

class ClaimAuditOnSixteenCpus : public testing::Test {
 protected:
  void SetUp() override { join("rival"); }

  void join(const std::string& name) { records[name] = records["own"]; }

  /// Lets windows pass in which the kernel counts `total` busy cores, this process uses `own`, and every
  /// other reports `reported`.
  bool unbacked_after(int windows, double total, double own, double reported) {
    constexpr double seconds = 0.25;
    for (int window = 0; window < windows; ++window) {
      audit.observe(records, "own", now, [&] { return busy; });
      now += std::chrono::milliseconds(250);
      busy += total * seconds;
      for (auto& [name, record] : records)
        record.cpu_nanoseconds +=
            static_cast<std::uint64_t>((name == "own" ? own : reported) * seconds * 1e9);
      audit.observe(records, "own", now, [&] { return busy; });
    }
    return audit.is_unbacked("rival");
  }

  Records records{{"own", {.busy = 1, .claim = {.cap = 16, .mask = 0xffff}}}};
  ClaimAudit audit;
  Clock::time_point now = Clock::now();
  double busy = 1000;
};

TEST_F(ClaimAuditOnSixteenCpus, AnIdleClaimLapsesWithinASecondAndReturnsWithItsLoad) {
  EXPECT_FALSE(unbacked_after(2, 8, 8, 0));
  EXPECT_TRUE(unbacked_after(1, 8, 8, 0));
  EXPECT_TRUE(unbacked_after(20, 16, 16, 0));
  EXPECT_FALSE(unbacked_after(1, 16, 11, 5));
  EXPECT_FALSE(audit.is_unbacked("own"));
}

TEST_F(ClaimAuditOnSixteenCpus, TimeThatTheKernelHasNotSeenBacksNothing) {
  EXPECT_TRUE(unbacked_after(3, 8.1, 8, 8));
  EXPECT_TRUE(unbacked_after(20, 16, 15.6, 8));
}

TEST_F(ClaimAuditOnSixteenCpus, OtherProgramsDoNotBackAClaimThatReportsNoTime) {
  EXPECT_TRUE(unbacked_after(3, 16, 8, 0));
}

TEST_F(ClaimAuditOnSixteenCpus, OneThreadBacksAClaimEvenIfTheKernelCountsNothing) {
  EXPECT_FALSE(unbacked_after(20, 9, 8, 1));
  EXPECT_FALSE(unbacked_after(20, 0, 8, 1));
  EXPECT_TRUE(unbacked_after(3, 0, 8, 0));
}

TEST_F(ClaimAuditOnSixteenCpus, ACrowdBacksItsClaimsWithLittleEach) {
  for (int k = 0; k < 638; ++k) join(std::to_string(k));
  EXPECT_FALSE(unbacked_after(5, 16, 0.025, 0.025));
}

}  // namespace
}  // namespace eigentile::runtime::ledger
