#include "tests/gpus/problems.hpp"

namespace eigentile::test {
namespace {

/// Returns `result`, having shown its operation to `after`.
auto seen(auto result, const std::string& name, const Inspection& after) {
  SCOPED_TRACE(name);
  after(name);
  return result;
}

}  // namespace

template <class T>
void solve_square_problems(Index order, Device device, const Inspection& after, const Execution& execution) {
  const Dense a = random<T>(order, order);
  const Matrix<T> input = narrow<T>(a, device);
  const Matrix<T> hermitian = narrow<T>(hermitian_part(a), device);
  EXPECT_TRUE(valid(a, seen(qr(input, QrMode::reduced, execution), "qr", after)));
  EXPECT_TRUE(valid(widen(hermitian), seen(eigh(hermitian, {}, execution), "eigh", after)));
  EXPECT_TRUE(valid(a, seen(svd(input, SvdMode::thin, execution), "svd", after)));
}

template <class T>
void solve_other_problems(Index order, Device device, const Inspection& after, const Execution& execution) {
  const Dense tall = random<T>(2 * order + 5, order / 2 + 1);
  const Dense skinny = random<T>(40 * order, 9);
  for (const Dense& a : {tall, adjoint(tall), skinny, adjoint(skinny)}) {
    SCOPED_TRACE(testing::Message() << a.rows() << " x " << a.cols());
    const Matrix<T> input = narrow<T>(a, device);
    const Dense b = random<T>(a.rows(), 3, 2);
    EXPECT_TRUE(valid(a, seen(qr(input, QrMode::reduced, execution), "qr", after)));
    const Matrix<T> x = seen(lstsq(input, narrow<T>(b, device), {}, execution), "lstsq", after).x;
    EXPECT_TRUE(valid_lstsq(a, b, widen(x), epsilon<T>));
    if (a.size() == skinny.size()) continue;
    EXPECT_TRUE(valid(a, seen(svd(input, SvdMode::full, execution), "svd", after)));
  }

  // The rows of this view are adjacent, and the triangle that is not read is NaN.
  const Dense hermitian = widen(narrow<T>(hermitian_part(random<T>(order, order))));
  const Matrix<T> stored = narrow<T>(
      generate(order, order, [&](Index i, Index j) { return i <= j ? hermitian(j, i) : NAN; }), device);
  const EighOptions subset{.subset = Range{order / 4, order - 3}};
  EXPECT_TRUE(valid(hermitian, seen(eigh(stored.view().transposed(), subset, execution), "eigh", after)));

  const double tolerance = 50 * static_cast<double>(tall.rows()) * epsilon<T>;
  const Matrix<T> square = matrix_powerh(stored.view().transposed(), 2, {}, execution);
  EXPECT_TRUE(close(widen(square), hermitian * hermitian, tolerance));
  const auto [u, p] = polar(narrow<T>(tall, device), execution);
  EXPECT_TRUE(close(widen(u) * widen(p), tall, tolerance));

  EXPECT_TRUE(close(widen(pinv(narrow<T>(tall, device), {}, execution)) * tall,
                    identity(tall.cols(), tall.cols()), tolerance));
  const Matrix<T> metric =
      matrix_powerh(stored.view().transposed(), 2, {.shift = 4 * std::sqrt(order)}, execution);
  const Dense l = widen(cholesky(metric, Triangle::lower, execution));
  EXPECT_TRUE(close(l * adjoint(l), widen(metric), tolerance));
  for (const int type : {1, 2}) {
    const Dense x = widen(eigh(stored.view().transposed(), metric, {type}, execution).vectors);
    EXPECT_TRUE(close(adjoint(x) * widen(metric) * x, identity(order, order), tolerance));
  }

  const auto factors = qr_factor(narrow<T>(tall, device), execution);
  const Dense rotated =
      widen(apply_q(factors, Side::right, Op::none, narrow<T>(adjoint(tall), device), execution));
  EXPECT_TRUE(close(block(rotated, {0, tall.cols()}, {0, tall.cols()}), adjoint(widen(factors.r)),
                    30 * static_cast<double>(tall.rows()) * epsilon<T>));
}

void solve_batches_and_products(Index order, Device device, const Inspection& after) {
  const Index count = order;
  constexpr Index n = 24;
  const Dense members = random<double>(n, n * count);
  const Batch<double> batch(narrow<double>(members, device), {count}, n, n);
  const auto factors = seen(qr(batch), "a batch", after);
  const Dense q = widen(factors.q.elements().reshaped(n, n * count));
  const Dense r = widen(factors.r.elements().reshaped(n, n * count));
  for (Index k = 0; k < count; ++k) {
    const auto member = [&](const Dense& all) { return block(all, {0, n}, {k * n, (k + 1) * n}); };
    EXPECT_TRUE(valid_qr(member(members), member(q), member(r), epsilon<double>)) << k;
  }

  const Dense square = random<double>(order, order);
  const Dense skinny = random<double>(order * order / 4, 4);
  for (const auto& [a, b] : {std::pair(square, square), std::pair(adjoint(skinny), skinny)}) {
    const Dense c =
        widen(seen(matmul(narrow<double>(a, device), narrow<double>(b, device)), "matmul", after));
    EXPECT_TRUE(
        within(2, norm(c - a * b), static_cast<double>(a.cols()) * norm(a) * norm(b) * epsilon<double>));
  }
}

#define INSTANTIATE(T)                                                                        \
  template void solve_square_problems<T>(Index, Device, const Inspection&, const Execution&); \
  template void solve_other_problems<T>(Index, Device, const Inspection&, const Execution&);
INSTANTIATE(double)
INSTANTIATE(std::complex<float>)

}  // namespace eigentile::test
