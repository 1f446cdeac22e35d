#include "bench/mpi/block_cyclic.hpp"

#include "bench/common/formulas.hpp"

// ScaLAPACK installs no header.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* my_row, int* my_col);
void Cblacs_gridexit(int context);
int numroc_(const int* extent, const int* block, const int* process, const int* first, const int* processes);
}
// NOLINTEND(readability-identifier-naming)

namespace eigentile::bench {

void BlockCyclicMatrix::for_each_own(const auto& visit) const {
  const auto global = [&](Index k, Index process, Index processes) {
    return (k / block() * processes + process) * block() + k % block();
  };
  for (Index j = 0; j < local_cols; ++j) {
    for (Index i = 0; i < local_rows; ++i)
      visit(global(i, grid.my_row, grid.rows), global(j, grid.my_col, grid.cols), i + j * local_rows);
  }
}

BlockCyclicMatrix::BlockCyclicMatrix(int order, Layout layout, bool symmetric) {
  constexpr int first = 0;
  int context = 0;
  Cblacs_get(-1, 0, &context);
  Cblacs_gridinit(&context, "C", layout.grid_rows, layout.grid_cols);
  Cblacs_gridinfo(context, &grid.rows, &grid.cols, &grid.my_row, &grid.my_col);
  local_rows = numroc_(&order, &layout.block, &grid.my_row, &first, &grid.rows);
  local_cols = numroc_(&order, &layout.block, &grid.my_col, &first, &grid.cols);
  descriptor = {1, context, order, order, layout.block, layout.block, first, first, std::max(local_rows, 1)};
  local.resize(std::max<Index>(Index{local_rows} * local_cols, 1));
  for_each_own([&](Index i, Index j, Index k) { local[k] = Gaussian{symmetric}(i, j).real; });
}

BlockCyclicMatrix::~BlockCyclicMatrix() { Cblacs_gridexit(descriptor[1]); }

std::vector<double> BlockCyclicMatrix::diagonal() const {
  std::vector<double> entries(order());
  for_each_own([&](Index i, Index j, Index k) {
    if (i == j) entries[i] = local[k];
  });
  MPI_Allreduce(MPI_IN_PLACE, entries.data(), order(), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return entries;
}

}  // namespace eigentile::bench
