// What the tests of the runtime alone have in place of the algorithms.
#pragma once

#include <gtest/gtest.h>

#include <eigentile/operation.hpp>
#include <eigentile/sharing.hpp>

#include "runtime/graph/graph.hpp"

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
    runtime::override_task_placement(nullptr);
  }
};

/// The graph of an operation whose size is known, as a solver makes it.
inline std::shared_ptr<runtime::Graph> planned(const runtime::Workload& workload,
                                               const Execution& execution = {}) {
  return std::make_shared<runtime::Graph>("planned", runtime::place_operation(Device::host(), workload),
                                          execution);
}

inline TiledMatrix<double> filled(Index rows, Index cols, double value, Tiling tiling = {}) {
  const Matrix<double> matrix(rows, cols);
  std::fill(matrix.begin(), matrix.end(), value);
  return TiledMatrix(matrix, tiling);
}

}  // namespace eigentile::test
