#include "codelets/elementwise/copy.hpp"
#include "codelets/elementwise/fill.hpp"
#include "codelets/elementwise/gather_columns.hpp"
#include "codelets/elementwise/measure.hpp"
#include "codelets/elementwise/normalize_phases.hpp"
#include "codelets/elementwise/pack.hpp"
#include "codelets/least_squares/divide_by_values.hpp"
#include "codelets/least_squares/prefer_substitution.hpp"
#include "codelets/least_squares/squared_column_norms.hpp"
#include "codelets/product/gemm.hpp"
#include "codelets/product/substitute.hpp"
#include "tests/codelets/codelet_test.hpp"

namespace eigentile::test {
namespace {

using namespace codelets;
using kernels::Part;
using C = std::complex<double>;

ON_CPU_AND_GPU(Elementwise);

TEST_P(Elementwise, Measure) {
  for_each_scalar([]<class T>() {
    const Dense a = random<T>(70, 70);
    a(69, 3) = -100;
    a(3, 69) = 200;
    const auto largest = [&](Orientation orientation, Part::Kind part, int highest = 0) {
      const auto result = output<double>(1);
      run<Measure<T>>(input<T>(a), orientation, Part{part}, highest, result);
      return widen(result)[0].real();
    };
    EXPECT_EQ(largest({}, Part::Kind::all), 200);
    EXPECT_EQ(largest({}, Part::Kind::hermitian), 100);
    EXPECT_EQ(largest({.transposed = true}, Part::Kind::hermitian), 200);
    EXPECT_EQ(std::ilogb(largest({}, Part::Kind::all, 5)), 2);
    EXPECT_EQ(std::ilogb(largest({}, Part::Kind::all, 50)), 0);
    a(40, 41) = std::nan("");
    EXPECT_EQ(largest({}, Part::Kind::hermitian), 100);
    EXPECT_THROW(largest({}, Part::Kind::all), NonFiniteInput);
  });
}

TEST_P(Elementwise, Copy) {
  for_each_scalar([]<class T>() {
    const Dense a = random<T>(45, 45);
    const auto copied = [&](Orientation orientation, Part part, const Region<double>& by = {},
                            const Region<double>& times = {}) {
      const auto result = output<T>(45, 45);
      run<Copy<T, T>>(input<T>(a), orientation, part, by, times, result);
      return widen(result);
    };
    const auto masked = [&](const auto& kept) {
      return generate(45, 45, [&](Index i, Index j) { return kept(i, j) ? a(i, j) : 0; });
    };
    EXPECT_TRUE(close(copied({true, true}, {}), adjoint(a), 0));
    EXPECT_TRUE(
        close(copied({}, {Part::Kind::upper, 3}), masked([](Index i, Index j) { return i <= j + 3; }), 0));
    EXPECT_TRUE(close(copied({}, {Part::Kind::lower}), masked([](Index i, Index j) { return i >= j; }), 0));
    const Dense half =
        generate(45, 45, [&](Index i, Index j) { return a(i, j) * (i > j ? 2.0 : (i == j ? 1.0 : 0.0)); });
    EXPECT_TRUE(close(copied({}, {Part::Kind::hermitian}), hermitian_part(half), 0));
    EXPECT_TRUE(close(copied({}, {}, input<double>(Dense{{5}}), input<double>(Dense{{40}})), 8 * a, 0));
  });
}

TEST_P(Elementwise, Pack) {
  for_each_scalar([]<class T>() {
    const Dense a = random<T>(80, 9);
    const Matrix<T> stored = narrow<T>(a, device());
    const auto packed = output<T>(40, 9);
    run<Pack<T>>(stored.data() + 79, std::vector<Axis>{{40, -2}, {1, 7}, {3, 80}, {3, 240}}, packed);
    EXPECT_TRUE(close(widen(packed), generate(40, 9, [&](Index i, Index j) { return a(79 - 2 * i, j); }), 0));
  });
}

TEST_P(Elementwise, Fill) {
  for_each_scalar([]<class T>() {
    const auto a = output<T>(4, 3);
    run<Fill<T>>(a, T(7), 2);
    EXPECT_TRUE(close(widen(a), Dense{{0, 0, 0}, {0, 0, 0}, {7, 0, 0}, {0, 7, 0}}, 0));
  });
}

TEST_P(Elementwise, Gemm) {
  for_each_scalar([]<class T>() {
    const Dense a = random<T>(9, 20);
    const Dense b = random<T>(9, 7, 2);
    const Dense c = random<T>(20, 7, 3);
    const auto result = input<T>(c);
    run<Gemm<T>>(kernels::Entries::any, Op::adjoint, Op::none, Real<T>(-1), input<T>(a), input<T>(b),
                 Real<T>(2), result);
    EXPECT_TRUE(close(widen(result), 2 * c - adjoint(a) * b, 20 * epsilon<T>));
    EXPECT_THROW(run<Gemm<T>>(kernels::Entries::any, Op::none, Op::none, Real<T>(1), input<T>(a), input<T>(b),
                              Real<T>(0), result),
                 InvalidArgument);
  });
}

TEST_P(Elementwise, Substitute) {
  for_each_scalar([]<class T>() {
    const Dense noise = random<T>(12, 12);
    const Dense r =
        generate(12, 12, [&](Index i, Index j) { return i < j ? noise(i, j) : (i == j ? 8.0 : 0.0); });
    const Dense b = random<T>(12, 3, 2);
    const auto x = input<T>(b);
    run<Substitute<T>>(Op::adjoint, blas::Diagonal::stored, input<T>(r), x);
    EXPECT_TRUE(close(adjoint(r) * widen(x), b, 20 * epsilon<T>));
  });
}

TEST_P(Elementwise, GatherColumns) {
  for_each_scalar([]<class T>() {
    const auto result = output<T>(3, 2);
    run<GatherColumns<T>>(input<Real<T>>(Dense{{1, 2, 3}, {4, 5, 6}}),
                          TiledMatrix(Matrix<Index>{{2}, {0}}.to(device())), result);
    EXPECT_TRUE(close(widen(result), Dense{{3, 1}, {6, 4}, {0, 0}}, 0));
  });
}

TEST_P(Elementwise, NormalizePhases) {
  const auto real = input<float>(Dense{{1, -2}, {-3, 2}});
  run<NormalizePhases<float>>(real, Region<float>());
  EXPECT_TRUE(close(widen(real), Dense{{-1, 2}, {3, -2}}, 0));

  const Dense tall = generate(700, 1, [](Index i, Index) { return i == 600 ? C(0, 2) : C(1); });
  const auto vectors = input<C>(tall);
  const auto partner = input<C>(Dense{{5}});
  run<NormalizePhases<C>>(vectors, partner);
  EXPECT_TRUE(close(widen(vectors), tall * Dense{{C(0, -1)}}, 0));
  EXPECT_EQ(widen(partner)[0], C(0, -5));
}

TEST_P(Elementwise, DivideByValues) {
  for_each_scalar([]<class T>() {
    const auto c = input<T>(Dense{{8, 4}, {8, 4}, {8, 4}});
    const auto values = input<double>(Dense{{4}, {2}, {1}});
    const TiledMatrix decision(Matrix<kernels::RankDecision>{{{.rank = 2}}}.to(device()));
    run<DivideByValues<T>>(values, decision, 0.0, c);
    EXPECT_TRUE(close(widen(c), Dense{{2, 1}, {4, 2}, {0, 0}}, 0));
    run<DivideByValues<T>>(values, decision, 0.5, c);
    EXPECT_TRUE(close(widen(c), Dense{{0.5, 0.25}, {0, 0}, {0, 0}}, 0));
  });
}

TEST_P(Elementwise, PreferSubstitution) {
  for_each_scalar([]<class T>() {
    const auto chosen = [](kernels::FitMethod method) {
      const auto x = input<T>(Dense{{1, 2}, {3, 4}});
      run<PreferSubstitution<T>>(TiledMatrix(Matrix<kernels::RankDecision>{{{2, method}}}.to(device())),
                                 input<T>(Dense{{5, 6}, {7, kernels::infinity}}),
                                 input<double>(Dense{{5}, {1}}), input<double>(Dense{{1}, {3}}), x);
      return widen(x);
    };
    EXPECT_TRUE(close(chosen(kernels::FitMethod::substitution), Dense{{20, 2}, {14, 4}}, 0));
    EXPECT_TRUE(close(chosen(kernels::FitMethod::truncated_svd), Dense{{1, 2}, {3, 4}}, 0));
  });
}

TEST_P(Elementwise, SquaredColumnNorms) {
  for_each_scalar([]<class T>() {
    const auto norms = output<Real<T>>(2);
    run<SquaredColumnNorms<T>>(input<T>(Dense{{3, 1}, {4, 0}}), input<double>(Dense{{2.5}, {0.5}}), norms);
    EXPECT_TRUE(close(widen(norms), Dense{{100}, {0.25}}, 0));
  });
}

}  // namespace
}  // namespace eigentile::test
