// What callers count on, and LAPACK's testers do not check. This program links no other LAPACK.
#include <eigentile/eigentile.hpp>

#include "tests/support/ratios.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void dgels_(const char*, const int*, const int*, const int*, double*, const int*, double*, const int*,
            double*, const int*, int*);
void dgelsd_(const int*, const int*, const int*, double*, const int*, double*, const int*, double*,
             const double*, int*, double*, const int*, int*, int*);
void dsygvd_(const int*, const char*, const char*, const int*, double*, const int*, double*, const int*,
             double*, double*, const int*, int*, const int*, int*);
}
// NOLINTEND(readability-identifier-naming)

namespace eigentile::test {
namespace {

struct Lapack : testing::Test {
  const int one = 1;
  const int two = 2;
  const int three = 3;
  const int length = 5000;
  std::vector<double> work = std::vector<double>(length);
  std::vector<int> iwork = std::vector<int>(length);
  int info = 99;
};

TEST_F(Lapack, FitsLeaveTheResidualBelowTheSolution) {
  Matrix<double> a{{3}, {4}, {0}};
  Matrix<double> b{{3}, {4}, {7}};
  dgels_("N", &three, &one, &one, a.data(), &three, b.data(), &three, work.data(), &length, &info);
  EXPECT_EQ(last_report().operation, "solve_triangular");
  EXPECT_EQ(info, 0);
  EXPECT_DOUBLE_EQ(std::abs(a[0]), 5);
  EXPECT_DOUBLE_EQ(b[0], 1);
  EXPECT_DOUBLE_EQ(std::hypot(b[1], b[2]), 7);

  a = {{3}, {4}, {0}};
  b = {{3}, {4}, {7}};
  double s = 0;
  const double rcond = -1;
  int rank = 0;
  dgelsd_(&three, &one, &one, a.data(), &three, b.data(), &three, &s, &rcond, &rank, work.data(), &length,
          iwork.data(), &info);
  EXPECT_EQ(last_report().operation, "lstsq");
  EXPECT_EQ(rank, 1);
  EXPECT_DOUBLE_EQ(s, 5);
  EXPECT_DOUBLE_EQ(std::hypot(b[1], b[2]), 7);
}

TEST_F(Lapack, AFailureHasLapacksInfo) {
  const Matrix<double> a{{1, 0}, {0, 0}};
  const Matrix<double> b{{1}, {1}};
  dgels_("N", &two, &two, &one, a.data(), &two, b.data(), &two, work.data(), &length, &info);
  EXPECT_EQ(info, 2);

  const Matrix<double> indefinite{{1, 0}, {0, -1}};
  dsygvd_(&one, "V", "L", &two, a.data(), &two, indefinite.data(), &two, b.data(), work.data(), &length,
          iwork.data(), &length, &info);
  EXPECT_EQ(info, 4);
}

TEST_F(Lapack, APencilLeavesTheFactorInOneTriangle) {
  const Matrix<double> a{{4, 2}, {NAN, 2}};
  const Matrix<double> b{{4, 2}, {-7, 2}};
  const Matrix<double> w(2, 1);
  dsygvd_(&one, "n", "u", &two, a.data(), &two, b.data(), &two, w.data(), work.data(), &length, iwork.data(),
          &length, &info);
  EXPECT_EQ(last_report().operation, "eigvalsh");
  EXPECT_TRUE(close(widen(w), Dense{{1}, {1}}, 1e-15));
  EXPECT_TRUE(close(widen(b), Dense{{2, 1}, {-7, 1}}, 0));
  EXPECT_GE(work[0], 5);
}

}  // namespace
}  // namespace eigentile::test
