// The accuracy ratios: every solver, test matrix, type, scale, tiling and back end.
#include "tests/support/backend.hpp"
#include "tests/support/ratios.hpp"
#include "tests/support/test_matrices.hpp"

namespace eigentile::test {
namespace {

const Execution planned{};
const Execution tiny{.tiling = Tiling{5, 7}};
const Execution ragged{.tiling = Tiling{37, 20}};

class Accuracy : public BackendTest {
 protected:
  /// Calls `check(a, input, execution)`. The planner's tiling meets every scale; the others, which are far
  /// slower, take the scales in turn.
  template <class T>
  static void sweep(Index rows, Index cols, bool hermitian, const auto& check) {
    const std::vector<double> scales = test_scales<T>();
    std::size_t turn = 0;
    for (const auto& [name, entries] : test_matrices({rows, cols, is_complex<T>, hermitian, epsilon<T>})) {
      const auto run = [&](double scale, const Execution& execution, const char* tiling) {
        SCOPED_TRACE(testing::Message()
                     << name << ", " << rows << " x " << cols << ", times " << scale << ", " << tiling);
        const Matrix<T> input = narrow<T>(scale * entries, device());
        check(widen(input), input, execution);
        // One task, as which a small problem of least squares is planned, cannot be on both sides.
        if (GetParam() != Backend::both || last_report().cpu_tasks + last_report().gpu_tasks > 1)
          expect_placement();
      };
      for (const double scale : scales) run(scale, planned, "planned");
      run(scales[++turn % scales.size()], ragged, "ragged tiles");
      if (GetParam() == Backend::cpu || turn % 4 == sizeof(T) / 4 % 3 + (is_complex<T> ? 1 : 0)) {
        run(scales[(turn + 1) % scales.size()], tiny, "tiny tiles");
      }
    }
  }

  /// Gaussian matrices with orders on both sides of the kernels' widths.
  template <class T>
  static void over_orders(const auto& check) {
    for (const Index n : {1, 2, 3, 4, 31, 32, 33, 34, 63, 64, 65, 66, 97, 129, 257, 300}) {
      SCOPED_TRACE(testing::Message() << "order " << n);
      check(n, planned);
      if (n < 100) check(n, Execution{.tiling = Tiling{0, n < 5 ? 1 : 16}});
    }
  }
};
ON_EVERY_BACKEND(Accuracy);

TEST_P(Accuracy, Qr) {
  for_each_scalar([]<class T>() {
    for (const auto& [rows, cols] : {std::pair(83, 45), std::pair(34, 50)}) {
      sweep<T>(rows, cols, false, [](const Dense& a, const Matrix<T>& input, const Execution& execution) {
        // As planned, so small a matrix is one task, which the panels of a whole tile never see.
        EXPECT_TRUE(execution.tiling || valid(a, qr(input, QrMode::reduced, {.tiling = Tiling{}})));
        EXPECT_TRUE(valid(a, qr(input, QrMode::reduced, execution)));
      });
    }
  });
}

TEST_P(Accuracy, Eigh) {
  for_each_scalar([]<class T>() {
    sweep<T>(71, 71, true, [](const Dense& a, const Matrix<T>& input, const Execution& execution) {
      const Eigh<T> result = eigh(input, {}, execution);
      EXPECT_TRUE(valid(a, result));
      EXPECT_TRUE(close(widen(eigvalsh(input, {}, execution)), widen(result.values), 50 * 71 * epsilon<T>));
    });
  });
}

TEST_P(Accuracy, Svd) {
  for_each_scalar([]<class T>() {
    for (const auto& [rows, cols] : {std::pair(73, 68), std::pair(21, 50)}) {
      sweep<T>(rows, cols, false, [](const Dense& a, const Matrix<T>& input, const Execution& execution) {
        const Svd<T> result = svd(input, SvdMode::thin, execution);
        EXPECT_TRUE(valid(a, result));
        EXPECT_TRUE(close(widen(svdvals(input, execution)), widen(result.s), 50 * 73 * epsilon<T>));
      });
    }
  });
}

TEST_P(Accuracy, Lstsq) {
  for_each_scalar([]<class T>() {
    for (const auto& [rows, cols] : {std::pair(60, 36), std::pair(22, 41)}) {
      sweep<T>(rows, cols, false, [](const Dense& a, const Matrix<T>& input, const Execution& execution) {
        // As large as a, so that the solution is representable.
        const double size = norm(1e-3 * a) == 0 ? 1 : 10 * norm(1e-3 * a);
        const Matrix<T> b = narrow<T>(size * random<T>(a.rows(), 3, 5), device());
        EXPECT_TRUE(valid_lstsq(a, widen(b), widen(lstsq(input, b, {}, execution).x), epsilon<T>));
      });
    }
  });
}

TEST_P(Accuracy, EveryOrder) {
  for_each_scalar([]<class T>() {
    over_orders<T>([](Index n, const Execution& execution) {
      const Dense a = random<T>(n + n / 3, n);
      EXPECT_TRUE(valid(a, qr(narrow<T>(a, device()), QrMode::complete, execution)));
      EXPECT_TRUE(valid(a, svd(narrow<T>(a, device()), SvdMode::full, execution)));
      const Matrix<T> hermitian = narrow<T>(hermitian_part(random<T>(n, n)), device());
      EXPECT_TRUE(valid(widen(hermitian), eigh(hermitian, {}, execution)));
    });
  });
}

TEST_P(Accuracy, LargeEnoughForManyBlocksAndPipelines) {
  const Matrix<float> a = narrow<float>(hermitian_part(random<float>(1100, 1100)), device());
  EXPECT_TRUE(valid(widen(a), eigh(a)));
  EXPECT_TRUE(valid(widen(a), svd(a)));
  EXPECT_TRUE(valid(widen(a), qr(a)));
  expect_placement();
}

TEST_P(Accuracy, TallEnoughForAReductionTree) {
  const Matrix<double> a = narrow<double>(random<double>(70'001, 35), device());
  EXPECT_TRUE(valid(widen(a), qr(a)));
  expect_placement();
}

TEST(Ratios, CatchAnErrorOfAFewThousandRoundings) {
  const Dense a = hermitian_part(random<double>(8, 8));
  const Eigh<double> eigen = eigh(narrow<double>(a));
  const Svd<double> singular = svd(narrow<double>(a));
  const Qr<double> factors = qr(narrow<double>(a));
  ASSERT_TRUE(valid(a, eigen) && valid(a, singular) && valid(a, factors));
  eigen.vectors(3, 4) += 1e-12;
  singular.s[2] += 1e-11;
  factors.r(1, 2) += 1e-11;
  EXPECT_FALSE(valid(a, eigen));
  EXPECT_FALSE(valid(a, singular));
  EXPECT_FALSE(valid(a, factors));
}

}  // namespace
}  // namespace eigentile::test
