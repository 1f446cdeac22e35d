#include "codelets/band/hermitian_product.hpp"
#include "codelets/band/hermitian_update.hpp"
#include "codelets/band/tridiagonalize.hpp"
#include "codelets/band/two_sided_factors.hpp"
#include "codelets/householder/apply_reflectors.hpp"
#include "codelets/householder/factor_panel.hpp"
#include "codelets/householder/join_reflectors.hpp"
#include "tests/codelets/codelet_test.hpp"

namespace eigentile::test {
namespace {

using namespace codelets;

Dense block_reflector(const Dense& v, const Dense& t) {
  return identity(v.rows(), v.rows()) - v * t * adjoint(v);
}

/// The product of the reflectors that lie below the diagonal of `v`, one by one.
Dense product_of_reflectors(const Dense& v, const Dense& taus) {
  Dense q = identity(v.rows(), v.rows());
  for (Index j = 0; j < v.cols(); ++j) {
    const Dense column =
        generate(v.rows(), 1, [&](Index i, Index) { return i > j ? v(i, j) : (i == j ? 1.0 : 0.0); });
    q = q - (q * column) * Dense{{taus[j]}} * adjoint(column);
  }
  return q;
}

class Householder : public CodeletTest {
 protected:
  /// Every third column from the `first_close` on lies near the first column of its leaf.
  template <class T>
  static void check_panel(Index rows, Index cols, double condition = 1, Index first_close = 0) {
    const Dense noise = random<T>(rows, cols);
    check_panel<T>(generate(rows, cols, [&](Index i, Index j) {
      const bool is_close = j >= first_close && j % 32 % 3 == 2;
      return is_close ? noise(i, j - j % 32) * (1 - 1 / condition) + noise(i, j) / condition : noise(i, j);
    }));
  }

  /// Checks each column of `unscaled` to its own norm, after `scale` of its number has been factored.
  template <class T>
  static void check_panel(
      const Dense& unscaled, const std::function<double(Index)>& scale = [](Index) { return 1; }) {
    const Index rows = unscaled.rows();
    const Index cols = unscaled.cols();
    SCOPED_TRACE(testing::Message() << rows << " x " << cols);
    const Index k = std::min(rows, cols);
    const auto scaled = [&](const Dense& a, double power) {
      return generate(a.rows(), cols, [&](Index i, Index j) { return a(i, j) * std::pow(scale(j), power); });
    };
    const Dense a = widen(narrow<T>(unscaled));
    const auto panel = input<T>(scaled(a, 1));
    const auto r = output<T>(k, cols);
    const auto t = output<T>(k, k);
    run<FactorPanel<T>>(panel, r, t);
    const Dense v = block(widen(panel), {0, rows}, {0, k});
    const Dense q = identity(rows, k) - v * (widen(t) * adjoint(block(v, {0, k}, {0, k})));
    EXPECT_TRUE(valid_qr(a, q, scaled(widen(r), -1), epsilon<T>));
  }

  template <class T>
  static void check_tridiagonalize(Index n) {
    SCOPED_TRACE(n);
    const Dense a = widen(narrow<T>(0.25 * hermitian_part(random<T>(n, n))));
    const auto reduced = input<T>(a);
    const auto taus = output<T>(1, n);
    const auto diagonals = output<double>(n, 2);
    run<Tridiagonalize<T>>(reduced, taus, diagonals);
    const Dense below = product_of_reflectors(block(widen(reduced), {1, n}, {0, n - 1}), widen(taus));
    const Dense q = generate(
        n, n, [&](Index i, Index j) { return i > 0 && j > 0 ? below(i - 1, j - 1) : (i == j ? 1.0 : 0.0); });
    EXPECT_TRUE(close(q * from_diagonals(widen(diagonals), true) * adjoint(q), a,
                      10 * static_cast<double>(n) * epsilon<T>));
    EXPECT_EQ(widen(diagonals)(n - 1, 1), 0.0);
  }
};
ON_BACKENDS(Householder, Backend::cpu, Backend::gpu);

TEST_P(Householder, FactorPanel) {
  for_each_scalar([]<class T>() {
    for (const auto& [rows, cols] :
         {std::pair(1, 1), {5, 32}, {32, 32}, {33, 7}, {289, 32}, {600, 100}, {9000, 20}}) {
      check_panel<T>(rows, cols);
    }
    // One pass of Cholesky QR, two, and the way out by Householder reflectors.
    for (const double condition : {1.0, 2.0, 100.0, 1 / std::sqrt(epsilon<T>), 1 / epsilon<T>}) {
      SCOPED_TRACE(condition);
      check_panel<T>(700, 32, condition);
      on_every_device([&] { check_panel<T>(700, 150, condition, 32); });
    }
  });
}

/// Many turns of Cholesky QR, the kernel for tall products, and for Householder reflectors most rows beyond
/// the registers.
TEST_P(Householder, FactorTallPanel) {
  for_each_scalar([]<class T>() {
    for (const double condition : {1.0, 100.0, 1 / epsilon<T>}) {
      SCOPED_TRACE(condition);
      on_every_device([&] { check_panel<T>(6001, 51, condition); });
    }
  });
}

/// The products of a leaf with the later columns are zero, or out of range, where its own are not.
TEST_P(Householder, FactorPanelOfUnlikeColumns) {
  for_each_scalar([]<class T>() {
    const Dense noise = random<T>(600, 70);
    constexpr int range = std::numeric_limits<Real<T>>::max_exponent;
    on_every_device([&] {
      check_panel<T>(
          generate(600, 70, [&](Index i, Index j) { return i % 2 == j / 32 % 2 ? noise(i, j) : 0; }));
      for (const int sign : {-1, 1})
        check_panel<T>(noise,
                       [&](Index j) { return std::ldexp(1, sign * (j < 32 ? range / 3 : 3 * range / 4)); });
    });
  });
}

TEST_P(Householder, ApplyReflectors) {
  for_each_scalar([]<class T>() {
    for (const auto& [n, k] : {std::pair(20, 4), {75, 32}, {70, 33}}) {
      SCOPED_TRACE(k);
      const Dense v = random<T>(n, k);
      const Dense t = random<T>(k, k, 2);
      const Dense c = random<T>(n, n, 3);
      for (const Side side : {Side::left, Side::right}) {
        for (const Op op : {Op::none, Op::adjoint}) {
          const auto result = input<T>(c);
          run<ApplyReflectors<T>>(kernels::Entries::any, side, op, input<T>(v), input<T>(t), result);
          const Dense h = op == Op::none ? block_reflector(v, t) : adjoint(block_reflector(v, t));
          EXPECT_TRUE(close(widen(result), side == Side::left ? h * c : c * h, 50 * epsilon<T>));
        }
      }
    }
  });
}

TEST_P(Householder, JoinReflectors) {
  for_each_scalar([]<class T>() {
    for (const auto& [rows, k] : {std::pair(30, 9), {80, 70}, {310, 300}}) {
      SCOPED_TRACE(k);
      const Dense stored = 1.25 / std::sqrt(rows) * random<T>(rows, k);
      const Dense taus = 0.25 * random<T>(1, k, 2);
      taus[4] = 0;
      const auto v = input<T>(stored);
      const auto t = output<T>(k, k);
      run<JoinReflectors<T>>(v, input<T>(taus), t, scratch<T>(k, k));
      EXPECT_TRUE(
          close(block_reflector(widen(v), widen(t)), product_of_reflectors(stored, taus), 50 * epsilon<T>));
    }
  });
}

TEST_P(Householder, HermitianProductAndUpdate) {
  for_each_scalar([]<class T>() {
    const auto a = input<T>(hermitian_part(random<T>(30, 30)));
    const auto v = input<T>(random<T>(30, 4, 2));
    const auto t = input<T>(random<T>(4, 4, 3));
    const Dense h = block_reflector(widen(v), widen(t));
    const Dense expected = adjoint(h) * widen(a) * h;
    const auto vx = output<T>(30, 8);
    const auto terms = output<T>(4, 12);
    for (Index j = 0; const Range slab : {Range{0, 10}, Range{10, 18}, Range{18, 30}}) {
      run<HermitianProduct<T>>(a.block(slab, {0, slab.begin}), a.block({slab.begin, 30}, slab), v, t,
                               vx.row_block(slab), terms.col_block({j, j + 4}));
      j += 4;
    }
    EXPECT_TRUE(close(block(widen(vx), {10, 18}, {4, 8}),
                      block(widen(a) * widen(v) * widen(t), {10, 18}, {0, 4}), 50 * epsilon<T>));
    run<HermitianUpdate<T>>(vx.row_block({10, 30}), terms, a.block({10, 30}, {10, 18}));
    EXPECT_TRUE(
        close(block(widen(a), {10, 30}, {10, 18}), block(expected, {10, 30}, {10, 18}), 200 * epsilon<T>));
  });
}

TEST_P(Householder, TwoSidedFactors) {
  for_each_scalar([]<class T>() {
    const Dense a = hermitian_part(random<T>(20, 20));
    const Dense v = random<T>(20, 3, 2);
    const Dense t = random<T>(3, 3, 3);
    const auto result = output<T>(20, 9);
    run<TwoSidedFactors<T>>(input<T>(v), input<T>(t), input<T>(a * v), result);
    const Dense factors = widen(result);
    const Dense h = block_reflector(v, t);
    EXPECT_TRUE(close(a - block(factors, {0, 20}, {0, 6}) * adjoint(block(factors, {0, 20}, {3, 9})),
                      adjoint(h) * a * h, 200 * epsilon<T>));
  });
}

TEST_P(Householder, Tridiagonalize) {
  for_each_scalar([]<class T>() {
    for (const Index n : {1, 2, 9, 130}) check_tridiagonalize<T>(n);
  });
  policy.most_of_a_gpu = like_t4(5);
  for_each_scalar([]<class T>() { check_tridiagonalize<T>(157); });
}

}  // namespace
}  // namespace eigentile::test
