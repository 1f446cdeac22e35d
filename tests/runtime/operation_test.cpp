// The public codelet API.
#include <atomic>
#include <future>
#include <random>

#include "tests/runtime/codelets.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/ratios.hpp"

namespace eigentile::test {
namespace {

struct Cholesky {
  static Cost cost(InOut<double> a) { return gemm_cost<double>(a.rows, a.rows, a.rows); }
  static void run(const auto& context, InOut<double> a) { blas::potrf(context, Triangle::lower, a); }
};

struct AddGram {
  static Cost cost(In<double> a, InOut<double> c) { return gemm_cost<double>(c.rows, c.rows, a.cols); }
  static void run(const auto& context, In<double> a, InOut<double> c) {
    blas::herk(context, Triangle::lower, Op::none, 1, a, 1, c);
  }
};

static_assert(Submittable<MultiplyAdd, Region<double>, TiledMatrix<double>, Region<double>>);
static_assert(!Submittable<MultiplyAdd, Region<float>, Region<double>, Region<double>>, "wrong element type");
static_assert(!Submittable<MultiplyAdd, Region<double>, Region<double>>, "too few arguments");

using UserGraph = BackendTest;
ON_EVERY_BACKEND(UserGraph);

TEST_P(UserGraph, OverlappingRegionsBehaveAsIfRunInOrder) {
  constexpr Index n = 48;
  const Dense expected = 0.0625 * random<double>(n, n);
  const TiledMatrix<double> a(narrow<double>(expected, device()), {7, 5});
  std::mt19937 engine(1);
  const auto range_within = [&](Index begin, Index size) {
    const Index start = begin + static_cast<Index>(engine() % (n / 3 - size));
    return Range{start, start + size};
  };
  Operation operation("random", device());
  for (int k = 0; k < 600; ++k) {
    // The three blocks lie in different thirds of the rows, so they never overlap, though their tiles may.
    const auto rows = [&](int which) { return range_within((k + which) % 3 * n / 3, 6); };
    const auto cols = [&] { return range_within(static_cast<Index>(engine() % 3) * n / 3, 6); };
    const std::array<Range, 6> at{rows(0), cols(), rows(1), cols(), rows(2), cols()};
    const auto submit =
        k % 2 == 0 ? &Operation::submit<MultiplyAdd, Region<double>, Region<double>, Region<double>>
                   : &Operation::submit_critical<MultiplyAdd, Region<double>, Region<double>, Region<double>>;
    (operation.*submit)(a.block(at[0], at[1]), a.block(at[2], at[3]), a.block(at[4], at[5]));
    const Dense product = block(expected, at[0], at[1]) * block(expected, at[2], at[3]);
    for (Index j = 0; j < 6; ++j) {
      for (Index i = 0; i < 6; ++i) expected(at[4].begin + i, at[5].begin + j) += product(i, j);
    }
  }
  EXPECT_EQ(operation.wait().stages.at(0).name, "random");
  expect_placement();
  EXPECT_TRUE(close(widen(a), expected, 1e-10));
}

TEST_P(UserGraph, HasBlasAndLapack) {
  const TiledMatrix<double> c(Matrix<double>{{3, 0}, {1, 9}}.to(device()));
  Operation operation("cholesky", device());
  operation.submit<AddGram>(TiledMatrix(Matrix<double>{{1}, {1}}.to(device())), c);
  operation.submit<Cholesky>(c);
  EXPECT_TRUE(close(widen(c), Dense{{2, 0}, {1, 3}}, 1e-15));

  operation.submit<Cholesky>(TiledMatrix(Matrix<double>{{-1}}.to(device())));
  EXPECT_THROW(operation.wait(), NumericalError);
}

using CpuGraph = SettingsTest;

TEST_F(CpuGraph, AFailureSkipsLaterTasksOfItsOwnOperationOnly) {
  const std::function<void()> fail = [] { throw std::domain_error("mine"); };
  std::atomic<int> calls = 0;
  const std::function<void()> count = [&] { ++calls; };
  const TiledMatrix<double> spoiled(1, 1);
  Operation failing("failing");
  Operation other("other");
  failing.submit<Call>(spoiled, &fail);
  failing.submit<Call>(spoiled, &count);
  other.submit<Call>(TiledMatrix<double>(1, 1), &count);
  EXPECT_TRUE(throws<std::domain_error>("mine", [&] { failing.wait(); }));
  EXPECT_THROW(spoiled.get(), std::domain_error);
  EXPECT_EQ(other.wait().cpu_tasks, 1);
  EXPECT_EQ(calls, 1);
}

TEST_F(CpuGraph, AsynchronousCallsReturnBeforeTheirInputIsReady) {
  set_cpu_budget(2);
  if (cpu_budget() < 2) GTEST_SKIP() << "needs two cores";
  const TiledMatrix<double> a(Matrix<double>{{2, 1}, {1, 2}});
  std::promise<void> release;
  const std::function<void()> block = [&] { release.get_future().wait(); };
  Operation("producer").submit<Call>(a, &block);
  const TiledMatrix<double> values = async::eigvalsh(a);
  release.set_value();
  EXPECT_TRUE(close(widen(values), Dense{{1}, {3}}, 1e-15));
}

struct AddFirst {
  static Cost cost(InOut<double>, const std::vector<double>&) { return {}; }
  static void run(const CpuContext&, InOut<double> a, const std::vector<double>& terms) { a[0] += terms[0]; }
};

TEST_F(CpuGraph, CopiesAnArgumentThatTheCodeletTakesByReference) {
  std::promise<void> release;
  const std::function<void()> block = [&] { release.get_future().wait(); };
  const TiledMatrix<double> a(narrow<double>(Dense{{1}}));
  std::vector<double> terms{2};
  Operation operation("late");
  operation.submit<Call>(a, &block);
  operation.submit<AddFirst>(a, terms);
  terms[0] = 5;
  release.set_value();
  operation.wait();
  EXPECT_EQ(widen(a)(0, 0), Number(3));
}

TEST_F(CpuGraph, ATaskMayCallASolver) {
  set_cpu_budget(1);
  const Dense a = hermitian_part(random<double>(300, 300));
  const std::function<void()> solve = [&] { EXPECT_TRUE(valid(a, eigh(narrow<double>(a)))); };
  Operation operation("nested");
  operation.submit<Call>(TiledMatrix<double>(1, 1), &solve);
  operation.wait();
}

TEST_F(CpuGraph, SmallOperationsRunInlineAndLargeOnesAreScheduled) {
  set_gpus("none");
  eigh(narrow<double>(identity(8, 8)));
  EXPECT_FALSE(last_report().scheduled);
  eigh(narrow<double>(identity(300, 300)));
  EXPECT_TRUE(last_report().scheduled);
}

TEST_F(CpuGraph, ReportsProgressWhileItIsWaitedFor) {
  std::promise<double> reported;
  const std::shared_future<double> fraction = reported.get_future();
  bool first = true;
  const auto progress = [&](double done) {
    if (done > 0 && std::exchange(first, false)) reported.set_value(done);
  };
  const std::function<void()> nothing = [] {};
  const std::function<void()> await_report = [&] { fraction.wait(); };
  const TiledMatrix<double> tile(1, 1);
  Operation operation("slow", {}, {.progress = progress});
  operation.submit<Call>(tile, &nothing);
  operation.submit<Call>(tile, &await_report);
  operation.wait();
  EXPECT_DOUBLE_EQ(fraction.get(), 0.5);
}

TEST_F(CpuGraph, RefusesABlockOutsideItsMatrix) {
  const TiledMatrix<double> a(5, 4, {2, 3});
  EXPECT_EQ(a.tile(2, 1).rows(), 1);
  EXPECT_TRUE(throws<InvalidArgument>("5 x 4", [&] { a.tile(3, 0); }));
  EXPECT_TRUE(throws<InvalidArgument>("[0:6, 0:4]", [&] { a.row_block({0, 6}); }));
}

TEST_F(CpuGraph, RefusesWhatCannotRunOnTheGpuThatHasTheData) {
  SKIP_WITHOUT_GPU();
  const TiledMatrix<double> a(2, 2, {}, Device::gpu());
  EXPECT_TRUE(throws<InvalidArgument>(
      "without a CUDA", [&] { Operation("cpu only", Device::gpu()).submit<Call>(a, nullptr); }));
  EXPECT_TRUE(throws<InvalidArgument>("on GPU 0", [&] { Operation("host").submit<Cholesky>(a); }));
}

}  // namespace
}  // namespace eigentile::test
