// A matrix in ScaLAPACK's layout over MPI_COMM_WORLD, with a BLACS grid of its own.
#pragma once

#include <array>
#include <eigentile/mpi.hpp>
#include <vector>

namespace eigentile::bench {

struct Layout {
  int grid_rows = 1;
  int grid_cols = 1;
  int block = 64;
};

class BlockCyclicMatrix {
 public:
  /// Gaussian, and the same in every layout. Each rank makes only its own part.
  BlockCyclicMatrix(int order, Layout layout, bool symmetric);
  ~BlockCyclicMatrix();
  BlockCyclicMatrix(const BlockCyclicMatrix&) = delete;
  BlockCyclicMatrix& operator=(const BlockCyclicMatrix&) = delete;

  int order() const { return descriptor[2]; }
  int block() const { return descriptor[4]; }
  /// On every rank.
  std::vector<double> diagonal() const;

  mpi::ProcessGrid grid;
  std::array<int, 9> descriptor{};
  int local_rows = 0;
  int local_cols = 0;
  std::vector<double> local;

 private:
  /// Calls `visit(i, j, k)` for each entry (i, j) that this rank has, at `local[k]`.
  void for_each_own(const auto& visit) const;
};

}  // namespace eigentile::bench
