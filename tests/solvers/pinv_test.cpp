#include "tests/solvers/composed_solvers.hpp"

namespace eigentile::test {
namespace {

using namespace composed;

/// Penrose's four conditions, for a matrix whose kept values lie within a factor of ten.
testing::AssertionResult valid_inverse(const Dense& a, const Dense& x, double epsilon) {
  return all_of({is_near(a * x * a, a, epsilon), is_near(x * a * x, x, epsilon),
                 is_near(adjoint(a * x), a * x, epsilon), is_near(adjoint(x * a), x * a, epsilon)});
}

template <class T>
Dense of_rank(Index rows, Index cols, Index rank, bool hermitian) {
  std::vector<double> values(std::min(rows, cols));
  for (Index i = 0; i < rank; ++i)
    values[i] = static_cast<double>(1 + i % 9) * (hermitian && i % 2 == 0 ? -1 : 1);
  return widen(narrow<T>(with_spectrum({rows, cols, is_complex<T>, hermitian, epsilon<T>}, values)));
}

using Pinv = BackendTest;
ON_EVERY_BACKEND(Pinv);

TEST_P(Pinv, OfAnyShapeAndRank) {
  for_each_scalar([]<class T>() {
    for (const auto& [rows, cols] :
         {std::pair(19, 14), std::pair(45, 45), std::pair(70, 21), std::pair(25, 60)}) {
      SCOPED_TRACE(testing::Message() << rows << " x " << cols);
      const Index k = std::min(rows, cols);
      const RankOptions options{.hermitian = rows == cols};
      const std::vector<Index> ranks{k, k / 2, 0};
      Members members;
      for (const Index rank : ranks) {
        const Dense& a = members.emplace_back(of_rank<T>(rows, cols, rank, options.hermitian));
        for (const Execution& on : executions) {
          EXPECT_TRUE(valid_inverse(a, widen(pinv(narrow<T>(a, device()), options, on)), epsilon<T>)) << rank;
          EXPECT_EQ(to_vector(matrix_rank(narrow<T>(a, device()), options, on))[0], rank);
        }
      }
      const Batch<T> batch = stack<T>(members, device());
      EXPECT_TRUE((each_within<T, valid_inverse>(members, pinv(batch, options, in_chunks_of(2)))));
      EXPECT_EQ(to_vector(matrix_rank(batch, options, in_chunks_of(2)).elements()), ranks);
      const auto conditions = to_vector(cond(batch, in_chunks_of(2)).elements());
      EXPECT_NEAR(conditions[0], 9, 1e3 * epsilon<T>);
      EXPECT_TRUE(std::isinf(conditions[2]));
      EXPECT_NEAR(to_vector(async::cond(batch[0], executions[2]).get())[0], 9, 1e3 * epsilon<T>);
    }
  });
}

TEST_P(Pinv, TolerancesChooseTheRank) {
  const Matrix<double> a = narrow<double>(diagonal({4, 2, 1e-20}, 3, 3), device());
  const auto rank = [&](const RankOptions& options) { return to_vector(matrix_rank(a, options))[0]; };
  EXPECT_EQ(rank({}), 2);
  EXPECT_EQ(rank({.rtol = 0}), 3);
  EXPECT_EQ(rank({.atol = 1e-30}), 3);
  EXPECT_EQ(rank({.atol = 1, .rtol = 0.6}), 1);
  EXPECT_TRUE(close(widen(pinv(a, {.atol = 3})), diagonal({0.25, 0, 0}, 3, 3), 1e-15));
  EXPECT_TRUE(throws<InvalidArgument>("tolerance", [&] { rank({.rtol = -1}); }));
  EXPECT_EQ(to_vector(matrix_rank(Matrix<double>(0, 3, device())))[0], 0);
  EXPECT_TRUE(throws<InvalidArgument>("empty", [&] { cond(Matrix<double>(0, 3, device())); }));
}

/// The usual tolerance would be an eighth here.
TEST_P(Pinv, ManyRowsNeitherDropAColumnNorHideADependentOne) {
  const Dense noise = random<float>(1 << 20, 2);
  const Dense a = generate(noise.rows(), 3, [&](Index i, Index j) {
    return j == 1 ? noise(i, 1) / 1024.0 : (1.0 + static_cast<double>(j)) * (noise(i, 0) + 1.0);
  });
  EXPECT_EQ(to_vector(matrix_rank(narrow<float>(a, device())))[0], 2);
  EXPECT_EQ(to_vector(matrix_rank(narrow<float>(a, device()).view().transposed()))[0], 2);
}

}  // namespace
}  // namespace eigentile::test
