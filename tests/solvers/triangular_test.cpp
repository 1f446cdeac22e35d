// Cholesky, triangular systems and generalized eigenproblems, by LAPACK's ratios.
#include "tests/solvers/composed_solvers.hpp"

namespace eigentile::test {
namespace {

using namespace composed;

constexpr std::array triangles{Triangle::lower, Triangle::upper};

/// Hostile, but with a condition number of about `condition` at most.
template <class T>
Members definite(Index count, Index order, double condition) {
  Members members = hostile<T>(count, order, order, true);
  for (Dense& a : members) {
    const double shift = norm(a) > 0 ? norm(a) / condition : 1;
    a = widen(narrow<T>(a - diagonal(std::vector(order, -shift), order, order)));
  }
  return members;
}

Dense keeping(Triangle triangle, const Dense& a, double elsewhere = NAN) {
  return generate(a.rows(), a.cols(), [&](Index i, Index j) {
    return (triangle == Triangle::lower ? i >= j : i <= j) ? a(i, j) : elsewhere;
  });
}

Members keeping(Triangle triangle, Members members) {
  for (Dense& a : members) a = keeping(triangle, a);
  return members;
}

testing::AssertionResult valid_factor(Triangle triangle, const Dense& a, const Dense& factor,
                                      double epsilon) {
  const Dense l = triangle == Triangle::lower ? factor : adjoint(factor);
  return all_of({is_near(l * adjoint(l), a, epsilon), close(l, keeping(Triangle::lower, l, 0), 0)});
}

testing::AssertionResult valid_solution(const Dense& a, const Dense& b, const Dense& x, double epsilon) {
  return within(30, norm(b - a * x), size_of(a) * norm(a) * norm(x) * epsilon);
}

/// The residual of LAPACK's sgt01, for matrices brought near one, and the vectors' normalisation.
testing::AssertionResult valid_pencil(int type, const Dense& given_a, const Dense& given_b,
                                      const Dense& values, const Dense& vectors, double epsilon) {
  const double of_a = unit_scale(given_a);
  const double of_b = unit_scale(given_b);
  const Dense a = of_a * given_a;
  const Dense b = of_b * given_b;
  const Index count = values.rows();
  const Dense w = diagonal(real_parts((type == 1 ? 1 / of_b : of_b) * (of_a * values)), count, count);
  const Dense x = std::pow(of_b, type == 3 ? 0.5 : -0.5) * vectors;
  const Dense error = type == 1 ? a * x - b * x * w : (type == 2 ? a * b : b * a) * x - x * w;
  const Dense weighted = type == 3 ? lstsq(b, x, {}, {.stay_on_host = true}).x : b * x;
  return all_of(
      {within(limit, norm(error), size_of(a) * norm(a) * norm(x) * epsilon * (type == 1 ? 1 : norm(b))),
       is_near(adjoint(x) * weighted, identity(count, count), epsilon)});
}

using Triangular = BackendTest;
ON_EVERY_BACKEND(Triangular);

TEST_P(Triangular, CholeskyOfHostileMatrices) {
  for_each_scalar([]<class T>() {
    for (const Index order : {1, 5, 14, 45, 101}) {
      for (const Triangle triangle : triangles) {
        SCOPED_TRACE(order);
        const Members members = definite<T>(6, order, 1e-3 / epsilon<T>);
        const auto is_valid = [&](const Dense& a, const Dense& factor) {
          return valid_factor(triangle, a, factor, epsilon<T>);
        };
        const Members given = keeping(triangle, members);
        for (std::size_t k = 0; k < members.size(); ++k)
          EXPECT_TRUE(is_valid(
              members[k], widen(cholesky(narrow<T>(given[k], device()), triangle, executions.at(k / 2)))));
        EXPECT_TRUE(
            each(is_valid, members, unstack(cholesky(stack<T>(given, device()), triangle, in_chunks_of(4)))));
      }
    }
  });
}

TEST_P(Triangular, SystemsOfEveryForm) {
  for_each_scalar([]<class T>() {
    for (const auto& [order, sides] : {std::pair(1, 1), std::pair(7, 3), std::pair(45, 70)}) {
      for (const Triangle triangle : triangles) {
        for (const blas::Diagonal kind : {blas::Diagonal::stored, blas::Diagonal::unit}) {
          const Dense given = keeping(triangle, random<T>(order, order));
          const Dense a = keeping(triangle, given, 0);
          for (Index i = 0; i < order; ++i) {
            a(i, i) = kind == blas::Diagonal::unit ? 1 : 4.0 * given(i, i);
            given(i, i) = kind == blas::Diagonal::unit ? NAN : a(i, i);
          }
          const Dense b = random<T>(order, sides, 2);
          for (const Execution& on : executions) {
            const auto x = async::solve_triangular(narrow<T>(given, device()), narrow<T>(b, device()),
                                                   {triangle, kind}, on);
            EXPECT_TRUE(valid_solution(a, b, widen(x), epsilon<T>)) << order;
          }
          const Batch<T> x =
              solve_triangular(stack<T>({given, given}, device()), stack<T>({b, 2.0 * b}, device()),
                               {triangle, kind}, in_chunks_of(2));
          EXPECT_TRUE((each_within<T, valid_solution>({a, a}, stack<T>({b, 2.0 * b}), x))) << order;
        }
      }
    }
  });
}

TEST_P(Triangular, PencilsOfHostileMatrices) {
  for_each_scalar([]<class T>() {
    for (const Index order : {1, 3, 14, 45, 101}) {
      for (const int type : {1, 2, 3}) {
        SCOPED_TRACE(testing::Message() << "order " << order << ", type " << type);
        Members a = hostile<T>(6, order, order);
        Members b = definite<T>(6, order, 10);
        for (std::size_t k = 0; k < a.size(); ++k) {
          a[k] = widen(narrow<T>(hermitian_part(a[k])));
          // The eigenvalues must be in range, so one matrix is near one unless the scales cancel.
          if (type != 1)
            (k % 2 == 0 ? a[k] : b[k]) =
                widen(narrow<T>(k % 2 == 0 ? unit_scale(a[k]) * a[k] : unit_scale(b[k]) * b[k]));
        }
        const Triangle triangle = triangles.at(type % 2);
        const auto is_valid = [&](const auto&... parts) { return valid_pencil(type, parts..., epsilon<T>); };
        const Members given_a = keeping(triangle, a);
        const Members given_b = keeping(triangle, b);
        for (std::size_t k = 0; k < a.size(); ++k) {
          const GeneralizedEighOptions options{type, triangle, Range{k % 2 == 0 ? 0 : order / 3, order}};
          const Matrix<T> left = narrow<T>(given_a[k], device());
          const Matrix<T> right = narrow<T>(given_b[k], device());
          const auto [w, x] = eigh(left, right, options, executions.at(k / 2));
          EXPECT_TRUE(is_valid(a[k], b[k], widen(w), widen(x))) << k;
          if (k % 2 == 0) {
            EXPECT_TRUE(
                is_near(widen(eigvalsh(left, right, options, executions.at(k / 2))), widen(w), epsilon<T>));
          }
        }
        const auto [w, x] =
            eigh(stack<T>(given_a, device()), stack<T>(given_b, device()), {type, triangle}, in_chunks_of(4));
        EXPECT_TRUE(each(is_valid, a, b, unstack(w), unstack(x)));
      }
    }
  });
}

TEST_P(Triangular, EachMemberHasItsOwnStatus) {
  for (const Index n : {4, 40, 300}) {
    const Dense good = identity(n, n);
    const Dense flat = identity(n, n);
    flat(n - 1, n - 1) = 0;
    const Batch<float> b = stack<float>({good, flat, NAN * good, flat}, device());
    const Batch<float> a = stack<float>({good, good, good, NAN * good}, device());
    constexpr Status indefinite = Status::not_positive_definite;
    Statuses statuses;
    EXPECT_TRUE(close(unstack(cholesky(b, Triangle::lower, {}, &statuses))[0], good, 0));
    EXPECT_EQ(statuses, (Statuses{Status::ok, indefinite, Status::non_finite, indefinite}));
    EXPECT_TRUE(std::isnan(unstack(eigh(a, b, {}, {}, &statuses).vectors)[1][0].real()));
    EXPECT_EQ(statuses, (Statuses{Status::ok, indefinite, Status::non_finite, Status::non_finite}));
    solve_triangular(b, a, {}, {}, &statuses);
    EXPECT_EQ(statuses, (Statuses{Status::ok, Status::singular, Status::non_finite, Status::non_finite}));
    EXPECT_TRUE(throws<NotPositiveDefinite>("member 1 has a b that is not", [&] { eigvalsh(a, b); }));
    for (const Execution& on : executions) {
      EXPECT_THROW(solve_triangular(b[1], a[0], {}, on), SingularMatrix);
      EXPECT_THROW(eigh(a[0], b[1], {}, on), NotPositiveDefinite);
      EXPECT_THROW(eigh(a[3], b[1], {}, on), NonFiniteInput);
    }
  }
}

TEST_P(Triangular, EmptyResultsAndBadArguments) {
  const Matrix<double> none(0, 0, device());
  const Matrix<double> a = narrow<double>(identity(3, 3), device());
  EXPECT_EQ(cholesky(none).rows(), 0);
  EXPECT_EQ(eigh(none, none).values.rows(), 0);
  EXPECT_EQ(solve_triangular(a, Matrix<double>(3, 0, device())).rows(), 3);
  EXPECT_TRUE(throws<InvalidArgument>("one size", [&] { eigh(a, none); }));
  EXPECT_TRUE(throws<InvalidArgument>("1, 2 or 3", [&] { eigh(a, a, {.type = 4}); }));
  EXPECT_TRUE(throws<InvalidArgument>("as many rows", [&] { solve_triangular(a, none); }));
}

}  // namespace
}  // namespace eigentile::test
