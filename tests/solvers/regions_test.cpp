// Regions and adjoints of tiled matrices, as the inputs of solvers and in whole-matrix operations.
#include "tests/solvers/composed_solvers.hpp"

namespace eigentile::test {
namespace {

using namespace composed;
using T = std::complex<double>;

struct Regions : BackendTest {
  static TiledMatrix<T> tiles_of(const Dense& a) { return TiledMatrix<T>(narrow<T>(a, device()), {16, 11}); }

  const Dense whole = random<T>(60, 50);
  const Range rows{5, 46};
  const Range cols{13, 40};
  const Dense part = block(whole, rows, cols);
};
ON_EVERY_BACKEND(Regions);

TEST_P(Regions, SolversReadThemInPlace) {
  const Region<T> region = tiles_of(whole).block(rows, cols);
  for (const Execution& on : executions) {
    EXPECT_TRUE(valid(part, qr(region, QrMode::reduced, on)));
    EXPECT_TRUE(valid(adjoint(part), svd(region.adjoint(), SvdMode::thin, on)));
    EXPECT_TRUE(close(widen(matmul(region, region.adjoint(), on)), part * adjoint(part), 1e-14));
    const TiledMatrix<T> gram = async::matmul(region.adjoint(), region, on);
    const TiledMatrix<T> r = async::cholesky(gram, Triangle::upper, on);
    const Dense q = adjoint(widen(async::solve_triangular(r.adjoint(), region.adjoint(), {}, on)));
    EXPECT_TRUE(orthonormal(q, epsilon<T>));
  }
  const Dense row = block(part, {2, 3}, {0, part.cols()});
  EXPECT_TRUE(close(widen(matmul(region, region.row_block({2, 3}).adjoint())), part * adjoint(row), 1e-14));
  EXPECT_EQ(svdvals(region.col_block({0, 0})).rows(), 0);
}

TEST_P(Regions, CopiesSumsAndScalingLeaveTheRestAlone) {
  const TiledMatrix<T> a = tiles_of(whole);
  const TiledMatrix<T> other = async::retile(a.block(rows, cols).adjoint(), {7, 9});
  EXPECT_EQ(other.tiling().cols, 9);
  async::scale(0, a.block(rows, cols));
  async::add(T(0, 2), other.adjoint(), 5, a.block(rows, cols));
  async::scale(T(0, -1), a.block(rows, cols));
  const Dense doubled = generate(60, 50, [&](Index i, Index j) {
    return whole(i, j) * (rows.begin <= i && i < rows.end && cols.begin <= j && j < cols.end ? 2.0 : 1.0);
  });
  EXPECT_TRUE(close(widen(a), doubled, 0));
  async::copy(other.adjoint(), a.block(rows, cols));
  EXPECT_TRUE(close(widen(a), whole, 0));
  EXPECT_TRUE(throws<InvalidArgument>("one size", [&] { async::copy(other, a); }));
}

TEST_P(Regions, ASumMayOverlapItsTerm) {
  const Dense square = random<T>(50, 50);
  const TiledMatrix<T> a = tiles_of(square);
  const auto before = async::svdvals(a, executions[2]);
  async::add(0.5, a.adjoint(), 0.5, a);
  EXPECT_TRUE(close(widen(a), hermitian_part(square), 1e-15));
  EXPECT_TRUE(close(widen(before), widen(svdvals(square)), 1e-14));
}

TEST_P(Regions, AFailureReachesWhatIsMadeFromIt) {
  const TiledMatrix<T> factor = async::cholesky(tiles_of(-1.0 * identity(40, 40)));
  EXPECT_THROW(async::retile(factor, {8, 8}).wait(), NotPositiveDefinite);
}

}  // namespace
}  // namespace eigentile::test
