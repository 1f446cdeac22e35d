// Every solver and matmul on GPU data: as one task, tiled, in chunks, as lone members and on a list.
#pragma once

#include <functional>
#include <string>

#include "tests/support/dense.hpp"

namespace eigentile::test {

using Results = std::vector<Matrix<float>>;

struct StreamWorkload {
  std::string name;
  Index rows;
  /// Of all the members, side by side.
  Index cols;
  std::function<Results(const Matrix<float>& a, const Execution&)> call;

  /// On the GPU. If it is `spoilt`, the first entry is NaN.
  Matrix<float> input(unsigned seed, bool spoilt = false) const;
};

std::vector<StreamWorkload> stream_workloads();

/// Of results that are complete.
std::string bits_of(const Results& results);

}  // namespace eigentile::test
