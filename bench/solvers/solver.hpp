// What the two sides of a row have in common.
#pragma once

#include <cstddef>
#include <eigentile/matrix.hpp>

#include "bench/common/timing.hpp"

namespace eigentile::bench {

/// a = left diag(values) op(right). QR has no values, and values-only work has nothing else.
template <Scalar T>
struct Factors {
  Matrix<T> left{};
  Matrix<Real<T>> values{};
  Matrix<T> right{};
  Op right_op = Op::none;

  static Factors from_eigenpairs(const Matrix<Real<T>>& values, const Matrix<T>& vectors) {
    return {vectors, values, vectors, Op::adjoint};
  }

  std::size_t bytes() const {
    const Index vector_entries = left.size() + (right.data() == left.data() ? 0 : right.size());
    return vector_entries * sizeof(T) + values.size() * sizeof(Real<T>);
  }
};

/// One kind of work on one input, which it leaves unchanged.
template <Scalar T>
class Solver {
 public:
  Solver() = default;
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  virtual ~Solver() = default;

  virtual void solve(Stopwatch& watch) = 0;
  /// The result of the last `solve`, with Q formed if it was not. Call it once.
  virtual Factors<T> finish() = 0;
};

}  // namespace eigentile::bench
