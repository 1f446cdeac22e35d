#include <numeric>

#include "codelets/band/apply_bulge_reflectors.hpp"
#include "codelets/band/chase_bulges.hpp"
#include "codelets/band/store_band.hpp"
#include "codelets/band/update_and_multiply.hpp"
#include "tests/codelets/codelet_test.hpp"

namespace eigentile::test {
namespace {

using namespace codelets;
using kernels::band_storage_rows;
using kernels::band_width;
using kernels::Problem;

/// The product of a chase's reflectors, one by one. They act from row `first_row + sweep` on.
Dense product_of_sweeps(const Dense& reflectors, Index first_row) {
  const Index n = reflectors.rows();
  const Dense q = identity(n, n);
  for (Index sweep = 0; sweep < reflectors.cols(); ++sweep) {
    for (Index row = first_row + sweep; row < n; row += band_width) {
      const Index end = std::min(row + band_width, n);
      const auto v = [&](Index k) { return k == row ? 1 : reflectors(k, sweep); };
      for (Index i = 0; i < n; ++i) {
        Number product = 0;
        for (Index k = row; k < end; ++k) product += q(i, k) * v(k);
        for (Index k = row; k < end; ++k) q(i, k) -= product * reflectors(row, sweep) * std::conj(v(k));
      }
    }
  }
  return q;
}

class Band : public CodeletTest {
 protected:
  template <class T>
  static void check_chase(Problem problem, Index n, Index sweeps_at_once, Index steps_at_once) {
    const bool hermitian = problem == Problem::tridiagonal;
    const Dense noise = 0.25 * random<T>(n, n);
    const Dense lower = generate(n, n, [&](Index i, Index j) {
      return i == j ? noise(i, j).real() : (i > j && i - j <= band_width ? noise(i, j) : 0);
    });
    const Dense a = generate(
        n, n, [&](Index i, Index j) { return hermitian && i < j ? std::conj(lower(j, i)) : lower(i, j); });
    const auto band = input<T>(generate(band_storage_rows, n, [&](Index k, Index j) {
      return k >= band_width && j + k - band_width < n ? lower(j + k - band_width, j) : 0;
    }));
    const auto left = output<T>(n, n - 1);
    const auto right = output<T>(hermitian ? 0 : n, n - 1);
    for (Index first = 0; first < n - 1; first += sweeps_at_once) {
      const Range sweeps{first, std::min(first + sweeps_at_once, n - 1)};
      for (Index step = 0; step < n / band_width + sweeps.size(); step += steps_at_once) {
        const kernels::ChaseWindow window{problem, n, sweeps, {step, step + steps_at_once}};
        run<ChaseBulges<T>>(window, band.col_block(window.columns()), left.col_block(sweeps),
                            right.col_block(sweeps));
      }
    }
    const Dense diagonals = adjoint(block(widen(band), {band_width, band_width + 2}, {0, n}));
    const Dense reduced = adjoint(from_diagonals(widen(narrow<double>(diagonals)), hermitian));
    EXPECT_TRUE(close(product_of_sweeps(widen(left), 1) * reduced *
                          adjoint(product_of_sweeps(widen(hermitian ? left : right), 1)),
                      a, 10 * static_cast<double>(n) * epsilon<T>));
  }
};
ON_BACKENDS(Band, Backend::cpu, Backend::gpu);

TEST_P(Band, StoreBand) {
  for_each_scalar([]<class T>() {
    const Dense diagonal = random<T>(band_width, band_width);
    const Dense below = random<T>(5, band_width, 2);
    const auto storage = output<T>(band_storage_rows, band_width);
    run<StoreBand<T>>(input<T>(adjoint(diagonal)), Orientation{true, true}, input<T>(below), storage);
    const Dense expected = generate(band_storage_rows, band_width, [&](Index k, Index j) {
      const Index i = j + k - band_width;
      if (i < j || i >= band_width + 5) return Number(0);
      return i < band_width ? diagonal(i, j) : below(i - band_width, j);
    });
    EXPECT_TRUE(close(widen(storage), expected, 0));
  });
}

TEST_P(Band, ChaseBulges) {
  for_each_scalar([]<class T>() {
    for (const Problem problem : {Problem::tridiagonal, Problem::bidiagonal}) {
      check_chase<T>(problem, 2, 1000, 1000);
      check_chase<T>(problem, 171, 1000, 1000);
      check_chase<T>(problem, 130, 5, 3);
      check_chase<T>(problem, 161, 23, 1000);
    }
  });
}

TEST_P(Band, ApplyBulgeReflectors) {
  for_each_scalar([]<class T>() {
    for (const auto& [rows, sweeps, cols] : {std::array<Index, 3>{1, 1, 1},
                                             {64, 64, 32},
                                             {101, 40, 7},
                                             {70, 67, 301},
                                             {290, 290, 40},
                                             {600, 20, 3}}) {
      SCOPED_TRACE(rows);
      // Taus that keep the reflectors near unitary, so that errors do not grow.
      const Dense noise = 0.125 * random<T>(rows, sweeps);
      const auto reflectors = input<T>(generate(rows, sweeps, [&](Index i, Index j) {
        return (i - j) % band_width == 0 ? 0.5 + noise(i, j) : noise(i, j);
      }));
      const Dense z = widen(narrow<T>(1 / std::sqrt(rows) * random<T>(rows, cols, 2)));
      const Dense expected = product_of_sweeps(widen(reflectors), 0) * z;
      on_every_device([&] {
        const auto result = input<T>(z);
        run<ApplyBulgeReflectors<T>>(reflectors, result);
        EXPECT_TRUE(close(widen(result), expected, 300 * epsilon<T>));
      });
      if (device().is_gpu()) continue;
      const auto undone = input<T>(z);
      run<UndoBulgeReflectors<T>>(reflectors, undone);
      EXPECT_TRUE(
          close(widen(undone), adjoint(product_of_sweeps(widen(reflectors), 0)) * z, 300 * epsilon<T>));
    }
  });
}

/// Rounding errors cancel in a norm, where those of truncation would add up to about 200 epsilon here.
TEST_P(Band, BulgeReflectorsKeepTheNorms) {
  constexpr Index n = 4000;
  constexpr Index cols = 96;
  const Matrix<float> reflectors = narrow<float>(0.15 * gaussian(n, n, false));
  for (Index j = 0; j < n; ++j) {
    for (Index first = j; first < n; first += band_width) {
      double square = 1;
      for (Index i = first + 1; i < std::min(first + band_width, n); ++i)
        square += std::pow(reflectors(i, j), 2);
      reflectors(first, j) = static_cast<float>(2 / square);
    }
  }
  const auto squares = [](const Dense& z) {
    return std::transform_reduce(z.begin(), z.end(), 0.0, std::plus(), [](Number x) { return std::norm(x); });
  };
  const Dense z = widen(narrow<float>(1 / std::sqrt(n) * random<float>(n, cols, 2)));
  on_every_device([&] {
    const auto result = input<float>(z);
    run<ApplyBulgeReflectors<float>>(TiledMatrix<float>(reflectors.to(device())), result);
    EXPECT_NEAR(squares(widen(result)) / squares(z), 1, 10 * epsilon<float>);
  });
}

TEST_P(Band, UpdateAndMultiplyOrReflect) {
  for_each_scalar([]<class T>() {
    for (const auto& [rows, cols, depth, width] : {std::array<Index, 4>{1, 1, 1, 1},
                                                   {40, 20, 0, 20},
                                                   {301, 259, 32, 32},
                                                   {260, 420, 64, 32},
                                                   {64, 70, 38, 7}}) {
      SCOPED_TRACE(rows);
      const Dense x = random<T>(rows, cols);
      const Dense f = random<T>(rows, depth, 2);
      const Dense g = random<T>(cols, depth, 3);
      const Dense v = random<T>(cols, width, 4);
      const Dense t = random<T>(width, width, 5);
      const Dense updated = x - f * adjoint(g);
      const Dense y = updated * v * t;
      const Dense panel_update = y * adjoint(v);
      const Dense reflected = generate(rows, cols, [&](Index i, Index j) {
        return updated(i, j) - (j < band_width ? panel_update(i, j) : 0);
      });
      for (const Op op : {Op::none, Op::adjoint}) {
        const auto oriented = [&](const Dense& a) { return op == Op::none ? a : adjoint(a); };
        on_every_device([&] {
          const auto c = input<T>(oriented(x));
          const auto sum = input<T>(random<T>(rows, width, 6));
          run<UpdateAndMultiply<T>>(op, c, input<T>(f), input<T>(g), input<T>(v), true, sum);
          EXPECT_TRUE(close(oriented(widen(c)), updated, 10 * epsilon<T>));
          EXPECT_TRUE(close(widen(sum) - random<T>(rows, width, 6), updated * v, 20 * epsilon<T>));

          const auto d = input<T>(oriented(x));
          const auto product = output<T>(rows, width);
          run<UpdateAndReflect<T>>(op, d, input<T>(f), input<T>(g), input<T>(v), input<T>(t), product);
          EXPECT_TRUE(close(widen(product), y, 20 * epsilon<T>));
          EXPECT_TRUE(close(oriented(widen(d)), reflected, 20 * epsilon<T>));
        });
      }
    }
  });
}

}  // namespace
}  // namespace eigentile::test
