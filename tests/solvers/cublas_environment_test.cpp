// Variables with which a user lets cuBLAS trade accuracy for speed must not reach our products.
#include <cstdlib>

#include "tests/support/backend.hpp"
#include "tests/support/cholesky.hpp"
#include "tests/support/process.hpp"
#include "tests/support/ratios.hpp"

namespace eigentile::test {
namespace {

/// The largest error of an entry over the largest entry, which TF32 raises to thousands of epsilons.
testing::AssertionResult has_full_precision(const Dense& found, const Dense& expected, double epsilon) {
  const auto largest = [](const Dense& a) { return norm(a.reshaped(1, a.size())); };
  return within(100, largest(found - expected), largest(expected) * epsilon);
}

/// cuSOLVER has handles of cuBLAS of its own, which only a large matrix makes it use.
template <class T>
testing::AssertionResult cholesky_has_full_precision() {
  constexpr Index n = 3000;
  const Dense v = random<T>(n, 1);
  const Matrix<T> a = narrow<T>(
      generate(n, n, [&](Index i, Index j) { return v[i] * std::conj(v[j]) + (i == j ? 10.0 : 0.0); }));
  const TiledMatrix<T> factor(a.to(Device::gpu()));
  cholesky_on_gpu(factor);
  const Dense both = widen(factor);
  const Dense lower = generate(n, n, [&](Index i, Index j) { return i >= j ? both(i, j) : 0; });
  const Range all{0, n};
  const Range last{n - 8, n};
  return has_full_precision(lower * adjoint(block(lower, last, all)), block(widen(a), all, last), epsilon<T>);
}

TEST(CublasEnvironment, DoesNotLowerTheAccuracy) {
  // Asking CUDA would keep the child from using it.
  if (!std::filesystem::exists("/dev/nvidiactl")) GTEST_SKIP() << "no GPU was found";
  in_fresh_process([] {
    for (const auto& [name, value] : {std::pair("NVIDIA_TF32_OVERRIDE", "1"),
                                      {"CUBLAS_EMULATE_SINGLE_PRECISION", "1"},
                                      {"CUBLAS_EMULATE_DOUBLE_PRECISION", "1"},
                                      {"CUBLAS_EMULATION_STRATEGY", "eager"},
                                      {"CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT", "8"}})
      setenv(name, value, 1);
    for_each_scalar([]<class T>() {
      constexpr Index n = 640;
      const Dense a = random<T>(n, n);
      const Matrix<T> on_gpu = narrow<T>(a, Device::gpu());
      const Dense gram = adjoint(a) * a;
      EXPECT_TRUE(has_full_precision(widen(matmul(on_gpu.view().adjoint(), on_gpu)), gram, epsilon<T>));
      const Qr<T> factors = qr(on_gpu);
      EXPECT_TRUE(has_full_precision(widen(factors.q) * widen(factors.r), a, epsilon<T>));

      EXPECT_TRUE(cholesky_has_full_precision<T>());
    });
  });
}

}  // namespace
}  // namespace eigentile::test
