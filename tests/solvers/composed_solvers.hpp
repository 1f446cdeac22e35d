// For the tests of the solvers that build on a decomposition.
#pragma once

#include "tests/batch/members.hpp"
#include "tests/solvers/hostile_matrices.hpp"

namespace eigentile::test::composed {

inline constexpr double limit = 50;

/// The planner's choice, the tiled algorithm whole, and with ragged tiles.
inline const std::array executions{Execution{}, Execution{.tiling = Tiling{}},
                                   Execution{.tiling = Tiling{37, 20}}};

inline double size_of(const Dense& a) { return static_cast<double>(std::max(a.rows(), a.cols())); }

inline testing::AssertionResult is_near(const Dense& actual, const Dense& expected, double epsilon) {
  const double scale = unit_scale(expected);
  return within(limit, norm(scale * actual - scale * expected),
                size_of(expected) * norm(scale * expected) * epsilon);
}

/// Exact in T, at each of the scales in turn.
template <class T>
Members hostile(Index count, Index rows, Index cols, bool semidefinite = false) {
  std::mt19937 random(static_cast<unsigned>(rows * cols));
  const std::vector<double> scales = test_scales<T>();
  Members members;
  for (Index k = 0; k < count; ++k) {
    Dense a = hostile_matrix({rows, cols, is_complex<T>, false, epsilon<T>}, random).entries;
    if (semidefinite) a = hermitian_part(a * adjoint(a));
    members.push_back(widen(narrow<T>(scales[k % scales.size()] / 64 * unit_scale(a) * a)));
  }
  return members;
}

}  // namespace eigentile::test::composed
