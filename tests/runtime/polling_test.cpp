#include "runtime/gpu/polling.hpp"

#include <gtest/gtest.h>

namespace eigentile::runtime {
namespace {

TEST(Polling, AWaitingThreadIsAwakeWhenTheJobsAreDue) {
  constexpr double oversleeping = 100e-6;
  for (double remaining : {300e-6, 1e-3, 0.01, 1.0}) {
    while (waiting_pause(remaining) > 0) remaining -= waiting_pause(remaining) + oversleeping;
    EXPECT_GT(remaining, 0);
  }
}

TEST(Polling, OnlyAWaitingThreadSpinsAndOnlyForAMoment) {
  for (const double remaining : {-10.0, -300e-6, 300e-6, 10.0}) EXPECT_GT(waiting_pause(remaining), 0);
  EXPECT_EQ(waiting_pause(0), 0);
  EXPECT_GT(sleeping_pause(0), 0);
}

}  // namespace
}  // namespace eigentile::runtime
