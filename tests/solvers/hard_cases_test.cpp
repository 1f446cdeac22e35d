// Inputs that have broken other libraries.
#include "tests/solvers/properties.hpp"

namespace eigentile::test {
namespace {

class HardCase : public BackendTest {
 protected:
  /// Each has two members, as a batch of one is solved as a lone matrix.
  static void by_every_route(const Dense& a, const std::function<void(const Request&, const Route&)>& check) {
    for (const Route& route : every_route(device())) {
      SCOPED_TRACE(testing::Message() << route);
      check({Members(route.form == Form::alone ? 1 : 2, a)}, route);
    }
  }

  static void holds_everywhere(Holds* holds, const Precision& type, const Dense& a) {
    SCOPED_TRACE(type.name);
    by_every_route(type.round(a), [&](const Request& request, const Route& route) {
      EXPECT_TRUE(holds(type, request, route));
    });
  }
};
ON_BACKENDS(HardCase, Backend::cpu, Backend::gpu);

using LowRankAccuracy = HardCase;
ON_BACKENDS(LowRankAccuracy, Backend::cpu, Backend::gpu);

TEST_P(LowRankAccuracy, OnesWithTwoOddDiagonalEntries) {
  const Dense a = generate(512, 512, [](Index, Index) { return 1; });
  a(0, 0) = 1e-5F;
  a(511, 511) = 1e5;
  by_every_route(a, [&](const Request& request, const Route& route) {
    const Parts pairs = solve<float>(Routine::eigh, request, route).back();
    EXPECT_TRUE(valid_eigh(a, pairs[0], pairs[1], epsilon<float>));
    const std::vector<double> w = real_parts(pairs[0]);
    const double tolerance = 10 * 1e5 * epsilon<float>;
    EXPECT_NEAR(w[0], -0.998, tolerance);
    EXPECT_NEAR(w[1], 0, tolerance);
    EXPECT_NEAR(w[509], 0, tolerance);
    EXPECT_NEAR(w[510], 510.99, tolerance);
    EXPECT_NEAR(w[511], 1e5, tolerance);
  });
}

TEST_P(LowRankAccuracy, GradedRankOne) {
  const Dense g =
      generate(1024, 1, [](Index i, Index) { return 1e-6 * std::pow(3e5, static_cast<double>(i) / 1023); });
  const Dense a = widen(narrow<float>(g * adjoint(g)));
  const double square = (adjoint(g) * g)[0].real();
  by_every_route(a, [&](const Request& request, const Route& route) {
    const Parts pairs = solve<float>(Routine::eigh, request, route).back();
    EXPECT_TRUE(valid_eigh(a, pairs[0], pairs[1], epsilon<float>));
    EXPECT_TRUE(
        close(pairs[0], generate(1024, 1, [&](Index i, Index) { return i == 1023 ? square : 0; }), 1e-4));
  });
}

TEST_P(HardCase, Zeros) {
  const Dense zeros = 0 * identity(3, 3);
  by_every_route(zeros, [&](const Request& request, const Route& route) {
    const Parts factors = solve<double>(Routine::svd, request, route).back();
    EXPECT_TRUE(valid_svd(zeros, factors[0], factors[1], factors[2], epsilon<double>));
    EXPECT_EQ(norm(factors[1]), 0);
    const Parts fit =
        solve<double>(Routine::lstsq, {request.a, Members(request.a.size(), identity(3, 2))}, route).back();
    EXPECT_EQ(norm(fit[0]), 0);
    EXPECT_EQ(fit[2][0], 0.0) << "is the rank";
  });
}

TEST_P(HardCase, OneInfOrAColumnOfNan) {
  const double inf = std::numeric_limits<double>::infinity();
  const double nan = std::nan("");
  for (const Dense& a :
       {Dense{{1, 1, 1}, {1, inf, 1}, {1, 1, 1}}, Dense{{1, nan, 2}, {3, nan, 4}, {5, nan, 6}}}) {
    by_every_route(a, [](const Request& request, const Route& route) {
      using enum Routine;
      for (const Routine routine : {eigh, eigvalsh, eig, eigvals, svd, svdvals, qr, lstsq})
        EXPECT_TRUE(throws<NonFiniteInput>("NaN or Inf", [&] { solve<float>(routine, request, route); }));
    });
  }
}

TEST_P(HardCase, LstsqOfOneToNine) {
  for (const Precision& type : precisions) {
    by_every_route(Dense{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}, [&](const Request& request, const Route& route) {
      const Parts fit = type.solve(Routine::lstsq, {request.a, request.a}, route).back();
      EXPECT_EQ(fit[2][0], 2.0) << "is the rank";
      EXPECT_TRUE(close(6 * fit[0], Dense{{5, 2, -1}, {2, 2, 2}, {-1, 2, 5}}, 100 * type.epsilon));
    });
  }
}

/// LAPACK's sterf loses half of its digits or more on some of these.
TEST_P(HardCase, EigenvaluesWhoseSquaresUnderflow) {
  for (const Precision& type : precisions) {
    for (int step = 0; step < 8; ++step) {
      const double tiny = std::pow(type.least, 0.25 + 0.0025 * step);
      const Dense noise = hermitian_part(gaussian(4, 4, type.complex, step));
      holds_everywhere(eigh_holds, type, generate(4, 4, [&](Index i, Index j) {
                         return noise(i, j) * std::pow(tiny, 3 - std::abs(i - j));
                       }));
    }
  }
}

/// LAPACK's stedc misses the limit on orthogonality up to seventeenfold for these.
TEST_P(HardCase, WeaklyLinkedChains) {
  for (const unsigned seed : {333, 1925, 2320}) {
    const std::vector<double> noise = real_parts(gaussian(40, 1, false, seed));
    holds_everywhere(eigh_holds, precision_of<double>, generate(40, 40, [&](Index i, Index j) {
                       const double x = noise[std::min(i, j)];
                       return std::abs(i - j) != 1 ? 0 : (x < 0.3 ? 0.5 : std::exp2(-std::round(40 * x)));
                     }));
  }
}

/// LAPACK's geevx stalls on some of the first kind, and returns wrong vectors for some of the second.
TEST_P(HardCase, EigOfEntriesFarBelowTheRoundingErrors) {
  for (const unsigned seed : {343, 365, 2030}) {
    const Dense noise = gaussian(8, 8, true, seed);
    const Dense tridiagonal = generate(8, 8, [&](Index i, Index j) {
      return std::abs(i - j) == 1 ? std::exp2(-40 * std::abs(noise(i, j))) : 0;
    });
    const Dense hessenberg = generate(8, 8, [&](Index i, Index j) {
      return (i <= j + 1 ? std::trunc(noise(i, j).real()) : 0) + 1e-44 * noise(i, j);
    });
    for (const Dense& a : {tridiagonal, hessenberg})
      holds_everywhere(eig_holds, precision_of<std::complex<float>>, a);
  }
}

TEST_P(HardCase, AValueThatOverflowsIsInfinite) {
  const double most = std::numeric_limits<double>::max();
  by_every_route(Dense{{most, most}, {most, most}}, [](const Request& request, const Route& route) {
    const Parts pairs = solve<double>(Routine::eigh, request, route).back();
    EXPECT_EQ(pairs[0][1], kernels::infinity);
    EXPECT_TRUE(orthonormal(pairs[1], epsilon<double>));
    EXPECT_EQ(solve<double>(Routine::svdvals, request, route).back()[0][0], kernels::infinity);
  });
}

TEST_P(HardCase, LstsqOfAnExactlySingularMatrixWithNoCutOff) {
  const Matrix<double> a = Matrix<double>{{1, 0}, {0, 0}}.to(device());
  const std::vector<double> x = to_vector(lstsq(a, Matrix<double>{{3}, {0}}.to(device()), {.rcond = 0}).x);
  EXPECT_DOUBLE_EQ(x[0], 3);
  EXPECT_TRUE(std::isfinite(x[1]));
}

/// LAPACK's lasq1 returns some of these in the wrong order.
TEST_P(HardCase, TwoEqualSingularValues) {
  for (const Precision& type : precisions) {
    for (int step = 1; step <= 40; ++step) {
      const double x = 1 + step / 41.0;
      holds_everywhere(svd_holds, type, Dense{{x, 0}, {0, x - 2 * type.epsilon}});
    }
  }
}

/// The rounding errors of a nearly constant row all have one sign. LAPACK's gelsd misses the limit up to
/// a hundredfold for these.
TEST_P(HardCase, LstsqOfLongRowsThatAreNearlyConstant) {
  for (const Precision& type : precisions) {
    for (const auto& [rows, cols] : {std::pair(1, 4000), {2, 513}, {3, 2048}, {9, 72}, {9, 73}, {9, 2049}}) {
      SCOPED_TRACE(testing::Message() << rows << " x " << cols);
      holds_everywhere(lstsq_holds, type, generate(rows, cols, [](Index i, Index j) {
                         return 0.7 * static_cast<double>(std::min(i, j) + 1);
                       }));
      holds_everywhere(lstsq_holds, type, generate(rows, cols, [](Index, Index) { return 0.7; }));
    }
  }
}

TEST_P(HardCase, QrKeepsTinyColumnsAccurate) {
  const Dense a = random<float>(300, 40);
  const auto column_scale = [](Index j) { return std::ldexp(1.0, -2 * static_cast<int>(j)); };
  const Dense graded = generate(300, 40, [&](Index i, Index j) { return a(i, j) * column_scale(j); });
  const Qr<float> result = qr(narrow<float>(graded, device()));
  const Dense r = widen(result.r);
  const Dense ungraded = generate(40, 40, [&](Index i, Index j) { return r(i, j) / column_scale(j); });
  EXPECT_TRUE(valid_qr(a, widen(result.q), ungraded, epsilon<float>));
}

TEST_P(HardCase, SubnormalEntries) {
  const double least = std::numeric_limits<double>::denorm_min();
  const Matrix<double> a = Matrix<double>{{20 * least, 10 * least}, {10 * least, 20 * least}}.to(device());
  EXPECT_EQ(to_vector(eigh(a).values), (std::vector{10 * least, 30 * least}));
}

}  // namespace
}  // namespace eigentile::test
