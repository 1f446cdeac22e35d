// Exact factors with one planted error, for which each ratio is known.
#include "cli/accuracy.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace eigentile::cli_test {
namespace {

using M = Matrix<double>;
constexpr double epsilon = std::numeric_limits<double>::epsilon();

TEST(SummaryRatios, MeasureAWrongEigenvalueAtAnyScale) {
  for (const double scale : {1.0, 0x1p1022, 0x1p-1000}) {
    const M a{{2 * scale, 0}, {0, scale}};
    const M v{{0, 1}, {1, 0}};
    const auto ratios = cli::eigh_ratios<double>(a, {M{{scale * (1 + 400 * epsilon)}, {2 * scale}}, v});
    EXPECT_DOUBLE_EQ(ratios[0].value, 100);
    EXPECT_FALSE(ratios[0].passes());
    EXPECT_EQ(ratios[1].value, 0);
  }
}

TEST(SummaryRatios, MeasureASubsetOfEigenpairs) {
  const auto ratios = cli::eigh_ratios<double>(M{{2, 0}, {0, 1}}, {M{{1 + 40 * epsilon}}, M{{0}, {1}}});
  EXPECT_DOUBLE_EQ(ratios[0].value, 10);
  EXPECT_TRUE(ratios[0].passes());
}

TEST(SummaryRatios, MeasureEachFactorOfAnSvd) {
  const auto ratios = cli::svd_ratios<double>(M{{1, 0}}, {M{{1}}, M{{1}}, M{{1, 0}, {0, 1 + 8 * epsilon}}});
  EXPECT_EQ(ratios[0].value, 0);
  EXPECT_EQ(ratios[1].value, 0);
  EXPECT_NEAR(ratios[2].value, 8, 1e-9);
}

TEST(SummaryRatios, SeeAnErrorInTheLastColumnWithTheEpsilonOfTheType) {
  constexpr Index n = 520;
  const Matrix<float> identity(n, n);
  std::ranges::fill(identity, 0);
  for (Index i = 0; i < n; ++i) identity(i, i) = 1;
  const auto r = identity.to(Device::host());
  r(n - 2, n - 1) = 3 * n * std::numeric_limits<float>::epsilon();
  EXPECT_DOUBLE_EQ(cli::qr_ratios<float>(identity, {identity, r})[0].value, 3);
}

TEST(SummaryRatios, MeasureTheGradientOfLeastSquares) {
  const M a{{1}, {1}};
  const M b{{0}, {8}};
  EXPECT_EQ(cli::lstsq_ratio(a, b, M{{4}}).value, 0);
  EXPECT_DOUBLE_EQ(cli::lstsq_ratio(a, b, M{{5}}).value, 2 / (2 * 2 * (2 * 5 + 8) * epsilon));
  EXPECT_DOUBLE_EQ(cli::lstsq_ratio(M{{1, 1}}, M{{8}}, M{{4}, {5}}).value, 2 / (2 * (9 + 8) * epsilon));
}

TEST(SummaryRatios, PassLeastSquaresWithColumnsOfAnyScale) {
  const M a{{0x1p900, 0}, {0, 0x1p-900}, {0, 0}};
  const M b{{1}, {1}, {3}};
  const M x{{0x1p-900}, {0x1p900}};
  EXPECT_EQ(cli::lstsq_ratio(a, b, x).value, 0);
  EXPECT_EQ(cli::residual_sums_of_squares(a, b, x)[0], 9);
  EXPECT_FALSE(cli::lstsq_ratio(a, b, M{{0x1p-900}, {HUGE_VAL}}).passes());
}

TEST(SummaryRatios, PassExactFactorsThatSpanTheRangeOfSinglePrecision) {
  using F = Matrix<float>;
  const F a{{1e30F, 0}, {0, 1e-20F}};
  const F values{{1e30F}, {1e-20F}};
  const F identity{{1, 0}, {0, 1}};
  EXPECT_EQ(cli::eigh_ratios<float>(a, {values, identity})[0].value, 0);
  EXPECT_EQ(cli::svd_ratios<float>(a, {identity, values, identity})[0].value, 0);
  EXPECT_EQ(cli::qr_ratios<float>(a, {identity, a})[0].value, 0);
  EXPECT_EQ(cli::lstsq_ratio(a, values, F{{1}, {1}}).value, 0);
}

TEST(SummaryRatios, DoNotChargeLeastSquaresWithTheirOwnLongSums) {
  constexpr Index n = 4096;
  const M a(1, n);
  const M x(n, 1);
  std::ranges::fill(a, 1);
  std::ranges::fill(x, 0.7);
  EXPECT_LT(cli::lstsq_ratio(a, M{{0.7 * n}}, x).value, 1);
}

TEST(SummaryRatios, MeasureAWrongComplexEigenvalueAndAShortVector) {
  using C = std::complex<double>;
  const M rotation{{0, -1}, {1, 0}};
  const Matrix<C> v{{1, 1}, {C(0, -1), C(0, 1)}};
  const auto ratios = cli::eig_ratios<double>(rotation, {Matrix<C>{{C(100 * epsilon, 1)}, {C(0, -1)}}, v});
  EXPECT_DOUBLE_EQ(ratios[0].value, 50);
  EXPECT_FALSE(ratios[0].passes());
  EXPECT_FALSE(cli::eig_ratios<double>(M{{1}}, {Matrix<C>{{1}}, Matrix<C>{{0}}})[1].passes());
}

TEST(SummaryRatios, TheWorstOfABatchIsOneThatFails) {
  std::vector<cli::Ratio> worst;
  const auto add = [&](double value, std::optional<double> limit, const char* member) {
    cli::keep_worst(worst, {{"", "", value, limit, member}});
    return worst.at(0).member;
  };
  EXPECT_EQ(add(1, 30, "first"), "first");
  EXPECT_EQ(add(2, 30, "larger"), "larger");
  EXPECT_EQ(add(1e9, std::nullopt, "truncated"), "larger");
  EXPECT_EQ(add(std::nan(""), 30, "not a number"), "not a number");
  EXPECT_EQ(add(3, 30, "last"), "not a number");
}

TEST(SummaryRatios, FailOnNan) {
  EXPECT_FALSE(cli::qr_ratios<double>(M{{1, 1}}, {M{{1}}, M{{std::nan(""), 1}}})[0].passes());
}

}  // namespace
}  // namespace eigentile::cli_test
