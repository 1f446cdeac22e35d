#include "tests/mpi/world.hpp"

namespace eigentile::test {
namespace {

using T = std::complex<float>;

/// The indices that a process has, by ScaLAPACK's INDXG2P.
std::vector<Index> indices_of(int length, int block, int place, int first, int processes) {
  std::vector<Index> own;
  for (int i = 0; i < length; ++i) {
    if ((first + i / block) % processes == place) own.push_back(i);
  }
  return own;
}

TEST_F(Mpi, BlockCyclicLayoutsGoBothWays) {
  constexpr int m = 53;
  constexpr int n = 38;
  const Dense a = random<T>(m, n);
  // The second grid leaves out a rank, if their number is odd.
  for (const int grid_rows : {1, std::min(2, world.size()), world.size()}) {
    const int grid_cols = world.size() / grid_rows;
    const bool is_in = world.rank() < grid_rows * grid_cols;
    const mpi::ProcessGrid grid{grid_rows, grid_cols, is_in ? world.rank() % grid_rows : -1,
                                is_in ? world.rank() / grid_rows : -1};
    const auto rows = indices_of(m, 5, grid.my_row, grid_rows - 1, grid_rows);
    const auto cols = indices_of(n, 16, grid.my_col, 0, grid_cols);
    const auto ld = static_cast<int>(rows.size() + 2);
    const std::array descriptor{1, 0, m, n, 5, 16, grid_rows - 1, 0, ld};
    const Matrix<T> local = narrow<T>(generate(ld, std::ssize(cols), [&](Index i, Index j) {
      return i < std::ssize(rows) ? a(rows[i], cols[j]) : 7;
    }));

    const TiledMatrix<T> tiles = mpi::from_block_cyclic(world, local.data(), descriptor, grid, {20, 7});
    EXPECT_TRUE(close(widen(tiles), a, 0));
    const Matrix<T> back(ld, std::ssize(cols));
    std::ranges::fill(back, T(7));
    mpi::to_block_cyclic(mpi::retile(tiles.adjoint(), {9, 11}).adjoint(), back.data(), descriptor, grid);
    EXPECT_TRUE(std::ranges::equal(back, local));
  }
}

TEST_F(Mpi, ScatterAndGather) {
  const Dense a = random<T>(300, 200);
  const Matrix<T> stored = is_last() ? narrow<T>(adjoint(a)) : Matrix<T>();
  const TiledMatrix<T> tiles = mpi::scatter(world, stored.view().adjoint(), world.size() - 1);
  const Matrix<T> part = mpi::gather(tiles.block({3, 290}, {61, 199}));
  EXPECT_TRUE(world.rank() == 0 ? close(widen(part), block(a, {3, 290}, {61, 199}), 0)
                                : testing::AssertionResult(part.size() == 0));
}

TEST_F(Mpi, BadLayouts) {
  const Matrix<T> local(4, 4);
  const auto convert = [&](const std::array<int, 9>& descriptor, mpi::ProcessGrid grid) {
    mpi::from_block_cyclic(world, local.data(), descriptor, grid);
  };
  const mpi::ProcessGrid row{1, world.size(), 0, world.rank()};
  EXPECT_TRUE(throws<InvalidArgument>("no block-cyclic", [&] { convert({1, 0, 4, 4, 0, 2, 0, 0, 4}, row); }));
  EXPECT_TRUE(throws<InvalidArgument>("its array", [&] { convert({1, 0, 4, 4, 2, 2, 0, 0, 3}, row); }));
  EXPECT_TRUE(throws<InvalidArgument>(
      "process grid", [&] { convert({1, 0, 4, 4, 2, 2, 0, 0, 4}, {2, world.size(), 0, 0}); }));
  EXPECT_TRUE(throws<InvalidArgument>("no rank", [&] { mpi::scatter(world, local, world.size()); }));
}

TEST_F(Mpi, PartsOfTheWorldWorkSideBySide) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world.rank() % 2, 0, &half);
  const Dense a = random<double>(40 + world.rank() % 2, 30);
  const auto [q, r] =
      mpi::qr(mpi::scatter(half, narrow<double>(a)), QrMode::reduced, {.tiling = Tiling{0, 8}});
  EXPECT_TRUE(valid(a, Qr<double>{q.get(), r.get()}));
  EXPECT_TRUE(
      throws<InvalidArgument>("one communicator", [&] { mpi::matmul(q, spread<double>(identity(30, 30))); }));
  MPI_Comm_free(&half);
}

}  // namespace
}  // namespace eigentile::test
