// One side of a row of many matrices.
#pragma once

#include <vector>

#include "bench/common/accuracy.hpp"

namespace eigentile::bench::batches {

template <class T>
struct Input {
  Work work;
  /// A batch's members side by side. Empty for a list.
  Matrix<T> all;
  std::vector<Matrix<T>> members;
};

struct Contender {
  std::string name;
  /// Solves all the members.
  TimedCall solve;
  /// After `solve`.
  std::function<Accuracy(Index member)> check;
};

/// Of members that stand side by side.
template <class T>
Matrix<T> member_of(const Matrix<T>& all, Index count, Index number) {
  const Index cols = all.cols() / count;
  return all.reshaped(all.rows(), cols, number * all.rows() * cols);
}

template <class T>
Factors<T> member_of(const Factors<T>& all, Index count, Index number) {
  return {member_of(all.left, count, number), member_of(all.values, count, number),
          member_of(all.right, count, number), all.right_op};
}

}  // namespace eigentile::bench::batches
