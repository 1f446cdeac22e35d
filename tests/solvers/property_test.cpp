// Seeded random matrices, shapes, scales, strides, tilings, budgets, types and ways in.
// With --gtest_shuffle, each --gtest_repeat draws new cases, from the seed that GoogleTest prints.
#include "tests/solvers/hostile_matrices.hpp"
#include "tests/solvers/properties.hpp"

namespace eigentile::test {
namespace {

using Sizes = std::vector<Index>;
enum class Structure { hermitian, square, any };

/// Most are small, as an iteration stalls or a tie breaks wrongly in a few small matrices in a thousand.
const Sizes small{1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 10, 11, 14, 17, 23};
/// Around a warp, a band, and the multiples of both.
const Sizes medium{25, 26, 31, 32, 33, 34, 47, 63, 64, 65, 66, 95, 97};

/// Around where panels change their kernel on either device, and where a fit is no longer refined.
const Sizes long_sides{128, 129, 288, 289, 513, 2048, 2049};

class Property : public BackendTest {
 protected:
  void for_cases(const std::function<void()>& check) {
    const int base = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
    for (int number = 0; number < (GetParam() == Backend::cpu ? 400 : 100); ++number) {
      SCOPED_TRACE(testing::Message() << "case " << number);
      std::seed_seq seed{base, number, static_cast<int>(GetParam())};
      random_.seed(seed);
      if (GetParam() == Backend::cpu) set_cpu_budget(static_cast<int>(one_of({1, 2, 3})));
      check();
    }
  }

  void check(Holds* holds, Structure structure) {
    for_cases([&] { check_one(holds, structure); });
  }

  Index below(Index bound) { return static_cast<Index>(random_() % bound); }
  Index one_of(const Sizes& sizes) { return sizes[below(std::ssize(sizes))]; }

  Tiling draw_tiling(Index order) {
    const Sizes widths = order < 25    ? Sizes{0, 1, 2, 3, 5, 8}
                         : order < 200 ? Sizes{0, 7, 16, 31, 32, 33, 50}
                                       : Sizes{0, 0, 40, 300};
    return {one_of(widths), one_of(widths)};
  }

 private:
  Route draw_route(Index order) {
    Route route{static_cast<Form>(one_of({0, 0, 1, 2})), std::nullopt, device()};
    if (below(3) > 0) route.tiling = draw_tiling(order);
    if (below(2) == 0) route.layout = random_();
    return route;
  }

  /// Results stay finite, and their errors above the underflow.
  double draw_scale(const Precision& type) {
    const double low = std::log2(type.least / type.epsilon);
    const double high = std::log2(type.largest) - 1;
    return std::exp2(
        std::array{0.0, 0.0, low, high, std::uniform_real_distribution(low, high)(random_)}.at(below(5)));
  }

  void check_one(Holds* holds, Structure structure) {
    const Precision& type = precisions.at(below(std::ssize(precisions)));
    const bool is_small = below(5) > 0;
    Index cols = one_of(is_small ? small : medium);
    Index rows = cols;
    if (structure == Structure::any && below(4) > 0) {
      rows = one_of(below(8) == 0 ? long_sides : (below(2) == 0 ? small : medium));
      if (below(3) == 0) std::swap(rows, cols);
    }
    const Index size = std::max(rows, cols);
    const Route route = draw_route(size);
    Request request{.a = {},
                    .eigh = {below(2) == 0 ? Triangle::lower : Triangle::upper},
                    .full = size < 300 && below(2) == 0};
    if (const Index begin = below(cols); below(3) == 0)
      request.eigh.subset = Range{begin, begin + below(cols - begin + 1)};

    testing::Message trace;
    trace << type.name << ", " << rows << " x " << cols << ", " << route;
    for (Index left = route.form == Form::alone ? 1 : 1 + below(size < 25 ? 12 : 3); left > 0; --left) {
      const auto [name, entries] = hostile_matrix(
          {rows, cols, type.complex, structure == Structure::hermitian, type.epsilon}, random_);
      const double scale = draw_scale(type);
      trace << "\n" << request.a.size() << ": " << name << ", times " << scale;
      request.a.push_back(type.round(scale * entries));
    }
    SCOPED_TRACE(trace);
    try {
      EXPECT_TRUE(holds(type, request, route));
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
  }

  std::mt19937 random_;
};
ON_EVERY_BACKEND(Property);

TEST_P(Property, Eigh) { check(eigh_holds, Structure::hermitian); }
TEST_P(Property, Eig) { check(eig_holds, Structure::square); }
TEST_P(Property, Svd) { check(svd_holds, Structure::any); }
TEST_P(Property, Qr) { check(qr_holds, Structure::any); }
TEST_P(Property, Lstsq) { check(lstsq_holds, Structure::any); }

/// Q applied to the identity, under a tiling of its own, is the factor by either side and as either adjoint.
TEST_P(Property, ApplyQ) {
  for_cases([&] {
    const Index m = one_of(below(2) == 0 ? small : medium);
    const Dense a = gaussian(m, one_of(small), true);
    const auto factors = qr_factor(a.to(device()), {.tiling = draw_tiling(m)});
    const Side side = below(2) == 0 ? Side::left : Side::right;
    const Op op = below(2) == 0 ? Op::none : Op::adjoint;
    const Dense product =
        widen(apply_q(factors, side, op, identity(m, m).to(device()), {.tiling = draw_tiling(m)}));
    const Dense q = op == Op::none ? product : adjoint(product);
    EXPECT_TRUE(orthonormal(q, epsilon<double>, 30));
    EXPECT_TRUE(valid_qr(a, block(q, {0, m}, {0, factors.r.rows()}), widen(factors.r), epsilon<double>));
  });
}

}  // namespace
}  // namespace eigentile::test
