// Every solver within the limits of GPUs much smaller than the one at hand.
#include "tests/batch/members.hpp"
#include "tests/support/older_gpus.hpp"

namespace eigentile::test {
namespace {

class SmallGpuAccuracy : public SettingsTest, public testing::WithParamInterface<GpuLimits> {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU();
    set_cpu_budget(0);
    policy.most_of_a_gpu = GetParam();
  }
};

INSTANTIATE_TEST_SUITE_P(, SmallGpuAccuracy,
                         testing::Values(like_t4(1), like_rtx_3090(3), like_t4(14), like_a100(5)));

TEST_P(SmallGpuAccuracy, OneMatrix) {
  for_each_scalar([]<class T>() {
    for (const Index n : {30, 150}) {
      const Matrix<T> hermitian = narrow<T>(hermitian_part(random<T>(n, n)), Device::gpu());
      EXPECT_TRUE(valid(widen(hermitian), eigh(hermitian)));
      EXPECT_TRUE(valid(widen(hermitian), svd(hermitian)));
    }
    const Matrix<T> tall = narrow<T>(random<T>(4000, 40), Device::gpu());
    EXPECT_TRUE(valid(widen(tall), qr(tall)));
  });
}

TEST_P(SmallGpuAccuracy, Batch) {
  using T = std::complex<double>;
  const Members members = random_members<T>(2, 130, 130, true);
  const Batch<T> a = stack<T>(members, Device::gpu());
  EXPECT_TRUE(valid(members, eigh(a, {}, in_chunks_of(2))));
  EXPECT_TRUE(valid(members, svd(a, SvdMode::full, in_chunks_of(2))));
  EXPECT_TRUE(valid(members, qr(a, QrMode::reduced, in_chunks_of(2))));
  EXPECT_TRUE(valid(members, eig(a)));
}

/// The SVD reduces the last columns in shared memory, and the first outside it.
TEST_P(SmallGpuAccuracy, BatchJustBeyondSharedMemory) {
  for (const auto& [rows, cols] : {std::pair(120, 120), {150, 101}, {90, 140}}) {
    const Members members = random_members<double>(2, rows, cols, false);
    const Batch<double> a = stack<double>(members, Device::gpu());
    EXPECT_TRUE(valid(members, qr(a, QrMode::reduced, in_chunks_of(2))));
    EXPECT_TRUE(valid(members, qr(a, QrMode::complete, in_chunks_of(2))));
    EXPECT_TRUE(valid(members, svd(a, SvdMode::thin, in_chunks_of(2))));
    EXPECT_TRUE(valid(members, svd(a, SvdMode::full, in_chunks_of(2))));
  }
}

/// The more members there are for each multiprocessor, the narrower are their panels.
TEST_P(SmallGpuAccuracy, QrOfManyMembers) {
  for_each_scalar([]<class T>() {
    const Members members = random_members<T>(24, 37, 35);
    EXPECT_TRUE(valid(members, qr(stack<T>(members, Device::gpu()), QrMode::complete, in_chunks_of(24))));
  });
}

/// In 64 KiB a part of the triangle fits, and for the widest type not even the reduction's vectors.
TEST_P(SmallGpuAccuracy, BatchBeyondSharedMemory) {
  for_each_scalar([]<class T>() {
    const Members members = random_members<T>(2, 230, 230, true);
    EXPECT_TRUE(valid(members, eigh(stack<T>(members, Device::gpu()), {}, in_chunks_of(2))));
  });
}

}  // namespace
}  // namespace eigentile::test
