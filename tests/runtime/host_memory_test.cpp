#include "runtime/memory/host_memory.hpp"

#include <cmath>

#include "tests/support/backend.hpp"
#include "tests/support/process.hpp"

namespace eigentile::test {
namespace {

using runtime::host_memory_capacity;

TEST(HostMemory, IsTheTightestLimitPlusSwap) {
  const TemporaryDirectory root;
  EXPECT_TRUE(std::isinf(host_memory_capacity(root.path())));
  root.write("proc/meminfo", "MemTotal:  1000 kB\nHugePages_Total:  0\nSwapTotal:  24 kB\n");
  EXPECT_EQ(host_memory_capacity(root.path()), 1 << 20);

  root.write("proc/self/cgroup", "4:memory:/docker/abc\n0::/jobs/mine\n");
  root.write("sys/fs/cgroup/jobs/mine/memory.max", "max\n");
  root.write("sys/fs/cgroup/jobs/memory.max", "5000\n");
  EXPECT_EQ(host_memory_capacity(root.path()), 5000 + 24 * 1024);
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n");
  EXPECT_EQ(host_memory_capacity(root.path()), 3000 + 24 * 1024);
}

TEST(HostMemory, RefusesWhatOnlyOvercommitWouldGrant) {
  // Either alone passes the kernel's check. Neither is ever written.
  const auto over_half = static_cast<Index>(0.6 * host_memory_capacity("/") / sizeof(float));
  EXPECT_TRUE(throws<OutOfMemory>("bytes of host memory", [&] {
    const Matrix<float> first(over_half, 1);
    const Matrix<float> second(over_half, 1);
  }));
}

}  // namespace
}  // namespace eigentile::test
