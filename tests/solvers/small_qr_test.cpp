// qr_factor and qr_raw of a matrix that one core factors in one task.
#include "tests/support/backend.hpp"
#include "tests/support/ratios.hpp"
#include "tests/support/test_matrices.hpp"

namespace eigentile::test {
namespace {

using SmallQr = BackendTest;
ON_BACKENDS(SmallQr, Backend::cpu);

TEST_P(SmallQr, IsOneTaskUnlessItIsWideOrSeveralPanels) {
  const auto tasks_for = [](Index rows, Index cols) {
    qr_factor(random<double>(rows, cols));
    return last_report().cpu_tasks;
  };
  EXPECT_EQ(tasks_for(8, 8), 1);
  EXPECT_EQ(tasks_for(100, 32), 1);
  EXPECT_GT(tasks_for(100, 33), 1);
  EXPECT_GT(tasks_for(7, 8), 1);
}

TEST_P(SmallQr, HoldsAndHasTheBitsOfTheTiledAlgorithm) {
  for_each_scalar([]<class T>() {
    const Execution one_tile{.tiling = Tiling{0, 32}};
    for (const auto& [rows, cols] : {std::pair(1, 1), std::pair(8, 8), std::pair(47, 32)}) {
      for (const auto& [name, entries] : test_matrices({rows, cols, is_complex<T>, false, epsilon<T>})) {
        for (const double scale : test_scales<T>()) {
          SCOPED_TRACE(testing::Message() << name << ", " << rows << " x " << cols << ", scale " << scale);
          const Matrix<T> a = narrow<T>(scale * entries);
          const QrFactors<T> factors = qr_factor(a);
          const Matrix<T> q = apply_q(factors, Side::left, Op::none, narrow<T>(identity(rows, cols)));
          EXPECT_TRUE(valid_qr(widen(a), widen(q), widen(factors.r), epsilon<T>));
          EXPECT_TRUE(std::ranges::equal(factors.r, qr_factor(a, one_tile).r));
          EXPECT_TRUE(std::ranges::equal(qr_raw(a).h, qr_raw(a, one_tile).h));
        }
      }
    }
  });
}

TEST_P(SmallQr, ReadsRowMajorInputAndRefusesNaN) {
  const std::array<double, 6> entries{3, 1, 4, 2, 0, 0};
  const Matrix<double> r = qr_factor(row_major(entries.data(), 3, 2)).r;
  EXPECT_TRUE(close(widen(r), Dense{{-5, -2.2}, {0, 0.4}}, 4 * epsilon<double>));
  EXPECT_THROW(qr_factor(Matrix<double>{{1}, {std::nan("")}}), NonFiniteInput);
}

}  // namespace
}  // namespace eigentile::test
