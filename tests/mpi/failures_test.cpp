// A failure on one rank is the same error on all, and the next call works.
#include <malloc.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>

#include "tests/mpi/world.hpp"

namespace eigentile::test {
namespace {

struct Failures : Mpi {
  void TearDown() override {
    const Dense a = random<double>(50, 40);
    const auto [q, r] = mpi::qr(spread<double>(a), QrMode::reduced, ragged);
    EXPECT_TRUE(valid(a, Qr<double>{q.get(), r.get()}));
  }

  const Execution ragged{.tiling = Tiling{0, 11}};
};

/// Adds one tile to another, unless it is to throw.
struct AddOrThrow {
  static Cost cost(bool, In<double>, InOut<double>) { return {}; }
  static void run(const CpuContext&, bool throws, In<double> a, InOut<double> b) {
    if (throws) throw std::logic_error("a codelet's own");
    for (Index j = 0; j < b.cols; ++j) {
      for (Index i = 0; i < b.rows; ++i) b(i, j) += a(i, j);
    }
  }
};

void add_along(Operation& operation, const TiledMatrix<double>& a, Range steps, Index throwing = -1) {
  for (Index k = steps.begin; k < steps.end; ++k)
    operation.submit<AddOrThrow>(k == throwing, a.tile(0, k % a.col_tiles()),
                                 a.tile(0, (k + 1) % a.col_tiles()));
}

std::size_t address_space() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

TEST_F(Failures, NanAndIndefiniteMatrices) {
  const Dense a = hermitian_part(random<double>(90, 90));
  EXPECT_THROW(mpi::cholesky(spread<double>(a), Triangle::lower, ragged), NotPositiveDefinite);
  a(89, 80) = NAN;
  const TiledMatrix<double> tiles = spread<double>(a);
  EXPECT_THROW(mpi::eigh(tiles, {}, ragged), NonFiniteInput);
  EXPECT_THROW(mpi::lstsq(tiles, tiles, {}, ragged), NonFiniteInput);
  EXPECT_TRUE(close(widen(mpi::retile(tiles.row_block({0, 89}), {})), block(a, {0, 89}, {0, 90}), 0));
}

TEST_F(Failures, RanksThatDisagree) {
  if (world.size() == 1) return;
  const TiledMatrix<double> a = spread<double>(identity(40, 40));
  const TiledMatrix<double> b = spread<double>(identity(40, 40));
  const Index own = is_last() ? 99 : 5;
  EXPECT_TRUE(throws<InvalidArgument>("disagree", [&] { mpi::eigh(a, {.subset = Range{0, own}}); }));
  EXPECT_TRUE(throws<InvalidArgument>("disagree", [&] { mpi::svdvals(is_last() ? a : b); }));
  EXPECT_TRUE(throws<InvalidArgument>("disagree", [&] { is_last() ? mpi::svdvals(a) : mpi::eigvalsh(a); }));
  EXPECT_TRUE(throws<InvalidArgument>("disagree", [&] { mpi::DistributedMatrix<double>(world, own, 5); }));
  Operation operation("chain");
  const TiledMatrix<double> c = spread<double>(identity(40, 39));
  add_along(operation, c, {0, own});
  EXPECT_TRUE(throws<InvalidArgument>("different tasks", [&] { operation.wait(); }));
}

TEST_F(Failures, ACodeletThatThrowsSpoilsWhatItsOperationWrites) {
  const TiledMatrix<double> a = spread<double>(identity(2000, 91));
  Operation operation("chain");
  add_along(operation, a, {0, 60}, 17);
  EXPECT_TRUE(throws<Error>("a codelet's own", [&] { operation.wait(); }));
  EXPECT_TRUE(throws<Error>("a codelet's own", [&] { mpi::svdvals(a); }));
  EXPECT_THROW(a.get(), Error);
}

TEST_F(Failures, ARankThatLeavesAnOperationEarly) {
  const TiledMatrix<double> a = spread<double>(identity(2000, 91));
  try {
    Operation operation("chain");
    add_along(operation, a, {0, 9});
    if (is_last()) throw Cancelled("by the program");
    add_along(operation, a, {9, 500});
    operation.wait();
    ADD_FAILURE();
  } catch (const Cancelled&) {
    EXPECT_THROW(a.wait(), Cancelled);
  }
}

TEST_F(Failures, AStopOnOneRank) {
  std::stop_source source;  // NOLINT(misc-const-correctness): libc++'s request_stop is not const
  if (is_last()) source.request_stop();
  EXPECT_THROW(mpi::svd(spread<double>(random<double>(200, 200)), SvdMode::thin,
                        {.tiling = Tiling{0, 11}, .stop = source.get_token()}),
               Cancelled);
}

TEST_F(Failures, NoMemoryOnOneRank) {
  const mpi::DistributedMatrix<double> a(world, 6000, 6000);
  mpi::scale(0, a);
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  // Enough for the result, but not for the workspace.
  const rlimit tight{address_space() + (std::size_t{450} << 20), before.rlim_max};
  if (is_last()) setrlimit(RLIMIT_AS, &tight);
  EXPECT_THROW(mpi::eigh(a), OutOfMemory);
  setrlimit(RLIMIT_AS, &before);
}

TEST_F(Failures, LocalMatricesAndCallsDoNotMixWithDistributedOnes) {
  const TiledMatrix<double> a = spread<double>(identity(30, 30));
  EXPECT_TRUE(throws<InvalidArgument>("eigentile::mpi", [&] { eigh(a); }));
  EXPECT_TRUE(throws<InvalidArgument>("distributed", [&] { qr_factor(a); }));
  EXPECT_TRUE(throws<InvalidArgument>("distributed", [&] { async::eig(a); }));
  EXPECT_TRUE(
      throws<InvalidArgument>("distributed", [&] { mpi::matmul(a, narrow<double>(identity(30, 30))); }));
}

TEST_F(Mpi, ASolverMayComeBetweenAnOperationsTasks) {
  if (cpu_budget() == 0) GTEST_SKIP() << "the test's codelet needs a core";
  const TiledMatrix<double> a = spread<double>(generate(4, 6, [](Index, Index) { return 1; }), {0, 2});
  Operation operation("chain");
  add_along(operation, a, {0, 1});
  EXPECT_NEAR(mpi::svdvals(a).get()[0], std::sqrt(48), 1e-13);
  add_along(operation, a, {1, 2});
  EXPECT_EQ(a.get()(3, 5), 3);
}

TEST_F(Mpi, CallsLeakNothing) {
  const TiledMatrix<double> a = spread<double>(hermitian_part(random<double>(24, 24)));
  const auto in_use_after = [&](int calls) {
    for (int k = 0; k < calls; ++k) mpi::eigh(a, {}, {.tiling = Tiling{0, 12}});
    return mallinfo2().uordblks;
  };
  const std::size_t before = in_use_after(30);
  EXPECT_LT(in_use_after(200), before + std::size_t{200} * 256);
}

/// The launcher must end the job. It is run on its own.
TEST_F(Mpi, DISABLED_AKilledRank) {
  const TiledMatrix<double> a = spread<double>(identity(90, 90));
  if (is_last()) static_cast<void>(std::raise(SIGKILL));
  mpi::eigh(a);
  ADD_FAILURE() << "survived";
}

}  // namespace
}  // namespace eigentile::test
