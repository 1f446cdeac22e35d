// Top triplets, polar factors and functions of a Hermitian matrix, on hostile matrices and by every way in.
#include "tests/solvers/composed_solvers.hpp"

namespace eigentile::test {
namespace {

using namespace composed;

testing::AssertionResult is_hermitian(const Dense& a) { return close(a, adjoint(a), 0); }

testing::AssertionResult valid_polar(const Dense& a, const Dense& u, const Dense& p, double epsilon) {
  const double scale = unit_scale(a);
  const double lowest = eigvalsh(scale * p, {}, {.stay_on_host = true})[0];
  return all_of({is_near(u * (scale * p), scale * a, epsilon),
                 orthonormal(a.rows() < a.cols() ? adjoint(u) : u, epsilon), is_hermitian(p),
                 within(limit, std::max(-lowest, 0.0), size_of(a) * norm(scale * a) * epsilon)});
}

testing::AssertionResult valid_top(const Dense& a, const Dense& u, const Dense& s, const Dense& vh,
                                   double epsilon) {
  const double scale = unit_scale(a);
  const Index k = s.rows();
  const Dense sigma = diagonal(real_parts(scale * s), k, k);
  const double unit = size_of(a) * norm(scale * a) * epsilon;
  const Dense largest = block(widen(svdvals(scale * a)), {0, k}, {0, 1});
  return all_of({within(limit, norm(scale * a * adjoint(vh) - u * sigma), unit),
                 within(limit, norm(adjoint(u) * (scale * a) - sigma * vh), unit),
                 within(limit, norm(scale * s - largest), unit), orthonormal(u, epsilon),
                 orthonormal(adjoint(vh), epsilon)});
}

testing::AssertionResult valid_root(const Dense& a, const Dense& root, double epsilon) {
  return all_of({is_near(root * root, a, epsilon), is_hermitian(root)});
}

using Functions = BackendTest;
ON_EVERY_BACKEND(Functions);

TEST_P(Functions, PolarAndTopOfHostileMatrices) {
  for_each_scalar([]<class T>() {
    for (const auto& [rows, cols] :
         {std::pair(3, 3), std::pair(9, 14), std::pair(47, 45), std::pair(70, 21), std::pair(25, 60)}) {
      SCOPED_TRACE(testing::Message() << rows << " x " << cols);
      const Members members = hostile<T>(6, rows, cols);
      const Top top(std::min(rows, cols) / 3);
      for (std::size_t k = 0; k < members.size(); ++k) {
        const Matrix<T> a = narrow<T>(members[k], device());
        const auto [u, p] = polar(a, executions.at(k / 2));
        EXPECT_TRUE(valid_polar(members[k], widen(u), widen(p), epsilon<T>)) << k;
        const Svd<T> triplets = svd(a, top, executions.at(k / 2));
        EXPECT_TRUE(
            valid_top(members[k], widen(triplets.u), widen(triplets.s), widen(triplets.vh), epsilon<T>))
            << k;
        EXPECT_TRUE(close(widen(svdvals(a, top, executions.at(k / 2))), widen(triplets.s),
                          limit * rows * epsilon<T>));
      }
      const Batch<T> batch = stack<T>(members, device());
      const auto [u, p] = polar(batch, in_chunks_of(4));
      EXPECT_TRUE((each_within<T, valid_polar>(members, u, p)));
      const auto triplets = svd(batch, top, in_chunks_of(4));
      EXPECT_TRUE((each_within<T, valid_top>(members, triplets.u, triplets.s, triplets.vh)));
      EXPECT_TRUE(close(unstack(svdvals(batch, top, in_chunks_of(4))), unstack(triplets.s),
                        limit * rows * epsilon<T>));
    }
  });
}

TEST_P(Functions, RootsOfHostileSemidefiniteMatrices) {
  for_each_scalar([]<class T>() {
    for (const Index order : {1, 3, 14, 45, 101}) {
      SCOPED_TRACE(order);
      const Members members = hostile<T>(6, order, order, true);
      for (std::size_t k = 0; k < members.size(); ++k) {
        const Matrix<T> root = matrix_sqrth(narrow<T>(members[k], device()), {}, executions.at(k / 2));
        EXPECT_TRUE(valid_root(members[k], widen(root), epsilon<T>)) << k;
      }
      EXPECT_TRUE((each_within<T, valid_root>(
          members, matrix_sqrth(stack<T>(members, device()), {}, in_chunks_of(4)))));
    }
  });
}

TEST_P(Functions, FollowTheSpectrumOfTheTriangleThatIsRead) {
  for_each_scalar([]<class T>() {
    constexpr Index n = 45;
    const auto of = [](const auto& function) {
      std::vector<double> values(n);
      for (Index i = 0; i < n; ++i) values[i] = function(static_cast<double>(i % 9) / 4 - 0.9);
      return with_spectrum({n, n, is_complex<T>, true, epsilon<T>}, values);
    };
    const Dense whole = of([](double x) { return x; });
    const Matrix<T> a =
        narrow<T>(generate(n, n, [&](Index i, Index j) { return i <= j ? whole(i, j) : NAN; }), device());
    const FunctionOptions upper{Triangle::upper};
    const FunctionOptions shifted{Triangle::upper, 2};
    for (const Execution& on : executions) {
      const auto expect = [&](const auto& result, const auto& function) {
        EXPECT_TRUE(is_near(widen(result), of(function), epsilon<T>));
      };
      expect(matrix_exph(a, upper, on), [](double x) { return std::exp(x); });
      expect(matrix_powerh(a, 3, upper, on), [](double x) { return x * x * x; });
      expect(async::matrix_logh(a, shifted, on), [](double x) { return std::log(x + 2); });
      const Matrix<T> root(n, n, device());
      into::matrix_powerh(a, -0.25, root, shifted, on);
      expect(root, [](double x) { return std::pow(x + 2, -0.25); });
    }
  });
}

TEST_P(Functions, EigenvaluesAtAndBelowZero) {
  const auto ending_in = [](double last) { return narrow<double>(diagonal({4, 1, last}, 3, 3), device()); };
  for (const Execution& on : executions) {
    EXPECT_TRUE(close(widen(matrix_sqrth(ending_in(-1e-12), {}, on)), diagonal({2, 1, 0}, 3, 3), 1e-15));
    EXPECT_NEAR(widen(matrix_powerh(ending_in(-1e-12), -0.5, {.shift = 1e-14}, on))(2, 2).real(), 1e7, 1);
    // A shift that lifts the eigenvalue above zero leaves nothing to round away.
    EXPECT_NEAR(widen(matrix_powerh(ending_in(-1e-9), 1.5, {.shift = 1}, on))(2, 2).real(), 1 - 1.5e-9,
                1e-14);
    EXPECT_TRUE(throws<NotPositiveDefinite>("not positive definite",
                                            [&] { matrix_sqrth(ending_in(-1e-6), {}, on); }));
    EXPECT_THROW(matrix_logh(ending_in(-1e-12), {}, on), NotPositiveDefinite);
    EXPECT_THROW(matrix_powerh(narrow<double>(diagonal({0, 0, 0}, 3, 3), device()), -1, {}, on),
                 NotPositiveDefinite);
    // Its negative eigenvalue overflows, and with it the tolerance.
    const Matrix<float> huge = narrow<float>(Dense{{-3e38, -3e38}, {-3e38, -3e38}}, device());
    EXPECT_THROW(matrix_sqrth(huge, {}, on), NotPositiveDefinite);
    EXPECT_THROW(matrix_logh(ending_in(NAN), {}, on), NonFiniteInput);
  }
}

/// On a GPU the larger members go in lock-step.
TEST_P(Functions, EachMemberHasItsOwnStatus) {
  for (const Index n : {4, 40, GetParam() == Backend::gpu ? 450 : 130}) {
    const Dense factor = random<float>(n, n);
    const Dense gram = widen(narrow<float>(hermitian_part(factor * adjoint(factor))));
    const Batch<float> a = stack<float>({gram, -1.0 * gram, NAN * gram, gram}, device());
    Statuses statuses;
    const Members roots = unstack(matrix_sqrth(a, {}, {}, &statuses));
    EXPECT_EQ(statuses,
              (Statuses{Status::ok, Status::not_positive_definite, Status::non_finite, Status::ok}));
    EXPECT_TRUE(std::isnan(roots[1][0].real()));
    EXPECT_TRUE(valid_root(gram, roots[3], epsilon<float>));
    EXPECT_TRUE(throws<NotPositiveDefinite>("member 1", [&] { matrix_sqrth(a); }));

    const Members members = random_members<float>(3, n + 9, n);
    const auto [u, p] = polar(stack<float>(members, device()));
    EXPECT_TRUE((each_within<float, valid_polar>(members, u, p)));
    const auto top = svd(stack<float>(members, device()), Top(3));
    EXPECT_TRUE((each_within<float, valid_top>(members, top.u, top.s, top.vh)));
  }
}

TEST_P(Functions, EmptyResultsAndBadArguments) {
  const Matrix<double> a = narrow<double>(identity(3, 3), device());
  EXPECT_TRUE(close(widen(polar(Matrix<double>(0, 3, device())).p), diagonal({0, 0, 0}, 3, 3), 0));
  EXPECT_EQ(matrix_logh(Matrix<double>(0, 0, device())).rows(), 0);
  for (const Execution& on : executions) EXPECT_EQ(svd(a, Top(0), on).vh.cols(), 3);
  EXPECT_TRUE(throws<InvalidArgument>("no top 4", [&] { svd(a, Top(4)); }));
  EXPECT_TRUE(throws<InvalidArgument>("exponent", [&] { matrix_powerh(a, NAN); }));
  EXPECT_TRUE(throws<InvalidArgument>("shift", [&] { matrix_exph(a, {.shift = INFINITY}); }));
  EXPECT_TRUE(throws<InvalidArgument>("square", [&] { matrix_exph(Matrix<double>(2, 3, device())); }));
}

}  // namespace
}  // namespace eigentile::test
