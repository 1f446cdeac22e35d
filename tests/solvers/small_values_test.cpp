// Small values beside large ones, where the entries define them well and LAPACK keeps their digits.
#include <numbers>

#include "tests/solvers/properties.hpp"

namespace eigentile::test {
namespace {

using Values = std::vector<double>;

class SmallValues : public BackendTest {
 protected:
  /// In every type and by every route. `make` gives the matrix, and `check` gets it as the type holds it.
  static void for_results(Routine routine, const std::function<Dense(const Precision&)>& make,
                          const std::function<void(const Precision&, const Dense&, const Parts&)>& check) {
    for (const Precision& type : precisions) {
      const Dense a = type.round(make(type));
      for (const Route& route : every_route(device())) {
        SCOPED_TRACE(testing::Message() << type.name << " of order " << a.rows() << ", " << route
                                        << ", routine " << static_cast<int>(routine));
        check(type, a, type.solve(routine, {Members(route.form == Form::alone ? 1 : 2, a)}, route).back());
      }
    }
  }
};
ON_BACKENDS(SmallValues, Backend::cpu, Backend::gpu);

bool is_single(const Precision& type) { return type.epsilon > 1e-10; }

Values sorted(Values values) {
  std::ranges::sort(values);
  return values;
}

/// Ascending, of the results of a routine that has real values.
Values values_of(Routine routine, const Parts& parts) {
  return sorted(real_parts(parts[routine == Routine::svd ? 1 : 0]));
}

Values diagonal_of(const Dense& a) {
  return real_parts(generate(a.rows(), 1, [&](Index i, Index) { return std::abs(a(i, i)); }));
}

/// Passes if each value is within `tolerance` times its own entry of `scales`.
testing::AssertionResult each_near(const Values& found, const Values& expected, const Values& scales,
                                   double tolerance) {
  for (std::size_t k = 0; k < expected.size(); ++k) {
    if (!(std::abs(found.at(k) - expected[k]) <= tolerance * std::abs(scales[k])))
      return testing::AssertionFailure()
             << "value " << k << " is " << found[k] << ", not " << expected[k] << ", by "
             << std::abs(found[k] - expected[k]) / std::abs(scales[k]) / tolerance << " tolerances";
  }
  return testing::AssertionSuccess();
}

/// Of a tridiagonal matrix with no zero link, by bisection in extended precision. Only the positive ones.
Values positive_eigenvalues(const Values& diagonal, const Values& links) {
  const auto count_below = [&](long double x) {
    std::size_t count = 0;
    long double pivot = 1;
    for (std::size_t i = 0; i < diagonal.size(); ++i) {
      const long double link = i > 0 ? links[i - 1] : 0;
      pivot = diagonal[i] - x - link * link / pivot;
      count += std::signbit(pivot) ? 1 : 0;
    }
    return count;
  };
  Values values;
  for (std::size_t k = count_below(1e-300L); k < diagonal.size(); ++k) {
    long double low = 1e-300L;
    long double high = 1e300L;
    for (int round = 0; round < 72; ++round) {
      const long double middle = std::sqrt(low * high);
      (count_below(middle) <= k ? low : high) = middle;
    }
    values.push_back(static_cast<double>(high));
  }
  return values;
}

Values singular_values_of_bidiagonal(const Dense& a) {
  Values links;
  for (Index k = 0; k + 1 < 2 * a.rows(); ++k) links.push_back(a(k / 2, (k + 1) / 2).real());
  return positive_eigenvalues(Values(2 * a.rows()), links);
}

/// From 1 down to 1e-24, or to 1e-10 in single precision.
double grade(const Precision& type, Index i, Index n, bool upwards = false) {
  const auto step = static_cast<double>(upwards ? n - 1 - i : i);
  return std::pow(is_single(type) ? 1e-10 : 1e-24, step / static_cast<double>(n - 1));
}

Dense block_diagonal(const Dense& first, const Dense& second) {
  const Index n = first.rows();
  return generate(n + second.rows(), n + second.rows(), [&](Index i, Index j) {
    return (i < n) != (j < n) ? 0 : (i < n ? first(i, j) : second(i - n, j - n));
  });
}

Dense second_difference(Index n) {
  return generate(n, n, [](Index i, Index j) { return i == j ? 2 : (std::abs(i - j) == 1 ? -1 : 0); });
}

/// Dense, with the eigenvalues and singular values of `second_difference`.
Dense reflected_second_difference(Index n, bool complex) {
  const Dense v = gaussian(n, 1, complex);
  const Dense reflector = identity(n, n) - 2 / (adjoint(v) * v)[0].real() * (v * adjoint(v));
  return hermitian_part(reflector * second_difference(n) * reflector);
}

/// Two such matrices side by side, each times a scale of its own.
struct TwoBlocks {
  std::array<Index, 2> orders;
  std::array<double, 2> scales;

  Dense matrix(const std::function<Dense(Index)>& block) const {
    return block_diagonal(scales[0] * block(orders[0]), scales[1] * block(orders[1]));
  }

  /// Each value must be as accurate as if its block were alone.
  testing::AssertionResult has_values(const Values& found, double epsilon) const {
    Values expected;
    Values norms;
    for (const int b : scales[0] < scales[1] ? std::array{0, 1} : std::array{1, 0}) {
      for (Index k = 1; k <= orders[b]; ++k) {
        const double angle = std::numbers::pi * static_cast<double>(k) / static_cast<double>(orders[b] + 1);
        expected.push_back(scales[b] * (2 - 2 * std::cos(angle)));
        norms.push_back(4 * scales[b]);
      }
    }
    return each_near(found, expected, norms, 30 * epsilon);
  }
};

TEST_P(SmallValues, OfAGradedDiagonal) {
  for (const Routine routine : {Routine::eigvalsh, Routine::svdvals, Routine::eigh}) {
    for (const Index n : {16, 17, 130}) {
      for_results(
          routine,
          [&](const Precision& type) {
            return generate(n, n, [&](Index i, Index j) { return i == j ? grade(type, i * 7 % n, n) : 0; });
          },
          [&](const Precision& type, const Dense& a, const Parts& parts) {
            const Values expected = sorted(diagonal_of(a));
            EXPECT_TRUE(each_near(values_of(routine, parts), expected, expected, 4 * type.epsilon));
          });
    }
  }
}

TEST_P(SmallValues, OfAGradedBidiagonal) {
  using enum Routine;
  for (const auto& [routine, n] :
       {std::pair(svdvals, 12), {svdvals, 40}, {svdvals, 100}, {svd, 12}, {svd, 25}}) {
    for (const bool upwards : {false, true}) {
      const Dense noise = gaussian(n, n, false);
      for_results(
          routine,
          [&, n = n](const Precision& type) {
            return generate(n, n, [&](Index i, Index j) {
              return j == i || j == i + 1 ? (0.5 + std::abs(noise(i, j))) * grade(type, i, n, upwards) : 0;
            });
          },
          [&, routine = routine](const Precision& type, const Dense& a, const Parts& parts) {
            const Values expected = singular_values_of_bidiagonal(a);
            EXPECT_TRUE(each_near(values_of(routine, parts), expected, expected, 50 * type.epsilon));
            if (routine == svd) {
              EXPECT_TRUE(valid_svd(a, parts[0], parts[1], parts[2], type.epsilon));
            }
          });
    }
  }
}

TEST_P(SmallValues, OfAGradedMatrixOfOrderTwo) {
  for (const Dense& entries : {Dense{{1, 1}, {0, 1e-20}}, Dense{{1e-20, 1}, {0, 1}},
                               Dense{{1e-9, 1}, {0, 1e-9}}, Dense{{1, 1e-10}, {0, 1e-20}}}) {
    for_results(
        Routine::svd, [&](const Precision&) { return entries; },
        [](const Precision& type, const Dense& a, const Parts& parts) {
          const Values expected = singular_values_of_bidiagonal(a);
          EXPECT_TRUE(each_near(values_of(Routine::svd, parts), expected, expected, 4 * type.epsilon));
          EXPECT_TRUE(valid_svd(a, parts[0], parts[1], parts[2], type.epsilon));
        });
  }
}

TEST_P(SmallValues, OfAGradedTridiagonal) {
  using enum Routine;
  for (const auto& [routine, n] : {std::pair(eigvalsh, 12), {eigvalsh, 100}, {eigh, 12}, {eigh, 25}}) {
    for (const bool upwards : {false, true}) {
      for_results(
          routine,
          [&, n = n](const Precision& type) {
            return generate(n, n, [&](Index i, Index j) {
              const double entry = i == j ? 1 : (std::abs(i - j) == 1 ? 0.3 : 0);
              return entry * std::sqrt(grade(type, i, n, upwards) * grade(type, j, n, upwards));
            });
          },
          [&, routine = routine](const Precision& type, const Dense& a, const Parts& parts) {
            const Values expected =
                positive_eigenvalues(diagonal_of(a), diagonal_of(block(a, {1, a.rows()}, {0, a.rows() - 1})));
            EXPECT_TRUE(each_near(values_of(routine, parts), expected, expected, 100 * type.epsilon));
          });
    }
  }
}

TEST_P(SmallValues, OfEachTridiagonalBlock) {
  for (const TwoBlocks& blocks : {TwoBlocks{{50, 50}, {1, 1e-16}},
                                  {{7, 5}, {1e-16, 1}},
                                  {{23, 17}, {1, 1e-16}},
                                  {{37, 163}, {1e-16, 1}}}) {
    for (const Routine routine : {Routine::eigh, Routine::eigvalsh}) {
      for_results(
          routine, [&](const Precision&) { return blocks.matrix(second_difference); },
          [&](const Precision& type, const Dense& a, const Parts& parts) {
            EXPECT_TRUE(blocks.has_values(values_of(routine, parts), type.epsilon));
            if (routine == Routine::eigh) {
              EXPECT_TRUE(valid_eigh(a, parts[0], parts[1], type.epsilon));
            }
          });
    }
  }
}

/// The squares of the one overflow, and those of the other underflow.
TEST_P(SmallValues, OfEachDenseBlock) {
  for (const std::array<Index, 2> orders : {std::array<Index, 2>{5, 6}, {50, 70}}) {
    const auto blocks_for = [&](const Precision& type) {
      return TwoBlocks{orders, {is_single(type) ? 1e20 : 1e160, is_single(type) ? 1e-10 : 1e-100}};
    };
    const auto small_blocks_for = [&](const Precision& type) {
      return TwoBlocks{orders, {is_single(type) ? 1e-24 : 1e-170, 1}};
    };
    for (const std::function<TwoBlocks(const Precision&)>& blocks :
         {std::function(blocks_for), std::function(small_blocks_for)}) {
      for (const Routine routine : {Routine::eigh, Routine::eigvalsh, Routine::svdvals}) {
        for_results(
            routine,
            [&](const Precision& type) {
              return blocks(type).matrix(
                  [&](Index n) { return reflected_second_difference(n, type.complex); });
            },
            [&](const Precision& type, const Dense&, const Parts& parts) {
              EXPECT_TRUE(blocks(type).has_values(values_of(routine, parts), type.epsilon));
            });
      }
    }
  }
}

TEST_P(SmallValues, SurviveTheScalingOfHugeOnes) {
  using enum Routine;
  for (const Routine routine : {svdvals, eigvalsh, qr, eigvals}) {
    for (const Index n : {2, 20, 130}) {
      for_results(
          routine,
          [&](const Precision& type) {
            const std::array entries{is_single(type) ? 1e30 : 1e200, is_single(type) ? 1e-20 : 1e-200};
            return generate(n, n, [&](Index i, Index j) { return i == j ? entries[i % 2] : 0; });
          },
          [&](const Precision& type, const Dense& a, const Parts& parts) {
            const Values expected = sorted(diagonal_of(a));
            const Values found = routine == qr ? sorted(diagonal_of(parts[1])) : values_of(routine, parts);
            EXPECT_TRUE(each_near(found, expected, expected, 4 * type.epsilon));
          });
    }
  }
}

TEST_P(SmallValues, OfColumnsInQr) {
  for (const auto& [m, n] : {std::pair(2, 2), {9, 6}, {300, 40}, {1100, 6}, {1100, 40}}) {
    const auto scale = [](const Precision& type, Index j) {
      return std::exp2((j % 2 == 0 ? 0.8 : -0.7) * std::round(std::log2(type.largest) / 10) * 10);
    };
    for_results(
        Routine::qr,
        [&, m = m, n = n](const Precision& type) {
          const Dense noise = gaussian(m, n, type.complex);
          return generate(m, n, [&](Index i, Index j) { return noise(i, j) * scale(type, j); });
        },
        [&](const Precision& type, const Dense& a, const Parts& parts) {
          const auto unscaled = [&](const Dense& x) {
            return generate(x.rows(), x.cols(), [&](Index i, Index j) { return x(i, j) / scale(type, j); });
          };
          EXPECT_TRUE(valid_qr(unscaled(a), parts[0], unscaled(parts[1]), type.epsilon));
        });
  }
}

/// Complex values that should be real, by their distance from the expected ones.
testing::AssertionResult has_real_values(const Dense& found, const Values& expected, const Values& scales,
                                         double tolerance) {
  std::vector<Number> values(found.begin(), found.end());
  std::ranges::sort(values, {}, [](Number x) { return x.real(); });
  Values distant(values.size());
  for (std::size_t k = 0; k < values.size(); ++k)
    distant[k] = expected.at(k) + std::abs(values[k] - expected[k]);
  return each_near(distant, expected, scales, tolerance);
}

TEST_P(SmallValues, AreTheRootsOfACompanionMatrix) {
  Values roots;
  Values coefficients{1};
  for (int k = 11; k >= 0; --k) {
    roots.push_back(std::exp2(-k));
    coefficients.push_back(0);
    for (std::size_t j = coefficients.size() - 1; j > 0; --j)
      coefficients[j] -= roots.back() * coefficients[j - 1];
  }
  Dense companion = generate(
      12, 12, [&](Index i, Index j) { return i == 0 ? -coefficients[j + 1] : (i == j + 1 ? 1 : 0); });
  for (const Routine routine : {Routine::eig, Routine::eigvals}) {
    for_results(
        routine, [&](const Precision&) { return companion; },
        [&](const Precision& type, const Dense& a, const Parts& parts) {
          EXPECT_TRUE(has_real_values(parts[0], roots, roots, 2000 * type.epsilon));
          if (routine == Routine::eig) {
            EXPECT_TRUE(valid_eig(a, parts[0], parts[1], type.epsilon));
          }
        });
  }
}

TEST_P(SmallValues, OffTheDiagonalCountInBalancing) {
  for (const Routine routine : {Routine::eig, Routine::eigvals}) {
    for_results(
        routine,
        [](const Precision& type) {
          const double large = is_single(type) ? 1e25 : 1e200;
          return Dense{{1, large}, {1 / large, 1}};
        },
        [&](const Precision& type, const Dense& a, const Parts& parts) {
          EXPECT_TRUE(has_real_values(parts[0], {0, 2}, {1, 1}, 4 * type.epsilon));
          if (routine == Routine::eig) {
            EXPECT_TRUE(valid_eig(a, parts[0], parts[1], type.epsilon));
          }
        });
  }
}

TEST_P(SmallValues, OfEachBlockInEig) {
  const TwoBlocks blocks{{6, 9}, {1e-20, 1}};
  for_results(
      Routine::eig,
      [&](const Precision& type) {
        return blocks.matrix([&](Index n) { return reflected_second_difference(n, type.complex); });
      },
      [&](const Precision& type, const Dense& a, const Parts& parts) {
        EXPECT_TRUE(blocks.has_values(values_of(Routine::eig, parts), type.epsilon));
        EXPECT_TRUE(valid_eig(a, parts[0], parts[1], type.epsilon));
      });
}

}  // namespace
}  // namespace eigentile::test
