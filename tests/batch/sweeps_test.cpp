// The implicit QR iteration of the GPU's batches, whose one thread can be the host's.
#include "kernels/batch/sweeps.hpp"

#include "tests/support/backend.hpp"
#include "tests/support/ratios.hpp"

namespace eigentile::test {
namespace {

using kernels::Problem;
using namespace kernels::batch;

template <class R>
void replay(const Rotation<R>* log, const Dense& vectors) {
  while (log->s != 0) {
    const Rotation<R> header = *log++;
    const Index step = header.s > 0 ? 1 : -1;
    for (auto j = static_cast<Index>(header.c); j != static_cast<Index>(header.c + header.s);
         j += step, ++log) {
      for (Index i = 0; i < vectors.rows(); ++i) {
        const Number x = vectors(i, j);
        const Number y = vectors(i, j + step);
        vectors(i, j) = double{log->c} * x + double{log->s} * y;
        vectors(i, j + step) = double{log->c} * y - double{log->s} * x;
      }
    }
  }
}

/// With logs so short that the iteration must resume many times.
template <class R>
testing::AssertionResult diagonalizes(Problem problem, const Dense& diagonals) {
  const auto n = static_cast<int>(diagonals.rows());
  const Matrix<R> work = narrow<R>(diagonals);
  const bool symmetric = problem == Problem::tridiagonal;
  const Dense a = generate(n, n, [&](Index i, Index j) {
    return i == j ? work(i, 0) : (j == i + 1 || (symmetric && i == j + 1) ? work(std::min(i, j), 1) : 0);
  });
  const Dense right = identity(n, n);
  const Dense left = symmetric ? right : identity(n, n);
  std::vector<Rotation<R>> right_log(5 * n);
  std::vector<Rotation<R>> left_log(5 * n);
  for (Progress progress{n, 0, 0, 0}; progress.open > 1;) {
    Sweeps<R> sweeps(problem, {&work(0, 0), n, 1}, {&work(0, 1), n, 1}, {right_log.data()},
                     {symmetric ? nullptr : left_log.data()});
    if (!sweeps.run(progress, 5 * n)) return testing::AssertionFailure() << "it does not converge";
    replay(right_log.data(), right);
    replay(left_log.data(), left);
  }
  const std::vector<double> values = real_parts(block(widen(work), {0, n}, {0, 1}));
  const double scale = unit_scale(a);
  // Rotations keep the determinant, which only relative accuracy of all values can reproduce.
  long double log_ratio = 0;
  for (int i = 0; !symmetric && i < n; ++i) {
    log_ratio += std::log(std::abs(static_cast<long double>(values[i]) / a(i, i).real()));
  }
  const bool may_vanish =
      std::ranges::any_of(values, [](double x) { return std::abs(x) < kernels::least_safe_square<R>; });
  return all_of({orthonormal(left, epsilon<R>), orthonormal(right, epsilon<R>),
                 within(50, norm(scale * a - left * (scale * diagonal(values, n, n)) * adjoint(right)),
                        n * norm(scale * a) * epsilon<R>),
                 within(50, may_vanish ? 0 : std::abs(static_cast<double>(log_ratio)), n * epsilon<R>)
                     << " in the determinant"});
}

TEST(Sweeps, DiagonalizeWhateverTheGrading) {
  for_each_real([]<class R>() {
    const double range = std::log2(std::numeric_limits<R>::max());
    // Of the position from 0 to 1, and a Gaussian number.
    const std::array<std::function<double(double, double)>, 9> entries{
        [](double, double x) { return x; },
        [&](double, double x) { return x * std::exp2(0.8 * range); },
        [&](double t, double x) { return x * std::exp2(-0.7 * range * t); },
        [&](double t, double x) { return x * std::exp2(0.7 * range * t); },
        [&](double t, double x) { return x * std::exp2(1.6 * range * (std::abs(2 * t - 1) - 0.5)); },
        [&](double t, double x) { return x * std::exp2(-0.7 * range * std::abs(2 * t - 1)); },
        [&](double, double x) { return std::exp2(-range / 4 * std::abs(x)); },
        [](double, double x) { return std::round(x); },
        [](double t, double x) { return t < 0.3 ? x : x * epsilon<R>; }};
    for (std::size_t kind = 0; kind < entries.size(); ++kind) {
      for (unsigned seed = 0; seed < 40; ++seed) {
        const Index n = 2 + seed;
        const Dense noise = gaussian(n, 2, false, seed);
        const Dense diagonals = generate(n, 2, [&](Index i, Index j) {
          return i == n - 1 && j == 1
                     ? 0
                     : entries[kind](static_cast<double>(i) / static_cast<double>(n - 1), noise(i, j).real());
        });
        for (const Problem problem : {Problem::tridiagonal, Problem::bidiagonal})
          EXPECT_TRUE(diagonalizes<R>(problem, diagonals))
              << "kind " << kind << ", order " << n << ", problem " << static_cast<int>(problem);
      }
    }
  });
}

}  // namespace
}  // namespace eigentile::test
