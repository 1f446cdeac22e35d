// The accuracy ratios in the batch kernels. Each batch mixes every test matrix at every scale.
#include "kernels/batch/solvers.hpp"
#include "tests/batch/members.hpp"
#include "tests/support/test_matrices.hpp"

namespace eigentile::test {
namespace {

class BatchAccuracy : public BackendTest {
 protected:
  template <class T>
  static Batch<T> mixture(Index rows, Index cols, bool hermitian) {
    Members members;
    for (const TestMatrix& matrix : test_matrices({rows, cols, is_complex<T>, hermitian, epsilon<T>})) {
      for (const double scale : test_scales<T>()) members.push_back(scale * matrix.entries);
    }
    return stack<T>(members, device());
  }

  /// Calls `check.operator()<T>(rows, cols)`.
  static void for_shapes(std::initializer_list<std::pair<Index, Index>> shapes, const auto& check) {
    for_each_scalar([&]<class T>() {
      for (const auto& [rows, cols] : shapes) {
        SCOPED_TRACE(testing::Message() << rows << " x " << cols);
        check.template operator()<T>(rows, cols);
        expect_placement();
      }
    });
  }

  static inline const Execution chunks = in_chunks_of(9);
};
ON_EVERY_BACKEND(BatchAccuracy);

TEST_P(BatchAccuracy, Eigh) {
  for_shapes({{1, 1}, {2, 2}, {3, 3}, {8, 8}, {17, 17}, {32, 32}, {45, 45}}, []<class T>(Index n, Index) {
    const Batch<T> a = mixture<T>(n, n, true);
    const auto result = eigh(a, {}, chunks);
    EXPECT_TRUE(valid(unstack(a), result));
    EXPECT_TRUE(close(unstack(eigvalsh(a, {}, chunks)), unstack(result.values), 50.0 * n * epsilon<T>));
  });
}

/// On a GPU these take divide and conquer, or bisection. The last node of most levels is ragged.
TEST_P(BatchAccuracy, EighInStages) {
  constexpr Index n = kernels::batch::largest_iterated_order + 1;
  for_shapes({{n, n}}, []<class T>(Index, Index) {
    const Batch<T> a = mixture<T>(n, n, true);
    const auto result = eigh(a, {}, chunks);
    EXPECT_TRUE(valid(unstack(a), result));
    EXPECT_TRUE(close(unstack(eigvalsh(a, {}, chunks)), unstack(result.values), 50.0 * n * epsilon<T>));
  });
}

TEST_P(BatchAccuracy, EighInStagesOfASubsetBesideABadMember) {
  using T = std::complex<double>;
  constexpr Index n = kernels::batch::largest_iterated_order + 35;
  constexpr Range subset{7, 40};
  Members members = random_members<T>(3, n, n, true);
  const auto whole = eigh(stack<T>(members, device()), {}, chunks);
  members[1](3, n - 1) = std::nan("");
  // The triangle that is not read.
  members[2](n - 1, 3) = std::nan("");
  const Batch<T> a = stack<T>(members, device());
  const EighOptions options{.triangle = Triangle::upper, .subset = subset};
  Statuses statuses;
  const auto part = eigh(a, options, chunks, &statuses);
  EXPECT_EQ(statuses, (Statuses{Status::ok, Status::non_finite, Status::ok}));
  const Members values = unstack(eigvalsh(a, options, chunks, &statuses));
  for (const int k : {0, 2}) {
    const Dense expected = block(unstack(whole.values)[k], subset, {0, 1});
    EXPECT_TRUE(close(unstack(part.values)[k], expected, 1e-12));
    EXPECT_TRUE(close(values[k], expected, 1e-12));
    EXPECT_TRUE(close(unstack(part.vectors)[k], block(unstack(whole.vectors)[k], {0, n}, subset), 1e-10));
  }
}

TEST_P(BatchAccuracy, Svd) {
  for_shapes({{1, 1}, {2, 2}, {3, 3}, {5, 1}, {1, 4}, {3, 7}, {16, 4}, {8, 8}, {23, 23}, {44, 35}, {9, 30}},
             []<class T>(Index m, Index n) {
               const Batch<T> a = mixture<T>(m, n, false);
               const auto result = svd(a, SvdMode::thin, chunks);
               EXPECT_TRUE(valid(unstack(a), result));
               EXPECT_TRUE(valid(unstack(a), svd(a, SvdMode::full, chunks)));
               EXPECT_TRUE(
                   close(unstack(svdvals(a, chunks)), unstack(result.s), 50.0 * std::max(m, n) * epsilon<T>));
             });
}

TEST_P(BatchAccuracy, Qr) {
  for_shapes({{1, 1},
              {2, 1},
              {1, 2},
              {2, 2},
              {3, 3},
              {5, 1},
              {1, 4},
              {8, 8},
              {16, 11},
              {10, 16},
              {17, 16},
              {18, 19},
              {3, 24},
              {25, 25},
              {32, 32},
              {44, 35},
              {9, 30},
              {150, 3}},
             []<class T>(Index m, Index n) {
               const Batch<T> a = mixture<T>(m, n, false);
               const auto result = qr(a, QrMode::reduced, chunks);
               EXPECT_TRUE(valid(unstack(a), result));
               EXPECT_TRUE(m > 50 || valid(unstack(a), qr(a, QrMode::complete, chunks)));
               EXPECT_TRUE(each(
                   [](const Dense& first, const Dense& second) {
                     Dense x = unit_scale(second) * first;
                     Dense y = unit_scale(second) * second;
                     // The two calls may give a member to different sides, and only R^H R is well determined.
                     if (GetParam() == Backend::both) {
                       x = adjoint(x) * x;
                       y = adjoint(y) * y;
                     }
                     return within(30, norm(x - y), norm(y) * epsilon<T>);
                   },
                   unstack(qr(a, QrMode::r, chunks).r), unstack(result.r)));
             });
}

/// On a GPU these take several panels, of which the last is ragged.
TEST_P(BatchAccuracy, QrInPanels) {
  for_shapes({{65, 65}, {1030, 3}, {1030, 34}}, []<class T>(Index m, Index n) {
    const Batch<T> a = mixture<T>(m, n, false);
    EXPECT_TRUE(valid(unstack(a), qr(a, QrMode::reduced, chunks)));
  });
  for_shapes({{7, 300}, {64, 130}, {129, 102}, {200, 9}, {182, 190}}, []<class T>(Index m, Index n) {
    const Members members = random_members<T>(6, m, n);
    const Batch<T> a = stack<T>(members, device());
    const Execution pairs = in_chunks_of(2);
    const auto result = qr(a, QrMode::reduced, pairs);
    EXPECT_TRUE(valid(members, result));
    EXPECT_TRUE(valid(members, qr(a, QrMode::complete, pairs)));
    EXPECT_TRUE(close(unstack(qr(a, QrMode::r, pairs).r), unstack(result.r), 1e3 * epsilon<T>));
  });
}

/// No GPU's shared memory holds the panels of the tallest.
TEST_P(BatchAccuracy, QrInPanelsBesideABadMember) {
  for (const Index rows : {100, 500, 1100}) {
    Members members = random_members<double>(4, rows, 99);
    members[1](rows - 1, 7) = std::nan("");
    members[3](0, 98) = INFINITY;
    Statuses statuses;
    const auto [q, r] = qr(stack<double>(members, device()), QrMode::reduced, chunks, &statuses);
    EXPECT_EQ(statuses, (Statuses{Status::ok, Status::non_finite, Status::ok, Status::non_finite}));
    for (const int k : {0, 2})
      EXPECT_TRUE(valid_qr(members[k], unstack(q)[k], unstack(r)[k], epsilon<double>));
  }
}

TEST_P(BatchAccuracy, QrOfPairsInSeveralBlocksBesideABadMember) {
  Members members = random_members<Number>(900, 2, 2);
  members[299](1, 1) = std::nan("");
  Statuses statuses;
  const auto result = qr(stack<Number>(members, device()), QrMode::reduced, in_chunks_of(300), &statuses);
  const Members q = unstack(result.q);
  const Members r = unstack(result.r);
  for (std::size_t k = 0; k < members.size(); ++k) {
    EXPECT_EQ(statuses[k], k == 299 ? Status::non_finite : Status::ok);
    EXPECT_TRUE(k == 299 || valid_qr(members[k], q[k], r[k], epsilon<double>));
  }
}

TEST_P(BatchAccuracy, TinySpectraInSeveralBlocksBesideABadMember) {
  Members members = random_members<Number>(900, 3, 3, true);
  members[299](1, 1) = std::nan("");
  const Batch<Number> a = stack<Number>(members, device());
  Statuses of_eigh;
  Statuses of_svd;
  const auto pairs = eigh(a, {}, in_chunks_of(300), &of_eigh);
  const auto factors = svd(a, SvdMode::full, in_chunks_of(300), &of_svd);
  EXPECT_EQ(of_eigh, of_svd);
  const Members values = unstack(pairs.values);
  const Members vectors = unstack(pairs.vectors);
  const Members u = unstack(factors.u);
  const Members s = unstack(factors.s);
  const Members vh = unstack(factors.vh);
  for (std::size_t k = 0; k < members.size(); ++k) {
    EXPECT_EQ(of_eigh[k], k == 299 ? Status::non_finite : Status::ok);
    EXPECT_TRUE(k == 299 || valid_eigh(members[k], values[k], vectors[k], epsilon<double>));
    EXPECT_TRUE(k == 299 || valid_svd(members[k], u[k], s[k], vh[k], epsilon<double>));
  }
}

TEST_P(BatchAccuracy, QrOfTheLongestColumnsInRegisters) {
  for_shapes({{512, 20}, {1024, 20}}, []<class T>(Index m, Index n) {
    const Members members = random_members<T>(6, m, n);
    EXPECT_TRUE(valid(members, qr(stack<T>(members, device()), QrMode::reduced, in_chunks_of(2))));
  });
}

TEST_P(BatchAccuracy, QrOfColumnsOfManyScales) {
  for_shapes({{70, 70}}, []<class T>(Index m, Index n) {
    const Dense a = random<T>(m, n);
    const auto scales = test_scales<T>();
    const Batch<T> scaled = stack<T>(
        Members(9,
                generate(m, n, [&](Index i, Index j) { return 0.01 * scales[j % scales.size()] * a(i, j); })),
        device());
    EXPECT_TRUE(valid(unstack(scaled), qr(scaled, QrMode::reduced, in_chunks_of(2))));
  });
}

TEST_P(BatchAccuracy, Lstsq) {
  for_shapes({{1, 1}, {12, 12}, {40, 17}, {9, 30}}, []<class T>(Index m, Index n) {
    const Batch<T> a = mixture<T>(m, n, false);
    Members sides;
    for (const Dense& member : unstack(a)) {
      // As large as a, so that the solution is representable.
      sides.push_back((norm(1e-3 * member) == 0 ? 1 : 10 * norm(1e-3 * member)) * random<T>(m, 3, 5));
    }
    const Batch<T> b = stack<T>(sides, device());
    EXPECT_TRUE((each_within<T, valid_lstsq>(unstack(a), b, lstsq(a, b, {}, chunks).x)));
  });
}

TEST_P(BatchAccuracy, Eig) {
  for_shapes({{1, 1}, {2, 2}, {3, 3}, {4, 4}, {19, 19}, {43, 43}}, []<class T>(Index n, Index) {
    for (const bool hermitian : {false, true}) {
      const Batch<T> a = mixture<T>(n, n, hermitian);
      EXPECT_TRUE(valid(unstack(a), eig(a, chunks)));
    }
  });
}

/// Iterations stall, if at all, on a few small matrices in a thousand: ties and near ties, and exact zeros.
TEST_P(BatchAccuracy, ManySmallMatricesWithTies) {
  for_shapes({{2, 2}, {3, 3}, {4, 4}, {7, 7}}, []<class T>(Index n, Index) {
    Members general;
    for (unsigned seed = 0; seed < 300; ++seed) {
      const Dense noise = gaussian(n, n, is_complex<T>, seed);
      general.push_back(generate(n, n, [&](Index i, Index j) {
        const Number whole{std::trunc(noise(i, j).real()), std::trunc(noise(i, j).imag())};
        const double one = i == (j + seed / 3 % 2) % n ? 1 : 0;
        return seed % 3 == 0 ? whole
                             : one + epsilon<T> * (1 + seed % 17) * (seed % 3 == 1 ? whole : noise(i, j));
      }));
    }
    Members hermitian(general.size());
    std::ranges::transform(general, hermitian.begin(), hermitian_part);
    const Batch<T> a = stack<T>(general, device());
    const Batch<T> symmetric = stack<T>(hermitian, device());
    EXPECT_TRUE(valid(unstack(symmetric), eigh(symmetric, {}, chunks)));
    EXPECT_TRUE(valid(unstack(a), svd(a, SvdMode::full, chunks)));
    EXPECT_TRUE(valid(unstack(a), eig(a, chunks)));
  });
}

/// On a GPU, these lie on both sides of each size of block, and of what shared memory holds.
TEST_P(BatchAccuracy, LargerOrders) {
  const auto check = []<class T>(T, Index n) {
    SCOPED_TRACE(testing::Message() << "order " << n << ", " << sizeof(T) << " bytes");
    const Members hermitian = random_members<T>(2, n, n, true);
    EXPECT_TRUE(valid(hermitian, eigh(stack<T>(hermitian, device()), {}, chunks)));
    const Members general = random_members<T>(2, n, n);
    const Batch<T> a = stack<T>(general, device());
    EXPECT_TRUE(valid(general, svd(a, SvdMode::full, chunks)));
    EXPECT_TRUE(valid(general, qr(a, QrMode::reduced, chunks)));
    EXPECT_TRUE(valid(general, eig(a, chunks)));
  };
  for (const Index n : {33, 64, 65, 128, 129, 200, 256}) check(0.0F, n);
  for (const Index n : {100, 200}) check(0.0, n);
  check(std::complex<float>(), 180);
  check(std::complex<double>(), 130);
}

TEST_P(BatchAccuracy, MoreRowsThanABlockHasThreads) {
  const Members hermitian = random_members<std::complex<double>>(2, 530, 530, true);
  EXPECT_TRUE(valid(hermitian, eigh(stack<std::complex<double>>(hermitian, device()), {}, chunks)));
  const Members tall = random_members<double>(2, 4001, 9);
  EXPECT_TRUE(valid(tall, svd(stack<double>(tall, device()), SvdMode::thin, chunks)));
}

}  // namespace
}  // namespace eigentile::test
