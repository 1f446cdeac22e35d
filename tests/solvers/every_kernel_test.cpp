// The smallest problems that reach each CUDA kernel with several blocks or warps. compute-sanitizer's
// racecheck would take hours over the other tests.
#include "kernels/batch/solvers.hpp"
#include "tests/solvers/properties.hpp"
#include "tests/support/older_gpus.hpp"

namespace eigentile::test {
namespace {

class EveryKernel : public SettingsTest, public testing::WithParamInterface<Precision> {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU();
    set_cpu_budget(0);
  }

  static Dense noise(Index rows, Index cols, unsigned seed = 1) {
    return GetParam().round(gaussian(rows, cols, GetParam().complex, seed));
  }
  static Dense hermitian(Index order, unsigned seed = 1) {
    return GetParam().round(hermitian_part(noise(order, order, seed)));
  }
  static testing::AssertionResult alone(Holds holds, const Dense& a, std::optional<Tiling> tiling = {}) {
    return holds(GetParam(), {{a}}, {Form::alone, tiling, Device::gpu(), 1});
  }
  static testing::AssertionResult in_a_batch(Holds holds, const Dense& a) {
    return holds(GetParam(), {{a, a}}, {Form::batch, Tiling{0, 2}, Device::gpu()});
  }
};

INSTANTIATE_TEST_SUITE_P(, EveryKernel, testing::ValuesIn(precisions),
                         [](const auto& info) { return info.param.name; });

TEST_P(EveryKernel, ReductionOnChip) { EXPECT_TRUE(alone(eigh_holds, hermitian(34))); }

TEST_P(EveryKernel, Jacobi) {
  EXPECT_TRUE(alone(eigh_holds, hermitian(13)));
  EXPECT_TRUE(alone(svd_holds, noise(11, 11)));
}

TEST_P(EveryKernel, ReductionInTwoStages) {
  EXPECT_TRUE(alone(eigh_holds, hermitian(70), Tiling{0, 64}));
  EXPECT_TRUE(alone(svd_holds, noise(40, 37)));
}

/// Cholesky QR, and Householder's where equal columns defeat that.
TEST_P(EveryKernel, Panels) {
  const Dense a = noise(530, 34);
  EXPECT_TRUE(alone(qr_holds, a));
  EXPECT_TRUE(alone(qr_holds, generate(530, 4, [&](Index i, Index j) { return a(i, j / 2); })));
}

/// The least size at which GEMM is split, and the forms of the tensor cores' kernels that are not Hopper's.
TEST_P(EveryKernel, OnTensorCores) {
  EXPECT_TRUE(alone(qr_holds, noise(1100, 520)));
  policy.most_of_a_gpu = like_a100(2);
  EXPECT_TRUE(alone(svd_holds, noise(170, 165)));
}

/// A panel that is too tall for its blocks' registers, and bulges' reflectors without tensor cores.
TEST_P(EveryKernel, OfASmallGpu) {
  policy.most_of_a_gpu = like_t4(1);
  EXPECT_TRUE(alone(qr_holds, generate(530, 4, [](Index i, Index) { return Number(i % 2); })));
  EXPECT_TRUE(alone(svd_holds, noise(35, 35)));
}

TEST_P(EveryKernel, LeastSquares) {
  EXPECT_TRUE(alone(lstsq_holds, noise(40, 33)));
  EXPECT_TRUE(in_a_batch(lstsq_holds, noise(12, 5)));
  EXPECT_TRUE(alone(lstsq_holds, noise(3, 130), Tiling{0, 2}));
  EXPECT_TRUE(in_a_batch(lstsq_holds, noise(3, 130)));
}

TEST_P(EveryKernel, BatchedQr) {
  for (const auto& [rows, cols] :
       {std::pair(2, 2), {3, 3}, {7, 7}, {17, 17}, {70, 70}, {1025, 3}, {1025, 34}})
    EXPECT_TRUE(in_a_batch(qr_holds, noise(rows, cols)));
}

TEST_P(EveryKernel, BatchedEigh) {
  for (const Index n : {Index{3}, Index{5}, Index{33}, kernels::batch::largest_iterated_order + 1})
    EXPECT_TRUE(in_a_batch(eigh_holds, hermitian(n)));
}

TEST_P(EveryKernel, BatchedSvd) {
  for (const auto& [rows, cols] : {std::pair(3, 3), {4, 6}, {34, 33}})
    EXPECT_TRUE(in_a_batch(svd_holds, noise(rows, cols)));
}

TEST_P(EveryKernel, BatchedEig) { EXPECT_TRUE(in_a_batch(eig_holds, noise(33, 33))); }

using EveryKernelOfMatmul = BackendTest;
ON_BACKENDS(EveryKernelOfMatmul, Backend::gpu);

TEST_P(EveryKernelOfMatmul, TinyAndSkinny) {
  for_each_scalar([]<class T>() {
    for (const auto& [m, k, n] : {std::array<Index, 3>{5, 5, 5}, {3, 5000, 2}, {7, 5000, 8}, {5000, 3, 4}}) {
      const Dense a = random<T>(m, k);
      const Dense b = random<T>(k, n, 2);
      const Dense c = widen(matmul(narrow<T>(a, device()), narrow<T>(b, device())));
      EXPECT_TRUE(within(2, norm(c - a * b), static_cast<double>(k) * norm(a) * norm(b) * epsilon<T>));
    }
  });
}

}  // namespace
}  // namespace eigentile::test
