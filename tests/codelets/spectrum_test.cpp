#include <numbers>

#include "codelets/spectrum/deflate.hpp"
#include "codelets/spectrum/find_values.hpp"
#include "codelets/spectrum/merge_vectors.hpp"
#include "codelets/spectrum/refit_weights.hpp"
#include "codelets/spectrum/solve_leaves.hpp"
#include "codelets/spectrum/solve_secular.hpp"
#include "codelets/spectrum/sort_values.hpp"
#include "tests/codelets/codelet_test.hpp"

namespace eigentile::test {
namespace {

using namespace codelets;
using kernels::Level;
using kernels::Problem;

Dense random_diagonals(Index n) {
  const Dense diagonals = random<double>(n, 2);
  diagonals(n - 1, 1) = 0;
  return diagonals;
}

/// The tridiagonal matrix, or the bidiagonal one, is left diag(values) right^T.
testing::AssertionResult decomposes(Problem problem, const Dense& diagonals, const Dense& left,
                                    const Dense& values, const Dense& right, double epsilon) {
  const Range kept{0, diagonals.rows()};
  const Dense v = block(right, kept, kept);
  const Dense u = problem == Problem::tridiagonal ? v : block(left, kept, kept);
  for (const Dense& vectors : {u, v}) {
    if (auto result = orthonormal(vectors, epsilon); !result) return result;
  }
  return close(u * diagonal(real_parts(values), kept.end, kept.end) * adjoint(v),
               from_diagonals(diagonals, problem == Problem::tridiagonal),
               10 * static_cast<double>(kept.end) * epsilon);
}

ON_CPU_AND_GPU(Spectrum);

TEST_P(Spectrum, FindValues) {
  const auto angle = [](Index numerator, Index denominator) {
    return std::numbers::pi * static_cast<double>(numerator) / static_cast<double>(denominator);
  };
  const Dense ones = generate(50, 2, [](Index i, Index j) { return i == 49 && j == 1 ? 0 : 1; });
  const auto values = output<double>(40);
  run<FindValues<double>>(Problem::tridiagonal, input<double>(ones), 3, values);
  EXPECT_TRUE(close(widen(values),
                    generate(40, 1, [&](Index i, Index) { return 1 - 2 * std::cos(angle(i + 4, 51)); }),
                    1e-15));
  run<FindValues<double>>(Problem::bidiagonal, input<double>(ones), 3, values);
  EXPECT_TRUE(close(widen(values),
                    generate(40, 1, [&](Index i, Index) { return 2 * std::cos(angle(i + 4, 101)); }), 1e-15));
}

TEST_P(Spectrum, SortValues) {
  const auto values = input<double>(Dense{{2}, {-1}, {2}, {0}});
  const auto sorted = output<double>(4);
  const auto order = output<Index>(4);
  run<SortValues<double>>(Problem::tridiagonal, values, sorted, order);
  EXPECT_EQ(to_vector(order.get()), (std::vector<Index>{1, 3, 0, 2}));
  run<SortValues<double>>(Problem::bidiagonal, values, sorted, order);
  EXPECT_EQ(to_vector(order.get()), (std::vector<Index>{0, 2, 3, 1}));
  EXPECT_EQ(to_vector(sorted.get()), (std::vector<double>{2, 2, 0, -1}));
}

TEST_P(Spectrum, SolveLeaves) {
  for_each_real([]<class R>() {
    for (const Problem problem : {Problem::tridiagonal, Problem::bidiagonal}) {
      for (const Index n : {1, 2, 7, 64, 101}) {
        const Index size = n + (problem == Problem::bidiagonal ? 1 : 0);
        const Index left_size = problem == Problem::bidiagonal ? size : 0;
        const Dense diagonals = random_diagonals(n);
        const auto values = output<R>(size);
        const auto right = output<R>(size, size);
        const auto left = output<R>(left_size, left_size);
        run<SolveLeaves<R>>(Level{problem, 0, size, 1, size}, input<double>(diagonals), values, right,
                            output<R>(size, size), left, output<R>(left_size, left_size));
        EXPECT_TRUE(decomposes(problem, diagonals, widen(left), widen(values), widen(right), epsilon<R>))
            << n;
      }
    }
  });
}

TEST_P(Spectrum, DeflateSolveSecularRefitWeightsAndMergeVectors) {
  for_each_real([]<class R>() {
    // The halves are mirror images, so half of the poles must be rotated away.
    constexpr Index n = 300;
    const Dense diagonals =
        generate(n, 2, [](Index i, Index j) { return j == 0 ? 0.5 : (i == n - 1 ? 0 : 1); });
    const auto matrix = input<double>(diagonals);
    const auto values = output<R>(n);
    const auto halves = output<R>(n, n);
    run<SolveLeaves<R>>(Level{Problem::tridiagonal, 0, n, 1, n / 2}, matrix, values, halves, output<R>(n, n),
                        Region<R>(), Region<R>());

    const Level level{Problem::tridiagonal, 0, n, n, n};
    const auto poles = output<R>(n, 2);
    const auto deflation = output<kernels::Deflation<R>>(n);
    run<Deflate<R>>(level, matrix, halves, values, poles, deflation);
    const kernels::Deflation<R> summary = to_vector(deflation.get())[0];
    ASSERT_EQ(summary.live, n / 2);
    EXPECT_EQ(summary.rotations, n / 2);

    const auto roots = output<kernels::Root<R>>(n);
    run<SolveSecular<R>>(level, Range{0, n}, poles, deflation, roots, values);
    const std::vector<R> pole = to_vector(poles.get());
    const std::vector<R> root = to_vector(values.get());
    for (int i = 0; i + 1 < summary.live; ++i) EXPECT_TRUE(pole[i] < root[i] && root[i] < pole[i + 1]) << i;

    const auto weights = output<R>(n);
    run<RefitWeights<R>>(level, Range{0, n}, poles, deflation, roots, weights);
    EXPECT_TRUE(close(block(widen(weights), {0, n / 2}, {0, 1}), block(widen(poles), {0, n / 2}, {1, 2}),
                      450 * epsilon<R>));

    const auto merged = output<R>(n, n);
    for (const Range part : {Range{0, 77}, Range{77, n}}) {
      run<MergeVectors<R>>(level, part, Side::right, poles, deflation, roots, weights, halves,
                           merged.col_block(part));
    }
    EXPECT_TRUE(decomposes(Problem::tridiagonal, diagonals, {}, widen(values), widen(merged), epsilon<R>));
  });
}

}  // namespace
}  // namespace eigentile::test
