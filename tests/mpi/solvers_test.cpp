#include <cstdlib>

#include "tests/batch/members.hpp"
#include "tests/mpi/world.hpp"

namespace eigentile::test {
namespace {

/// Ragged tiles, and the planner's, with which most ranks own nothing.
const std::array executions{Execution{.tiling = Tiling{37, 20}}, Execution{}};

template <class T>
Qr<T> whole(const Qr<T, TiledMatrix>& result) {
  return {result.q.get(), result.r.get()};
}
template <class T>
Eigh<T> whole(const Eigh<T, TiledMatrix>& result) {
  return {result.values.get(), result.vectors.get()};
}
template <class T>
Svd<T> whole(const Svd<T, TiledMatrix>& result) {
  return {result.u.get(), result.s.get(), result.vh.get()};
}

TEST_F(Mpi, Decompositions) {
  for_each_scalar([&]<class T>() {
    for (const Execution& on : executions) {
      for (const auto& [rows, cols] :
           {std::pair(83, 75), std::pair(30, 64), std::pair(290, 9), std::pair(1, 1)}) {
        SCOPED_TRACE(testing::Message() << rows << " x " << cols);
        const Dense a = random<T>(rows, cols);
        const TiledMatrix<T> input = spread<T>(a);
        EXPECT_TRUE(valid(a, whole(mpi::qr(input, QrMode::reduced, on))));
        EXPECT_TRUE(valid(a, whole(mpi::svd(input, rows < cols ? SvdMode::full : SvdMode::thin, on))));
        const Dense b = random<T>(rows, 3, 2);
        EXPECT_TRUE(valid_lstsq(a, b, widen(mpi::lstsq(input, spread<T>(b), {}, on).x), epsilon<T>));
      }
      const Dense hermitian = widen(narrow<T>(hermitian_part(random<T>(101, 101))));
      EXPECT_TRUE(valid(hermitian, whole(mpi::eigh(spread<T>(hermitian), {}, on))));
      EXPECT_TRUE(
          valid(hermitian, whole(mpi::eigh(spread<T>(hermitian), {Triangle::upper, Range{7, 60}}, on))));
    }
  });
}

TEST_F(Mpi, ProductsCholeskyAndPencils) {
  for_each_scalar([&]<class T>() {
    constexpr Index n = 70;
    const double tolerance = 50 * n * epsilon<T>;
    const Dense tall = random<T>(3 * n, n);
    const Dense a = widen(narrow<T>(hermitian_part(random<T>(n, n))));
    const TiledMatrix<T> x = spread<T>(tall, {50, 16});
    for (const Execution& on : executions) {
      const TiledMatrix<T> gram = mpi::matmul(x.adjoint(), x, on);
      const Dense b = widen(gram);
      EXPECT_TRUE(close(b, adjoint(tall) * tall, tolerance));
      const TiledMatrix<T> l = mpi::cholesky(gram, Triangle::lower, on);
      EXPECT_TRUE(orthonormal(adjoint(widen(mpi::solve_triangular(l, x.adjoint(), {}, on))), epsilon<T>));
      for (const int type : {1, 2}) {
        const auto [w, v] = whole(mpi::eigh(spread<T>(a), gram, {type}, on));
        const Dense scaled = widen(v) * diagonal(real_parts(widen(w)), n, n);
        EXPECT_TRUE(type == 1 ? close(a * widen(v), b * scaled, tolerance)
                              : close(a * b * widen(v), scaled, tolerance));
      }
      const auto [u, p] = mpi::polar(x, on);
      EXPECT_TRUE(close(widen(u) * widen(p), tall, tolerance));
    }
  });
}

/// Large enough for sparse memory, for synchronous messages, and for copies to be dropped and fetched again.
TEST_F(Mpi, Large) {
  constexpr Index n = 1500;
  const Dense noise = random<double>(n, n);
  const TiledMatrix<double> a = spread<double>(hermitian_part(noise), {});
  const Matrix<double> whole_a = a.get();
  const auto expect_small = [&](const TiledMatrix<double>& product, const auto& expected) {
    mpi::add(-1, expected, 1, product);
    EXPECT_LT(norm(widen(product)), 50 * n * epsilon<double> * norm(widen(whole_a)));
  };
  const auto [w, v] = mpi::eigh(a);
  const Report report = last_report();
  const TiledMatrix<double> values = spread<double>(diagonal(real_parts(widen(w)), n, n), {});
  expect_small(mpi::matmul(mpi::matmul(v, values), v.adjoint()), a);
  const auto [u, s, vh] = mpi::svd(a);
  expect_small(mpi::matmul(mpi::matmul(u, spread<double>(diagonal(real_parts(widen(s)), n, n), {})), vh), a);
  const TiledMatrix<double> square = mpi::matmul(a, a);
  const TiledMatrix<double> l = mpi::cholesky(square);
  mpi::scale(1.0 / n, square);
  mpi::scale(1 / std::sqrt(n), l);
  expect_small(mpi::matmul(l, l.adjoint()), square);
  EXPECT_GT(cpu_budget() == 0 ? report.gpu_tasks : report.cpu_tasks, 10);
}

TEST_F(Mpi, ARankThatIsNotFull) {
  const Dense a = widen(narrow<double>(random<double>(90, 30) * random<double>(30, 50)));
  const Dense b = random<double>(90, 2);
  const auto fit = mpi::lstsq(spread<double>(a), spread<double>(b), {}, executions[0]);
  EXPECT_EQ(fit.rank.get()[0], 30);
  EXPECT_TRUE(valid_lstsq(a, b, widen(fit.x), epsilon<double>));
  EXPECT_EQ(mpi::qr(mpi::DistributedMatrix<double>(world, 0, 3)).r.get().cols(), 3);
}

TEST_F(Mpi, BatchesAndListsAreDividedByCost) {
  const Execution together{.ranks = world};
  std::vector<Matrix<float>> list;
  Members members;
  for (const Index order : {3, 90, 0, 17, 17, 40}) {
    members.push_back(random<float>(order + 2, order));
    list.push_back(narrow<float>(members.back()));
  }
  const auto factors = qr(list, QrMode::reduced, together);
  for (std::size_t k = 0; k < list.size(); ++k) EXPECT_TRUE(valid(members[k], factors[k])) << k;

  // A rank reads only the members that it solves, and the costliest is alone on the first.
  if (world.rank() != 0) list[1][0] = NAN;
  if (world.size() > 1 && world.rank() == 0) list[5][0] = NAN;
  EXPECT_TRUE(valid(members[1], svd(list, SvdMode::thin, together)[1]));

  members = random_members<double>(7, 12, 12, true);
  EXPECT_TRUE(valid(members, eigh(stack<double>(members), {}, together)));
  members[5] = NAN * members[5];
  Statuses statuses;
  EXPECT_TRUE(std::isnan(unstack(eigvalsh(stack<double>(members), {}, together, &statuses))[5][0].real()));
  EXPECT_EQ(std::ranges::count(statuses, Status::ok), 6);
  EXPECT_TRUE(throws<NonFiniteInput>("member 5", [&] { eigh(stack<double>(members), {}, together); }));
}

}  // namespace
}  // namespace eigentile::test
