// What the tests of the runtime alone have in place of the algorithms.
#pragma once

#include <gtest/gtest.h>

#include <eigentile/operation.hpp>
#include <eigentile/sharing.hpp>

#include "runtime/executors/start.hpp"
#include "tests/support/policy.hpp"

namespace eigentile::test {

class RuntimeTest : public testing::Test {
 protected:
  void SetUp() override {
    set_ledger("off");
    set_cache_directory("");
    set_gpus("none");
    set_cpu_budget("auto");
  }
  void TearDown() override {
    set_trace("");
    policy = {};
  }
};

/// The graph of an operation whose size is known, as a solver makes it.
inline std::shared_ptr<runtime::Graph> planned(const runtime::Workload& workload,
                                               const Execution& execution = {}, Device data = {}) {
  return runtime::start_operation("planned", {data, execution, runtime::Completion::future}, workload);
}

inline TiledMatrix<double> filled(Index rows, Index cols, double value, Tiling tiling = {}) {
  const Matrix<double> matrix(rows, cols);
  std::fill(matrix.begin(), matrix.end(), value);
  return TiledMatrix(matrix, tiling);
}

}  // namespace eigentile::test
