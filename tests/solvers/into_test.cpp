// The forms that write into the caller's arrays, and solvers that call each other in one graph.
#include "algorithms/solvers/eigh.hpp"
#include "algorithms/solvers/qr.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/ratios.hpp"

namespace eigentile::test {
namespace {

class Into : public BackendTest {
 protected:
  static Matrix<double> filled(Index rows, Index cols, double value = 7) {
    return narrow<double>(generate(rows, cols, [=](Index, Index) { return value; }), device());
  }
  static Matrix<double> symmetric(Index n) {
    return narrow<double>(hermitian_part(random<double>(n, n)), device());
  }
};
ON_EVERY_BACKEND(Into);

TEST_P(Into, WritesEverySolversResults) {
  for (const Index n : {5, 150}) {
    const Matrix<double> square = symmetric(n);
    const Eigh<double> pairs{filled(n, 1), filled(n, n)};
    into::eigh(square, pairs.values, pairs.vectors);
    EXPECT_TRUE(valid(widen(square), pairs));

    const Matrix<double> tall = narrow<double>(random<double>(n + 3, n), device());
    for (const Index k : {n, n + 3}) {
      const Svd<double> triplets{filled(n + 3, k), filled(n, 1), filled(n, n)};
      into::svd(tall, triplets.u, triplets.s, triplets.vh);
      EXPECT_TRUE(valid(widen(tall), triplets));
      const Qr<double> factors{filled(n + 3, k), filled(k, n)};
      into::qr(tall, factors.q, factors.r);
      EXPECT_TRUE(valid(widen(tall), factors));
    }

    const Matrix<double> product = filled(n + 3, n);
    into::matmul(tall, square, product);
    EXPECT_TRUE(close(widen(product), widen(tall) * widen(square), 1e-13));
    const Matrix<double> x = filled(n, n);
    const Matrix<Index> rank(1, 1, device());
    into::lstsq(tall, product, x, {}, rank);
    EXPECT_TRUE(close(widen(x), widen(square), 1e-9));
    EXPECT_EQ(rank.to({})[0], n);

    const Matrix<std::complex<double>> values(n, 1, device());
    into::eig(square, values, {});
    std::vector<double> sorted;
    for (const std::complex<double> value : to_vector(values)) sorted.push_back(value.real());
    std::ranges::sort(sorted);
    EXPECT_TRUE(close(diagonal(sorted, n, n), diagonal(to_vector(pairs.values), n, n), 1e-12));
  }
}

TEST_P(Into, TakesAnyLayoutAndLeavesItsGapsAlone) {
  for (const Index n : {4, 270}) {
    const Matrix<double> a = symmetric(n);
    for (const bool by_rows : {false, true}) {
      const Matrix<double> values = filled(2, n);
      const Matrix<double> memory = filled(n + 1, n);
      const View<double> vectors = memory.view().block(0, 0, n, n);
      into::eigh(a, values.view().block(0, 0, 1, n).transposed(), by_rows ? vectors.transposed() : vectors);
      const Dense stored = block(widen(memory), {0, n}, {0, n});
      EXPECT_TRUE(valid(widen(a), Eigh<double>{narrow<double>(adjoint(block(widen(values), {0, 1}, {0, n}))),
                                               narrow<double>(by_rows ? adjoint(stored) : stored)}));
      EXPECT_EQ(norm(block(widen(memory), {n, n + 1}, {0, n}) - widen(filled(1, n))), 0);
      EXPECT_EQ(norm(block(widen(values), {1, 2}, {0, n}) - widen(filled(1, n))), 0);
    }
  }
}

TEST_P(Into, MayOverwriteItsInput) {
  for (const Index n : {6, 150}) {
    const Matrix<double> a = symmetric(n);
    const Dense before = widen(a);
    const Eigh<double> pairs{filled(n, 1), a};
    into::eigh(a, pairs.values, a);
    EXPECT_TRUE(valid(before, pairs));
    const Dense square = widen(a) * widen(a);
    into::matmul(a, a, a);
    EXPECT_TRUE(close(widen(a), square, 1e-13));
  }
}

TEST_P(Into, MakesNoCopyOfALargeMember) {
  constexpr Index n = 40;
  constexpr Index rows = 20'000;
  const Batch<double> a(narrow<double>(random<double>(rows, 2 * n), device()), {2}, rows, n);
  const Batch<double> h({2}, rows, n, device());
  const Batch<double> tau({2}, n, 1, device());
  const auto peak_of = [](const auto& call) {
    reset_peak_memory();
    call();
    return memory_usage(device()).peak - memory_usage(device()).in_use;
  };
  const std::size_t member = rows * n * sizeof(double);
  const std::size_t allocating = peak_of([&] { qr_raw(a[0]); });
  EXPECT_LT(peak_of([&] { into::qr_raw(a[0], h[0], tau[0]); }), allocating - member / 2);
  // Both members may be under way at once.
  EXPECT_LT(peak_of([&] { into::qr_raw(a, h, tau); }), 2 * allocating - member);
}

TEST_P(Into, GivesStatusesOnTheInputsDevice) {
  const Dense entries = random<double>(3, 9);
  entries(1, 4) = std::nan("");
  const Batch<double> a(narrow<double>(entries, device()), {3}, 3, 3);
  const Batch<double> s({3}, 3, 1, device());
  EXPECT_TRUE(throws<NonFiniteInput>("member 1", [&] { into::svd(a, {}, s, {}); }));
  const Batch<Status> statuses({3}, 1, 1, device());
  into::svd(a, {}, s, {}, {}, statuses);
  EXPECT_EQ(to_vector(statuses.elements()), (Statuses{Status::ok, Status::non_finite, Status::ok}));
  const std::vector<double> values = to_vector(s.elements());
  for (Index k = 0; k < 9; ++k) EXPECT_EQ(std::isnan(values[k]), k / 3 == 1);
}

TEST_P(Into, RefusesAnOutputThatDoesNotFit) {
  const Matrix<double> a = symmetric(4);
  EXPECT_TRUE(throws<InvalidArgument>("eigh: output 1 is 4 x 3, but must be 4 x 4",
                                      [&] { into::eigh(a, filled(4, 1), filled(4, 3)); }));
  EXPECT_TRUE(throws<InvalidArgument>("cannot be conjugated",
                                      [&] { into::matmul(a, a, filled(4, 4).view().adjoint()); }));
  EXPECT_TRUE(throws<InvalidArgument>(
      "null data pointer", [&] { into::qr(a, {}, column_major<double>(nullptr, 4, 4, device())); }));
}

TEST_P(Into, OneSolverReadsAnothersResultInTheSameGraph) {
  using namespace algorithms;
  constexpr Index n = 150;
  const Matrix<double> a = symmetric(n);
  const Matrix<double> diagonal = filled(n, 1);
  const Execution execution;
  const Call call(device(), execution, runtime::Completion::on_return);
  GraphBuilder graph("qr and eigvalsh", call, shape_of<double>(Factorization::eigh, n, n, 0));
  const Region<double> r = graph.workspace<double>(n, n, graph.slabs());
  const TiledMatrix<double> values(graph.result(detail::array_of(diagonal)));
  algorithms::qr<double>(graph, open<double>(graph, detail::array_of(a)), {}, r);
  // The lower triangle of R is its diagonal.
  algorithms::eigh<double>(graph, {r}, {0, n}, values, {});
  graph.wait();

  const Dense factor = widen(eigentile::qr(a, QrMode::r).r);
  const auto magnitudes = [](const auto& entry) {
    std::vector<double> sorted(n);
    for (Index i = 0; i < n; ++i) sorted[i] = std::abs(entry(i));
    std::ranges::sort(sorted);
    return test::diagonal(sorted, n, n);
  };
  const Dense found = widen(values.get());
  EXPECT_TRUE(close(magnitudes([&](Index i) { return found[i]; }),
                    magnitudes([&](Index i) { return factor(i, i); }), 1e-11));
}

}  // namespace
}  // namespace eigentile::test
