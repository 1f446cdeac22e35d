// The matrices that are hard for the non-symmetric solver, and its conventions.
#include <numbers>

#include "tests/batch/members.hpp"

namespace eigentile::test {
namespace {

class NonSymmetric : public BackendTest {
 protected:
  template <class T>
  static Eig<T> solve(const Dense& entries) {
    const Matrix<T> a = narrow<T>(entries, device());
    const Eig<T> result = eig(a);
    EXPECT_TRUE(valid(widen(a), result));
    return result;
  }

  /// The distance from the expected value that is furthest from any that was found.
  static double distance(const Dense& found, const std::vector<Number>& expected) {
    double furthest = 0;
    for (const Number value : expected) {
      double nearest = std::numeric_limits<double>::infinity();
      for (const Number candidate : found) nearest = std::min(nearest, std::abs(candidate - value));
      furthest = std::max(furthest, nearest);
    }
    return furthest;
  }
};
ON_BACKENDS(NonSymmetric, Backend::cpu, Backend::gpu, Backend::gpu_from_host);

TEST_P(NonSymmetric, CyclicShiftsNeedExceptionalShifts) {
  for_each_scalar([]<class T>() {
    for (const Index n : {2, 3, 4, 9, 24}) {
      std::vector<Number> roots(n);
      for (Index k = 0; k < n; ++k)
        roots[k] = std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n));
      const Eig<T> result =
          solve<T>(generate(n, n, [&](Index i, Index j) { return i == (j + 1) % n ? 1 : 0; }));
      EXPECT_LT(distance(widen(result.values), roots), 100 * epsilon<T>) << n;
    }
  });
}

TEST_P(NonSymmetric, WeaklyCoupledRotationsConverge) {
  for_each_scalar([]<class T>() {
    for (const double coupling : {1e-3, 1e-6, 1e-9, 1e-12}) {
      solve<T>(Dense{{0, 1, 0, 0}, {1, 0, coupling, 0}, {0, -coupling, 0, 1}, {0, 0, 1, 0}});
      solve<T>(Dense{{0, 90, 0, 300}, {-4e9, 0, -300, 0}, {0, -300, 0, 4e9}, {0, 0, -90, coupling}});
    }
  });
}

TEST_P(NonSymmetric, DefectiveMatrices) {
  for_each_scalar([]<class T>() {
    const Dense q = widen(qr(narrow<T>(random<T>(30, 30))).q);
    for (const double value : {0.0, 1.0}) {
      const Dense jordan =
          generate(30, 30, [&](Index i, Index j) { return i == j ? value : (j == i + 1 ? 1 : 0); });
      solve<T>(jordan);
      solve<T>(adjoint(jordan));
      solve<T>(q * jordan * adjoint(q));
    }
    solve<T>(Dense{{0, 1, 1, 0}, {-1, 0, 0, 1}, {0, 0, 0, 1}, {0, 0, -1, 0}});
  });
}

TEST_P(NonSymmetric, APermutedTriangleGivesItsDiagonalExactly) {
  const Dense noise = random<float>(21, 21);
  const Dense a =
      generate(21, 21, [&](Index i, Index j) { return i * 8 % 21 >= j * 8 % 21 ? noise(i, j) : 0; });
  std::vector<Number> diagonal(21);
  for (Index i = 0; i < 21; ++i) diagonal[i] = a(i, i);
  EXPECT_EQ(distance(widen(solve<float>(a).values), diagonal), 0);
}

TEST_P(NonSymmetric, BalancingRecoversTheValuesOfABadlyScaledMatrix) {
  const Dense symmetric = hermitian_part(random<float>(6, 6));
  const Dense a = generate(
      6, 6, [&](Index i, Index j) { return symmetric(i, j) * std::ldexp(1.0, 5 * static_cast<int>(i - j)); });
  const Dense expected = widen(eigvalsh(narrow<double>(symmetric)));
  EXPECT_LT(distance(widen(eigvals(narrow<float>(a, device()))), {expected.begin(), expected.end()}), 1e-5);
  solve<float>(a);
}

TEST_P(NonSymmetric, BalancingDoesNotSpoilTheVectors) {
  for_each_real([]<class T>() {
    solve<T>(Dense{{1, 1, 0, 0}, {0, 2, 1, 0}, {0, 0, 3, 1}, {1e-32, 0, 0, 4}});
    for (const double corner : {1e-8, 1e-16, 1e-30}) {
      const Dense noise = random<T>(40, 40);
      solve<T>(generate(40, 40, [&](Index i, Index j) { return noise(i, j) * (i < j ? 1 : corner); }));
      solve<T>(generate(
          40, 40, [&](Index i, Index j) { return noise(i, j) * (i <= j ? 1 : (i == j + 1 ? corner : 0)); }));
    }
  });
}

TEST_P(NonSymmetric, RealMatricesHaveExactlyConjugatePairs) {
  const Eig<double> result = solve<double>(random<double>(31, 31));
  const Dense values = widen(result.values);
  const Dense vectors = widen(result.vectors);
  Index pairs = 0;
  for (Index j = 0; j < 31; ++j) {
    const Index partner = values[j].imag() == 0 ? j : j + 1;
    ASSERT_GE(values[j].imag(), 0);
    EXPECT_EQ(values[partner], std::conj(values[j]));
    for (Index i = 0; i < 31; ++i) EXPECT_EQ(vectors(i, partner), std::conj(vectors(i, j)));
    pairs += partner - j;
    j = partner;
  }
  EXPECT_GT(pairs, 5);
  EXPECT_LT(distance(widen(eigvals(narrow<double>(random<double>(31, 31), device()))),
                     {values.begin(), values.end()}),
            1e-12);
}

// A GPU gives matrices of these orders all its multiprocessors, one after another.
TEST_P(NonSymmetric, LargeMatrices) {
  for_each_scalar([]<class T>() {
    const Index n = 270;
    const Dense noise = random<T>(n, n);
    const Dense values = widen(solve<T>(noise).values);
    EXPECT_LT(distance(widen(eigvals(narrow<T>(noise, device()))), {values.begin(), values.end()}),
              1e5 * epsilon<T>);
    for (const double scale :
         {std::numeric_limits<Real<T>>::min() * 1e9, std::numeric_limits<Real<T>>::max() / 1e4})
      solve<T>(generate(n, n, [&](Index i, Index j) { return noise(i, j) * scale; }));
    solve<T>(generate(n, n, [&](Index i, Index j) { return noise(i, j) * (i < j ? 1 : 1e-16); }));
    solve<T>(generate(n, n, [&](Index i, Index j) { return i == (j + 1) % n ? 1 : 0; }));
    solve<T>(generate(n, n, [&](Index i, Index j) { return j == i + 1 ? 1 : 0; }));
    solve<T>(generate(n, n, [&](Index i, Index j) { return noise(i, 0) * noise(0, j); }));
  });
}

TEST_P(NonSymmetric, BalancingDoesNotSpoilTheVectorsOfALargeMatrix) {
  if (GetParam() == Backend::cpu) GTEST_SKIP() << "only a GPU treats this order in another way";
  const Index n = 1030;
  const Dense noise = random<float>(n, n);
  solve<float>(generate(
      n, n, [&](Index i, Index j) { return noise(i, j) * (i <= j ? 1 : (i == j + 1 ? 1e-16 : 0)); }));
}

TEST_P(NonSymmetric, ALargeCycleWithWeights) {
  if (GetParam() == Backend::cpu) GTEST_SKIP() << "only a GPU treats this order in another way";
  const Index n = 1030;
  solve<Number>(generate(n, n, [&](Index i, Index j) {
    return i == (j + 1) % n ? std::polar(1.0, static_cast<double>(j * j)) : 0;
  }));
}

TEST_P(NonSymmetric, ALargeMemberFailsAlone) {
  Members members = random_members<float>(2, 420, 420, false);
  members[0](3, 1) = NAN;
  Statuses statuses;
  const auto result = eig(stack<float>(members, device()), {}, &statuses);
  EXPECT_EQ(statuses, (Statuses{Status::non_finite, Status::ok}));
  EXPECT_TRUE(valid_eig(members[1], unstack(result.values)[1], unstack(result.vectors)[1], epsilon<float>));
}

TEST_P(NonSymmetric, ChainsAndReadsAnyLayout) {
  using T = std::complex<float>;
  const Matrix<T> a = narrow<T>(random<T>(12, 12), device());
  EXPECT_TRUE(valid(adjoint(widen(a)), eig(a.view().adjoint())));
  const auto factors = async::qr(a);
  const auto pending = async::eig(factors.q);
  EXPECT_TRUE(valid(widen(factors.q), Eig<T>{pending.values.get(), pending.vectors.get()}));
}

TEST_P(NonSymmetric, RefusesBadInput) {
  EXPECT_TRUE(throws<InvalidArgument>("2 x 3", [] { eig(Matrix<float>(2, 3, device())); }));
  EXPECT_TRUE(
      throws<NonFiniteInput>("NaN", [] { eigvals(narrow<float>(Dense{{1, NAN}, {0, 1}}, device())); }));
  EXPECT_EQ(eig(Matrix<double>(0, 0, device())).vectors.size(), 0);
}

class NonSymmetricOnACore : public SettingsTest {};

TEST_F(NonSymmetricOnACore, IsAbandonedWhenCancelled) {
  set_gpus("none");
  const Matrix<double> a = narrow<double>(random<double>(1200, 1200));
  const Matrix<std::complex<double>> values(1200, 1);
  std::ranges::fill(values, 7);
  const std::stop_source source;
  // The first report comes when the one task has been running for a while.
  const Execution execution{.progress = [&](double) { source.request_stop(); }, .stop = source.get_token()};
  EXPECT_THROW(into::eig(a, values, {}, execution), Cancelled);
  EXPECT_EQ(values[0], 7.0);
}

}  // namespace
}  // namespace eigentile::test
