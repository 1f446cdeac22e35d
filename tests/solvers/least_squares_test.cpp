// The rank, the least norm and the residuals of least squares, whatever the columns' units and the number of
// rows.
#include <numeric>
#include <random>

#include "tests/solvers/properties.hpp"
#include "tests/support/test_matrices.hpp"

namespace eigentile::test {
namespace {

using Entry = std::function<double(Index, Index)>;

Dense column(const std::vector<double>& entries) {
  return generate(std::ssize(entries), 1, [&](Index i, Index) { return entries[i]; });
}

double length(const Dense& a, Index j = 0) {
  double sum = 0;
  for (Index i = 0; i < a.rows(); ++i) sum = std::hypot(sum, std::abs(a(i, j)));
  return sum;
}

Dense scale_columns(const Dense& a, const std::function<Number(Index)>& factor) {
  return generate(a.rows(), a.cols(), [&](Index i, Index j) { return a(i, j) * factor(j); });
}

/// Whole numbers, so that their products have an exact rank.
Dense whole_numbers(Index rows, Index cols, unsigned seed) {
  const Dense noise = gaussian(rows, cols, false, seed);
  return generate(rows, cols, [&](Index i, Index j) { return std::round(5 * noise(i, j).real()); });
}

/// Powers of two over twelve decades, in no order.
Number twelve_decades(Index j) { return std::exp2(static_cast<double>(j * 17 % 41 - 20)); }

/// An intercept, and an indicator for each of the categories, which the rows take in turn.
double indicators(Index categories, Index i, Index j) { return j == 0 || j == 1 + i % categories ? 1 : 0; }

/// The least-norm coefficients of `indicators` for means of 1, 2, ...
std::vector<double> indicator_coefficients(Index categories) {
  const double intercept = static_cast<double>(categories) / 2;
  std::vector<double> x(categories + 1, intercept);
  std::iota(x.begin() + 1, x.end(), 1 - intercept);
  return x;
}

struct Problem {
  const char* name;
  Dense a;
  /// The solution for b = a x, which has the least norm.
  Dense x;
  Index rank;
  /// Of each coefficient times its column's norm, over the norm of all those, in units of epsilon.
  double tolerance = 100;
  bool fits_single = true;
};

Dense indicators_and(const std::function<double(double)>& last) {
  return generate(
      60, 8, [&](Index i, Index j) { return j < 7 ? indicators(6, i, j) : last(static_cast<double>(i)); });
}

Dense indicator_coefficients_and(double last) {
  std::vector<double> x = indicator_coefficients(6);
  x.push_back(last);
  return column(x);
}

Dense from_rows(Index rows, const std::function<std::vector<double>(double)>& row) {
  return generate(rows, std::ssize(row(0)), [&](Index i, Index j) { return row(static_cast<double>(i))[j]; });
}

std::vector<Problem> known_problems() {
  using Row = std::vector<double>;
  const double tiny = 0x1p-40;
  return {
      {"years", from_rows(1000, [](double i) { return Row{1, 1990 + std::fmod(i, 35)}; }),
       column({-997, 0.5}), 2, 4000},
      {"timestamps", from_rows(3600, [](double i) { return Row{1, 1.7e9 + i}; }),
       column({-1.7e9 / 720, 1.0 / 720}), 2, 3e7, false},
      {"columns of 1e30 and 1e-20", from_rows(9, [](double i) { return Row{0x1p100, (i - 3) * 0x1p-66}; }),
       column({0x1p-100, 0x1p66}), 2},
      {"those columns twice",
       from_rows(9, [](double i) { return Row{0x1p100, i * 0x1p-66, 0x1p100, i * 0x1p-66}; }),
       column({0x1p-100, 0x1p66, 0x1p-100, 0x1p66}), 2},
      {"indicators and a column of zeros", indicators_and([](double) { return 0; }),
       indicator_coefficients_and(0), 6},
      {"indicators and a tiny column", indicators_and([&](double i) { return (i - 30) * tiny; }),
       indicator_coefficients_and(1 / tiny), 7},
      {"indicators and a huge column", indicators_and([&](double i) { return (i - 30) / tiny; }),
       indicator_coefficients_and(tiny), 7},
      {"indicators and a timestamp", indicators_and([](double i) { return 1.7e9 + 86400 * i; }),
       indicator_coefficients_and(0x1p-30), 7, 1e5, false},
      {"one quantity in two units", from_rows(20, [&](double i) { return Row{i, tiny, 1000 * i}; }),
       column({0x1p-20, 1 / tiny, 1000 * 0x1p-20}), 2},
      {"start, end and duration",
       from_rows(40,
                 [](double i) {
                   const double start = 0x1p31 + 0x1p20 * i;
                   const double duration = 1 + std::fmod(i * i, 7);
                   return Row{start, start + duration, duration, 1};
                 }),
       column({-1, 1, 2, 0x1p20}), 3, 2e9, false},
      {"wide, with one huge column", Dense{{1 / tiny, 1, 1}, {1 / tiny, 2, 3}}, column({0, 1, 2}), 2},
      {"wide, with equal rows and a tiny column", Dense{{1, 2, tiny, 0}, {1, 2, -tiny, 0}, {1, 2, tiny, 0}},
       column({1, 2, 1 / tiny, 0}), 2}};
}

class LeastSquares : public BackendTest {
 protected:
  using Check = std::function<void(const Parts&)>;

  /// Checks the last of as many copies as the route needs: a batch of one is solved as a lone matrix.
  static void by_every_route(const Precision& type, const Dense& a, const Dense& b, LstsqOptions options,
                             const Check& check) {
    std::vector<Route> routes = every_route(device());
    routes.push_back({Form::alone, Tiling{a.rows() / 3 + 1, 3}, device()});
    for (const Route& route : routes) {
      SCOPED_TRACE(testing::Message() << type.name << ", " << route);
      const std::size_t count = route.form == Form::alone ? 1 : 2;
      const Request request{.a = Members(count, a), .b = Members(count, b), .lstsq = options};
      check(type.solve(Routine::lstsq, request, route).back());
    }
  }

  static void expect_solved(const Precision& type, const Problem& problem, LstsqOptions options = {}) {
    SCOPED_TRACE(problem.name);
    const auto phase = [&](Index j) { return type.complex && j % 2 == 1 ? Number(0, 1) : Number(1); };
    const auto weighted = [&](const Dense& x) {
      return generate(x.rows(), 1, [&](Index j, Index) { return x[j] * length(problem.a, j); });
    };
    const Dense expected = adjoint(scale_columns(adjoint(problem.x), phase));
    const Dense a = type.round(scale_columns(problem.a, phase));
    const Dense b = type.round(-1 * residual(0 * block(a, {0, a.rows()}, {0, 1}), a, expected));
    by_every_route(type, a, b, options, [&](const Parts& fit) {
      EXPECT_EQ(fit[2][0].real(), problem.rank) << "is the rank";
      const double size = length(weighted(expected)) * type.epsilon;
      EXPECT_TRUE(within(problem.tolerance, length(weighted(fit[0] - expected)), size)) << "in x";
      EXPECT_TRUE(within(100, length(residual(b, a, fit[0])), size)) << "in the fit";
    });
  }
};
ON_BACKENDS(LeastSquares, Backend::cpu, Backend::gpu);

TEST_P(LeastSquares, GivesKnownSolutions) {
  for (const Problem& problem : known_problems()) {
    for (const Precision& type : precisions) {
      if (problem.fits_single || type.epsilon < 1e-10) expect_solved(type, problem);
    }
  }
}

/// The fit and the rank do not depend on the units, so the same matrix without any is the reference.
TEST_P(LeastSquares, FitsLowRankMatricesInAnyUnits) {
  for (const auto& [m, n, rank] : {std::array<Index, 3>{40, 15, 6}, {15, 40, 6}, {8, 70, 8}, {45, 45, 36}}) {
    SCOPED_TRACE(testing::Message() << m << " x " << n << " of rank " << rank);
    const Dense left = whole_numbers(m, rank, 1);
    const Dense a = scale_columns(left * whole_numbers(rank, n, 2), twelve_decades);
    const Dense sides = whole_numbers(m, 4, 3);
    // The last side is in the image of the row space, where the least norm is known.
    const Dense known = adjoint(a) * block(sides, {0, m}, {3, 4});
    const Dense image = a * known;
    const Dense q = qr(left).q;
    for (const Precision& type : precisions) {
      const Dense b = type.round(generate(
          m, 4, [&](Index i, Index j) { return j < 3 ? sides(i, j) * std::pow(1e10, j - 1) : image[i]; }));
      const Dense best = b - q * (adjoint(q) * b);
      by_every_route(type, a, b, {}, [&](const Parts& fit) {
        EXPECT_EQ(fit[2][0].real(), rank) << "is the rank";
        const Dense excess = residual(b, a, fit[0]) - best;
        for (Index j = 0; j < 4; ++j)
          EXPECT_TRUE(within(2000, length(excess, j), length(b, j) * type.epsilon));
        // Rounding b moves the coefficients of the small columns far, but not those of the largest.
        for (Index j = 0; j < n; ++j) {
          if (std::abs(twelve_decades(j)) < 0x1p18) continue;
          EXPECT_TRUE(within(2000, std::abs(fit[0](j, 3) - known[j]), length(known) * type.epsilon)) << j;
        }
      });
    }
  }
}

/// Powers have no gap in their singular values, so every rule but the stated one gives another rank.
TEST_P(LeastSquares, CountsTheSameRankInAnyUnits) {
  const Dense noise = gaussian(50, 1, false);
  for (const Precision& type : precisions) {
    const Dense a = type.round(generate(50, 31, [&](Index i, Index j) {
      return j == 30 ? noise[i] : std::pow(static_cast<double>(i + 1) / 50, j);
    }));
    const Dense b = block(a, {0, 50}, {30, 31});
    std::vector<double> ranks;
    for (const Dense& scaled :
         {a, scale_columns(a, twelve_decades),
          scale_columns(a, [](Index j) { return j == 30 ? 0x1p-70 : 1; }), scale_columns(a, [](Index j) {
            return j == 30 ? 0x1p-70 : std::ldexp(1.0, static_cast<int>(j / 8));
          })}) {
      by_every_route(type, scaled, b, {}, [&](const Parts& fit) {
        ranks.push_back(fit[2][0].real());
        EXPECT_LT(length(residual(b, scaled, fit[0])), 0.01) << "the last column was dropped";
      });
    }
    EXPECT_EQ(std::ranges::min(ranks), std::ranges::max(ranks)) << type.name;
    EXPECT_LT(ranks[0], 31);
  }
}

TEST_P(LeastSquares, GivesTheSingularValuesOfTheMatrixAsItIs) {
  const Dense tall{{0, 3e6}, {1e-3, 0}, {0, 4e6}};
  for (const Precision& type : precisions) {
    for (const Dense& a : {tall, adjoint(tall)}) {
      by_every_route(type, type.round(a), identity(a.rows(), 1), {}, [&](const Parts& fit) {
        EXPECT_EQ(fit[2][0], 2.0) << "is the rank";
        EXPECT_TRUE(close(fit[3], column({5e6, 1e-3}), 10 * type.epsilon));
      });
    }
  }
}

TEST_P(LeastSquares, AnRcondCutsOffTheSingularValuesOfTheMatrixAsItIs) {
  const Dense a = diagonal({1, 0x1p-12}, 3, 2);
  for (const Precision& type : precisions) {
    for (const auto& [rcond, second] : {std::pair(1e-3, 0.0), {1e-4, 4096.0}}) {
      by_every_route(type, a, column({1, 1, 1}), {rcond}, [&](const Parts& fit) {
        EXPECT_EQ(fit[2][0].real(), second == 0 ? 1 : 2) << "is the rank";
        EXPECT_TRUE(close(fit[0], column({1, second}), 10 * type.epsilon));
      });
    }
  }
}

TEST_P(LeastSquares, AnRcondOfZeroCutsOffOnlyWhatIsExactlySingular) {
  const double tiny = 0x1p-60;
  const std::vector<Problem> problems{
      known_problems()[0],
      known_problems()[2],
      {"nearly parallel", Dense{{1, 1}, {0, tiny}, {0, 0}}, column({-1, 1}), 2},
      {"nearly parallel beside zeros", Dense{{1, 1, 0}, {0, tiny, 0}, {0, 0, 0}}, column({-1, 1, 0}), 2},
      {"no pivot at all", Dense{{0, 1}, {0, 0}}, column({0, 3}), 1},
      {"a row of zeros", Dense{{1, 2, 2}, {0, 0, 0}}, column({1, 2, 2}), 1}};
  for (const Problem& problem : problems) {
    for (const Precision& type : precisions) expect_solved(type, problem, {.rcond = 0});
  }
}

/// One singular value is a multiple of the cut-off, and the others are one.
TEST_P(LeastSquares, ComputesNoMoreOfTheSvdThanTheRankNeeds) {
  constexpr Index n = 150;
  const auto has_stage = [](std::string_view name) {
    return std::ranges::count(last_report().stages, name, &StageReport::name) > 0;
  };
  for_each_scalar([&]<class T>() {
    for (const double multiple : {1000.0, 4.0, 1.15, 0.85}) {
      SCOPED_TRACE(multiple);
      std::vector<double> values(n, 1);
      values.back() = multiple * 200 * epsilon<T>;
      const Matrix<T> a = narrow<T>(with_spectrum({n + 20, n, is_complex<T>}, values), device());
      const Matrix<T> b = narrow<T>(random<T>(n + 20, 3), device());
      const Matrix<T> x(n, 3, device());
      const Matrix<Index> rank(1, 1, device());
      into::lstsq(a, b, x, {}, rank, {}, {}, {.tiling = Tiling{0, 64}});
      EXPECT_EQ(has_stage("find values"), multiple < 2);
      EXPECT_EQ(has_stage("divide and conquer"), multiple < 1);
      EXPECT_EQ(rank.to(Device::host())[0], multiple < 1 ? n - 1 : n);
      EXPECT_TRUE(valid_lstsq(widen(a), widen(b), widen(x), epsilon<T>) || multiple < 1);
    }
  });
}

/// Their units cannot favour any direction, so the slow QR with pivoting has nothing to add.
TEST_P(LeastSquares, TruncatesTheSvdOfAlikeColumnsWithNoGap) {
  constexpr Index n = 40;
  for (const Precision& type : precisions) {
    std::vector<double> values(n, 1);
    const double cutoff = 200 * type.epsilon;
    values[n - 2] = 4 * cutoff;
    values[n - 1] = cutoff / 4;
    const Dense a = type.round(with_spectrum({n + 10, n, type.complex}, values));
    const Dense b = type.round(gaussian(n + 10, 1, type.complex));
    for (const Route& route : every_route(device())) {
      Request request{.a = Members(route.form == Form::alone ? 1 : 2, a)};
      request.b = Members(request.a.size(), b);
      const Parts by_default = type.solve(Routine::lstsq, request, route).back();
      request.lstsq.rcond = cutoff;
      const Parts truncated = type.solve(Routine::lstsq, request, route).back();
      EXPECT_EQ(by_default[2][0].real(), n - 1) << "is the rank";
      EXPECT_TRUE(close(by_default[0], truncated[0], 100 * type.epsilon)) << type.name << ", " << route;
    }
  }
}

/// One that waits reads the rank back, and takes a shorter graph.
TEST_P(LeastSquares, GivesTheSameBitsWithoutWaiting) {
  const Execution execution{.tiling = Tiling{0, 32}, .deterministic = true};
  for (const auto& [m, n] : {std::pair(90, 50), {50, 90}, {40, 400}}) {
    const Matrix<float> a = narrow<float>(random<float>(m, n), device());
    const Matrix<float> b = narrow<float>(random<float>(m, 2, 2), device());
    const auto fit = lstsq(a, b, {}, execution);
    const auto future = async::lstsq(a, b, {}, execution);
    // A GPU runs the two forms on different executors.
    const double tolerance = device().is_gpu() ? 100 * epsilon<float> : 0;
    EXPECT_TRUE(close(widen(future.x.get()), widen(fit.x), tolerance));
    EXPECT_TRUE(close(widen(future.singular_values.get()), widen(fit.singular_values), tolerance));
  }
}

TEST_P(LeastSquares, GivesTrueResidualsBelowFullRank) {
  const Dense b = whole_numbers(60, 2, 1);
  const Dense plain = indicators_and([](double i) { return i / 64; });
  for (const Dense& a : {plain, scale_columns(plain, twelve_decades), 0 * plain}) {
    for (const LstsqOptions options : {LstsqOptions{}, {0.5}}) {
      for_each_scalar([&]<class T>() {
        const auto expect_true = [&](const Dense& x, const Dense& residuals) {
          const Dense misfit = residual(b, a, x);
          EXPECT_TRUE(close(residuals,
                            column({std::pow(length(misfit, 0), 2), std::pow(length(misfit, 1), 2)}),
                            100 * epsilon<T>));
        };
        for (const Execution& execution : {Execution{}, {.tiling = Tiling{25, 3}}}) {
          const auto fit = async::lstsq(narrow<T>(a, device()), narrow<T>(b, device()), options, execution);
          expect_true(widen(fit.x), widen(fit.residuals));
        }
        const auto fits =
            lstsq(stack<T>({a, a}, device()), stack<T>({b, b}, device()), options, in_chunks_of(2));
        expect_true(unstack(fits.x)[1], unstack(fits.residuals)[1]);
      });
    }
  }
}

/// The sums over a constant column err in one direction, and must neither hide a column nor pass for one.
class LongLeastSquares : public BackendTest {
 protected:
  template <class T>
  static void expect_solved(Index rows, const Entry& entry, const std::vector<double>& x, Index rank,
                            double tolerance) {
    const Matrix<T> a(rows, std::ssize(x));
    const Matrix<T> b(rows, 1);
    for (Index i = 0; i < rows; ++i) {
      double sum = 0;
      for (Index j = 0; j < a.cols(); ++j) sum += (a(i, j) = static_cast<T>(entry(i, j))) * x[j];
      b[i] = static_cast<T>(sum);
    }
    const Matrix<T> input = a.to(device());
    const Matrix<T> sides = b.to(device());
    const auto expect_right = [&](const char* route, const Lstsq<T>& fit) {
      EXPECT_EQ(fit.rank, rank) << route;
      EXPECT_TRUE(close(widen(fit.x), column(x), tolerance * epsilon<T>)) << route;
    };
    expect_right("as planned", lstsq(input, sides));
    expect_right("with no tiles", lstsq(input, sides, {}, {.tiling = Tiling{0, 0}}));
    using List = std::vector<View<const T>>;
    expect_right("as a member", lstsq(List(2, input.view()), List(2, sides.view()), {}, in_chunks_of(1))[1]);
  }
};
ON_BACKENDS(LongLeastSquares, Backend::cpu, Backend::gpu);

TEST_P(LongLeastSquares, FitsAStraightLine) {
  const Entry line = [](Index i, Index j) { return j == 0 ? 1 : static_cast<double>(20 + i % 41); };
  expect_solved<float>(100'000, line, {100, 0.5}, 2, 500);
}

TEST_P(LongLeastSquares, FitsNineMillionRows) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  expect_solved<float>(9'000'000, [&](Index, Index) { return normal(random); }, {1, 2}, 2, 100);
}

TEST_P(LongLeastSquares, FindsThatIndicatorsAddUpToTheIntercept) {
  for (const auto& [rows, categories] : {std::pair<Index, Index>(5'000'000, 6), {200'000, 70}}) {
    expect_solved<float>(
        rows, [&](Index i, Index j) { return indicators(categories, i, j); },
        indicator_coefficients(categories), categories, 500);
  }
  expect_solved<double>(
      300'000, [](Index i, Index j) { return indicators(6, i, j); }, indicator_coefficients(6), 6, 500);
}

TEST_P(LongLeastSquares, FindsThatConstantColumnsAreOne) {
  const Entry constants = [](Index, Index j) { return j == 0 ? 0.7 : 2.1; };
  for_each_real([&]<class T>() { expect_solved<T>(1'000'000, constants, {1, 3}, 1, 500); });
  // More than one panel's worth, so that the sums are those of GEMM.
  std::vector<double> x(40);
  std::iota(x.begin(), x.end(), 7);
  expect_solved<float>(200'000, [&](Index, Index j) { return x[j] / 10; }, x, 1, 500);
}

}  // namespace
}  // namespace eigentile::test
