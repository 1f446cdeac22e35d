// Every rank runs every test.
#pragma once

#include <eigentile/mpi.hpp>

#include "tests/support/backend.hpp"
#include "tests/support/ratios.hpp"

namespace eigentile::test {

struct Mpi : testing::Test {
  /// Every rank has `a`, but only the last one's is used.
  template <class T>
  TiledMatrix<T> spread(const Dense& a, Tiling tiling = {0, 13}) const {
    return mpi::scatter(world, narrow<T>(a), world.size() - 1, tiling);
  }
  bool is_last() const { return world.rank() == world.size() - 1; }

  const mpi::Communicator world{MPI_COMM_WORLD};
};

}  // namespace eigentile::test
