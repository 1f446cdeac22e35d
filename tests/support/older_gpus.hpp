// Limits under which a newer GPU takes the paths of an older one.
#pragma once

#include <gtest/gtest.h>

#include "tests/support/policy.hpp"

namespace eigentile::test {

constexpr GpuLimits like_a100(int multiprocessors) { return {multiprocessors, 163 << 10, 80, true}; }
constexpr GpuLimits like_rtx_3090(int multiprocessors) { return {multiprocessors, 99 << 10, 86, false}; }
constexpr GpuLimits like_t4(int multiprocessors) { return {multiprocessors, 64 << 10, 75, false}; }

/// Runs `test` on the GPU as it is, with only a few of its multiprocessors, and as each older one.
void for_each_gpu(const auto& test) {
  const GpuLimits whole = policy.most_of_a_gpu;
  GpuLimits few = whole;
  few.multiprocessors = 3;
  for (const GpuLimits limits : {few, like_a100(7), like_rtx_3090(82), like_t4(5), whole}) {
    SCOPED_TRACE(testing::Message() << limits.multiprocessors << " multiprocessors, capability "
                                    << limits.compute_capability);
    policy.most_of_a_gpu = limits;
    test();
  }
}

}  // namespace eigentile::test
