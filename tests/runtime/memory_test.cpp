#include <map>

#include "runtime/memory/memory_pool.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/ratios.hpp"

namespace eigentile::test {
namespace {

using runtime::Buffer;
using runtime::MemoryPool;

constexpr std::size_t kib = 1024;

/// A pool with a cache of 8 KiB, over a source of 16 KiB.
class Pool : public testing::Test {
 protected:
  std::size_t taken = 0;
  int allocations = 0;
  MemoryPool& pool = *new MemoryPool("test memory",
                                     {[this](std::size_t bytes) -> void* {
                                        if (taken + bytes > 16 * kib) return nullptr;
                                        taken += bytes;
                                        ++allocations;
                                        return operator new(bytes);
                                      },
                                      [this](void* memory, std::size_t bytes) {
                                        taken -= bytes;
                                        operator delete(memory);
                                      }},
                                     8 * kib);
};

TEST_F(Pool, ReusesBlocksAndBoundsItsCache) {
  for (int k = 0; k < 10; ++k) pool.allocate(4 * kib - k);
  EXPECT_EQ(allocations, 1);
  {
    const std::array<Buffer, 3> held{pool.allocate(4 * kib), pool.allocate(4 * kib), pool.allocate(4 * kib)};
  }
  EXPECT_EQ(pool.usage().in_use, 0);
  EXPECT_EQ(pool.usage().peak, 12 * kib);
  EXPECT_EQ(pool.usage().cached, 8 * kib);
  EXPECT_EQ(taken, 8 * kib);
}

TEST_F(Pool, GivesUpItsCacheBeforeItFails) {
  pool.allocate(8 * kib);
  const Buffer all = pool.allocate(16 * kib);
  EXPECT_TRUE(
      throws<OutOfMemory>("1024 bytes of test memory beside the 16384 in use", [&] { pool.allocate(kib); }));
  EXPECT_EQ(pool.usage().in_use, 16 * kib);
}

TEST_F(Pool, AtItsLimitHandsOutTheSmallestBlockWithinTheSlack) {
  {
    const std::array<Buffer, 2> held{pool.allocate(3 * kib), pool.allocate(4 * kib)};
  }
  Buffer reused = MemoryPool::reserve(pool.allocate(2 * kib, 8 * kib, 2 * kib));
  EXPECT_EQ(allocations, 2);
  EXPECT_EQ(pool.usage().in_use, 3 * kib);
  EXPECT_EQ(pool.reserved(), 3 * kib);
  const Buffer fresh = pool.allocate(2 * kib, 8 * kib, kib);
  EXPECT_EQ(allocations, 3);
  EXPECT_EQ(taken, 5 * kib);
  reused.reset();
  EXPECT_EQ(pool.reserved(), 0);
}

TEST_F(Pool, CountsItsCacheAgainstALimit) {
  pool.allocate(4 * kib);
  const Buffer held = pool.allocate(6 * kib, 8 * kib);
  EXPECT_EQ(taken, 6 * kib);
  EXPECT_TRUE(
      throws<OutOfMemory>("EIGENTILE_GPU_MEMORY allows 8192", [&] { pool.allocate(4 * kib, 8 * kib); }));
}

using Memory = BackendTest;
ON_EVERY_BACKEND(Memory);

TEST_P(Memory, AllIsBackWhenACallReturnsOrFails) {
  const Matrix<double> a = narrow<double>(random<double>(150, 150), device());
  const Matrix<double> bad = narrow<double>(std::nan("") * identity(150, 150), device());
  const auto in_use = [] { return std::pair(memory_usage().in_use, memory_usage(Device::gpu()).in_use); };
  const auto before = in_use();
  for (int k = 0; k < 5; ++k) {
    svd(a);
    EXPECT_EQ(in_use(), before);
    EXPECT_THROW(eigh(bad), NonFiniteInput);
    EXPECT_EQ(in_use(), before);
  }
  release_cached_memory();
  EXPECT_EQ(memory_usage(device()).cached, 0);
}

using GpuMemory = SettingsTest;

TEST_F(GpuMemory, OverTheLimitGpuDataFailsAndHostDataGoesToTheCpus) {
  SKIP_WITHOUT_GPU();
  const Matrix<double> a = narrow<double>(hermitian_part(random<double>(1000, 1000)));
  const Matrix<double> on_gpu = a.to(Device::gpu());
  set_gpu_memory_limit(std::size_t{20} << 20);  // enough to stream, which GPU data does not
  EXPECT_TRUE(throws<OutOfMemory>("EIGENTILE_GPU_MEMORY", [&] { eigh(on_gpu); }));

  set_gpu_memory_limit(std::size_t{10} << 20);  // too little for one task
  EXPECT_TRUE(valid(widen(a), eigh(a)));
  EXPECT_EQ(last_report().gpu_tasks, 0);
  set_cpu_budget(0);
  EXPECT_TRUE(throws<OutOfMemory>("the smallest tasks need", [&] { eigh(a); }));
}

}  // namespace
}  // namespace eigentile::test
