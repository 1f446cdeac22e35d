// Every solver through the C API, into padded arrays of either order.
#include "padded_array.hpp"

namespace eigentile::test {
namespace {

using C = std::complex<double>;

struct Layout {
  Index count;
  std::uint32_t flags;
};
constexpr std::array<Layout, 4> layouts{{{1, 0}, {1, EIGENTILE_ROW_MAJOR}, {3, 0}, {3, EIGENTILE_ROW_MAJOR}}};

template <class T>
std::vector<Dense> members(Index count, Index rows, Index cols, unsigned seed = 1) {
  std::vector<Dense> all(count);
  for (Dense& member : all) member = random<T>(rows, cols, seed++);
  return all;
}

using CSolvers = BackendTest;
ON_BACKENDS(CSolvers, Backend::cpu, Backend::gpu, Backend::gpu_from_host);

TEST_P(CSolvers, EighInEveryType) {
  for_each_scalar([]<class T>() {
    for (const auto [count, flags] : layouts) {
      std::vector<Dense> inputs = members<T>(count, 37, 37);
      for (Dense& member : inputs) member = widen(narrow<T>(hermitian_part(member)));
      const PaddedArray<T> a(inputs, device(), flags);
      const PaddedArray<Real<T>> w(count, 37, 1, device(), flags);
      // The vectors take the input's place.
      ASSERT_TRUE(succeeds(eigentile_eigh(count, a, EIGENTILE_LOWER, w, a, nullptr)));
      for (Index k = 0; k < count; ++k) EXPECT_TRUE(valid_eigh(inputs[k], w[k], a[k], epsilon<T>));
    }
  });
}

TEST_P(CSolvers, EigvalshReadsTheTriangleAndGivesTheSubset) {
  const PaddedArray<double> a({Dense{{0, 2}, {1, 0}}}, device());
  const PaddedArray<double> w(1, 1, 1, device());
  const eigentile_options largest{sizeof largest, nullptr, nullptr, 1, 2, nullptr, 0};
  ASSERT_TRUE(succeeds(eigentile_eigvalsh(1, a, EIGENTILE_LOWER, w, &largest)));
  EXPECT_TRUE(close(w[0], Dense{{1}}, 1e-15));
  ASSERT_TRUE(succeeds(eigentile_eigvalsh(1, a, EIGENTILE_UPPER, w, &largest)));
  EXPECT_TRUE(close(w[0], Dense{{2}}, 1e-15));
}

TEST_P(CSolvers, TrianglesPencilsAndRanks) {
  const PaddedArray<double> a({Dense{{4, 2}, {2, 2}}}, device());
  const PaddedArray<double> l(1, 2, 2, device()), x(1, 2, 2, device()), w(1, 2, 1, device());
  ASSERT_TRUE(succeeds(eigentile_cholesky(1, a, EIGENTILE_LOWER, l, nullptr)));
  EXPECT_TRUE(close(l[0], Dense{{2, 0}, {1, 1}}, 1e-15));
  ASSERT_TRUE(succeeds(eigentile_solve_triangular(1, l, EIGENTILE_LOWER, 0, a, x, nullptr)));
  EXPECT_TRUE(close(x[0], Dense{{2, 1}, {0, 1}}, 1e-15));
  ASSERT_TRUE(succeeds(eigentile_generalized_eigh(1, a, a, 1, EIGENTILE_UPPER, w, nullptr, nullptr)));
  EXPECT_TRUE(close(w[0], Dense{{1}, {1}}, 1e-14));
  ASSERT_TRUE(succeeds(eigentile_pinv(1, a, 0, -1, x, nullptr)));
  EXPECT_TRUE(close(x[0], Dense{{0.5, -0.5}, {-0.5, 1}}, 1e-14));

  const PaddedArray<double> flat({Dense{{3, 0}, {0, 0}}}, device());
  const PaddedArray<double> condition(1, 1, 1, device());
  ASSERT_TRUE(succeeds(eigentile_cond(1, a, condition, nullptr)));
  EXPECT_TRUE(close(condition[0], Dense{{(3 + std::sqrt(5)) / (3 - std::sqrt(5))}}, 1e-14));
  const Matrix<Index> rank(1, 1, device());
  const eigentile_array of_rank{rank.data(), EIGENTILE_INT64, 1, 1, 0, 0, device().is_gpu() ? 1 : 0, 0};
  ASSERT_TRUE(succeeds(eigentile_matrix_rank(1, flat, 0, -1, &of_rank, nullptr)));
  EXPECT_EQ(to_vector(rank)[0], 1);
  EXPECT_TRUE(fails(eigentile_solve_triangular(1, flat, EIGENTILE_UPPER, 0, a, x, nullptr),
                    EIGENTILE_SINGULAR_MATRIX, "singular"));
}

TEST_P(CSolvers, FunctionsPolarAndTop) {
  const PaddedArray<double> a({Dense{{0, 4}, {1, 0}}}, device());
  const PaddedArray<double> x(1, 2, 2, device()), p(1, 2, 2, device()), s(1, 1, 1, device());
  ASSERT_TRUE(succeeds(eigentile_polar(1, a, x, p, nullptr)));
  EXPECT_TRUE(close(x[0], Dense{{0, 1}, {1, 0}}, 1e-15));
  EXPECT_TRUE(close(p[0], Dense{{1, 0}, {0, 4}}, 1e-15));
  const eigentile_options top{sizeof top, nullptr, nullptr, 0, 1, nullptr, 0};
  ASSERT_TRUE(succeeds(eigentile_svdvals(1, a, s, &top)));
  EXPECT_TRUE(close(s[0], Dense{{4}}, 1e-15));

  // By its upper triangle and with a shift of 5, a has the eigenvalues 1 and 9.
  ASSERT_TRUE(succeeds(eigentile_matrix_sqrth(1, a, EIGENTILE_UPPER, 5, x, nullptr)));
  EXPECT_TRUE(close(x[0], Dense{{2, 1}, {1, 2}}, 1e-14));
  ASSERT_TRUE(succeeds(eigentile_matrix_powerh(1, a, EIGENTILE_UPPER, 1.5, 5, x, nullptr)));
  EXPECT_TRUE(close(x[0], Dense{{14, 13}, {13, 14}}, 1e-14));
  ASSERT_TRUE(succeeds(eigentile_matrix_logh(1, a, EIGENTILE_UPPER, 5, x, nullptr)));
  ASSERT_TRUE(succeeds(eigentile_matrix_exph(1, x, EIGENTILE_LOWER, 0, x, nullptr)));
  EXPECT_TRUE(close(x[0], Dense{{5, 4}, {4, 5}}, 1e-14));
  EXPECT_TRUE(fails(eigentile_matrix_sqrth(1, a, EIGENTILE_LOWER, 0, x, nullptr),
                    EIGENTILE_NOT_POSITIVE_DEFINITE, "not positive definite"));
}

TEST_P(CSolvers, EigOfRealMatricesIsComplex) {
  for (const auto [count, flags] : layouts) {
    const std::vector<Dense> inputs = members<double>(count, 9, 9);
    const PaddedArray<double> a(inputs, device(), flags);
    const PaddedArray<C> w(count, 9, 1, device()), v(count, 9, 9, device(), flags),
        alone(count, 9, 1, device());
    ASSERT_TRUE(succeeds(eigentile_eig(count, a, w, v, nullptr)));
    ASSERT_TRUE(succeeds(eigentile_eigvals(count, a, alone, nullptr)));
    for (Index k = 0; k < count; ++k) {
      const Dense values = w[k];
      const Dense lambda = generate(9, 9, [&](Index i, Index j) { return i == j ? values[i] : Number(); });
      EXPECT_TRUE(close(inputs[k] * v[k], v[k] * lambda, 1e-13));
      EXPECT_GE(norm(v[k]), 1);
      for (const Number value : alone[k]) {
        EXPECT_EQ(
            std::ranges::count_if(values, [&](Number other) { return std::abs(other - value) < 1e-11; }), 1);
      }
    }
  }
}

TEST_P(CSolvers, TheOutputsShapesChooseThinOrSquareFactors) {
  for (const auto [count, flags] : layouts) {
    for (const auto [m, n, kept_of_m, kept_of_n] : {std::array{11, 4, 4, 4}, std::array{11, 4, 11, 4},
                                                    std::array{4, 11, 4, 4}, std::array{4, 11, 4, 11}}) {
      const std::vector<Dense> inputs = members<C>(count, m, n);
      const PaddedArray<C> a(inputs, device(), flags), u(count, m, kept_of_m, device(), flags),
          vh(count, kept_of_n, n, device(), flags), q(count, m, kept_of_m, device(), flags),
          r(count, 4, n, device(), flags), r_alone(count, 4, n, device());
      const PaddedArray<double> s(count, 4, 1, device()), s_alone(count, 4, 1, device());
      ASSERT_TRUE(succeeds(eigentile_svd(count, a, u, s, vh, nullptr)));
      ASSERT_TRUE(succeeds(eigentile_svdvals(count, a, s_alone, nullptr)));
      ASSERT_TRUE(succeeds(eigentile_qr(count, a, q, r, nullptr)));
      ASSERT_TRUE(succeeds(eigentile_qr(count, a, nullptr, r_alone, nullptr)));
      for (Index k = 0; k < count; ++k) {
        EXPECT_TRUE(valid_svd(inputs[k], u[k], s[k], vh[k], epsilon<C>));
        EXPECT_TRUE(close(s_alone[k], s[k], 1e-14));
        EXPECT_TRUE(valid_qr(inputs[k], block(q[k], {0, m}, {0, 4}), r[k], epsilon<C>));
        EXPECT_TRUE(orthonormal(q[k], epsilon<C>));
        EXPECT_TRUE(close(r_alone[k], r[k], 1e-14));
        EXPECT_EQ(to_vector(a[k]), to_vector(inputs[k]));
      }
    }
  }
}

TEST_P(CSolvers, GeqrfWorksInPlace) {
  for (const auto [count, flags] : layouts) {
    const std::vector<Dense> inputs = members<C>(count, 40, 35);
    const PaddedArray<C> a(inputs, device(), flags), tau(count, 35, 1, device());
    ASSERT_TRUE(succeeds(eigentile_geqrf(count, a, tau, nullptr)));
    for (Index k = 0; k < count; ++k) {
      const RawQr<C> expected = qr_raw(inputs[k].to(device()));
      EXPECT_TRUE(close(a[k], widen(expected.h), 1e-13));
      EXPECT_TRUE(close(tau[k], widen(expected.tau), 1e-13));
    }
  }
}

TEST_P(CSolvers, LstsqGivesAllFourResults) {
  for (const auto [count, flags] : layouts) {
    const PaddedArray<double> a(std::vector(count, Dense{{3, 0}, {4, 0}, {0, 2}}), device(), flags),
        b(std::vector(count, Dense{{3, 4}, {4, -3}, {6, 2}}), device(), flags),
        x(count, 2, 2, device(), flags), residuals(count, 2, 1, device()), s(count, 2, 1, device());
    const PaddedArray<Index> rank(count, 1, 1, device());
    const Index last = count - 1;
    ASSERT_TRUE(succeeds(eigentile_lstsq(count, a, b, -1, x, residuals, rank, s, nullptr)));
    EXPECT_TRUE(close(x[last], Dense{{1, 0}, {3, 1}}, 1e-14));
    EXPECT_TRUE(close(residuals[last], Dense{{0}, {25}}, 1e-14));
    EXPECT_TRUE(close(s[last], Dense{{5}, {2}}, 1e-14));
    EXPECT_EQ(rank[last][0], 2.0);
    ASSERT_TRUE(succeeds(eigentile_lstsq(count, a, b, 0.5, nullptr, nullptr, rank, nullptr, nullptr)));
    EXPECT_EQ(rank[last][0], 1.0);
  }
}

TEST_P(CSolvers, LstsqGivesResidualsAtAnyRankAndShape) {
  // The first two rows of each are equal, and their sides are 1 and 3. The largest is too large for one task.
  for (const auto& [m, n] : {std::pair<Index, Index>(3, 2), {2, 2}, {2, 5}, {40, 40}, {300, 400}}) {
    const Dense matrix =
        generate(m, n, [](Index i, Index j) { return j == std::max<Index>(i - 1, 0) ? 1 : 0; });
    const Dense side = generate(m, 1, [](Index i, Index) { return i == 0 ? 1 : 3; });
    for (const Index count : {1, 2}) {
      const PaddedArray<double> a(std::vector(count, matrix), device()),
          b(std::vector(count, side), device()), residuals(count, 1, 1, device());
      ASSERT_TRUE(succeeds(eigentile_lstsq(count, a, b, -1, nullptr, residuals, nullptr, nullptr, nullptr)));
      EXPECT_TRUE(close(residuals[count - 1], Dense{{2}}, 1e-13)) << m << " x " << n;
    }
  }
}

TEST_P(CSolvers, MatmulTakesAnAdjointAndRepeatsAnOperand) {
  for (const auto [count, flags] : layouts) {
    const std::vector<Dense> left = members<C>(count, 7, 5);
    const Dense right = random<C>(7, 4, 9);
    const PaddedArray<C> a(left, device()), b({right}, device(), flags), c(count, 5, 4, device(), flags);
    eigentile_array adjoint_of_a = *static_cast<const eigentile_array*>(a);
    std::swap(adjoint_of_a.rows, adjoint_of_a.cols);
    adjoint_of_a.flags = EIGENTILE_ROW_MAJOR | EIGENTILE_CONJUGATED;
    eigentile_array repeated = *static_cast<const eigentile_array*>(b);
    repeated.stride = 0;
    ASSERT_TRUE(succeeds(eigentile_matmul(count, &adjoint_of_a, &repeated, c, nullptr)));
    for (Index k = 0; k < count; ++k) EXPECT_TRUE(close(c[k], adjoint(left[k]) * right, 1e-14));
  }
}

TEST_P(CSolvers, ABadMemberFailsTheCallOrGetsItsStatus) {
  const std::vector inputs{Dense{{3}, {4}}, Dense{{3}, {std::nan("")}}, Dense{{6}, {8}}};
  for (const auto solver : {eigentile_svdvals, eigentile_geqrf}) {
    const PaddedArray<double> a(inputs, device()), result(3, 1, 1, device());
    EXPECT_TRUE(fails(solver(3, a, result, nullptr), EIGENTILE_NON_FINITE_INPUT, "member 1"));
    EXPECT_EQ(result[0][0], result.gap);
    EXPECT_EQ(to_vector(a[0]), to_vector(inputs[0]));

    std::array<eigentile_status, 3> statuses{-1, -1, -1};
    const eigentile_options options{sizeof options, nullptr, statuses.data(), 0, 0, nullptr, 0};
    ASSERT_TRUE(succeeds(solver(3, a, result, &options)));
    EXPECT_EQ(statuses,
              (std::array<eigentile_status, 3>{EIGENTILE_OK, EIGENTILE_NON_FINITE_INPUT, EIGENTILE_OK}));
    EXPECT_TRUE(std::isnan(result[1][0].real()));
    EXPECT_TRUE(close(result[2], Dense{{solver == eigentile_geqrf ? 1.6 : 10}}, 1e-15));
  }
}

}  // namespace
}  // namespace eigentile::test
