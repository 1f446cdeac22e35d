// ScaLAPACK's and ELPA's solvers. Each overwrites `a`, and leaves its workspace out of the time.
#pragma once

#include "bench/mpi/block_cyclic.hpp"

namespace eigentile::bench {

struct Run {
  double seconds = 0;
  /// Eigenvalues, singular values, or the diagonal of R.
  std::vector<double> values{};
};

/// From when all ranks are ready until the last has finished.
double seconds_on_all_ranks(const auto& action) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  action();
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Wtime() - start;
}

/// With Q formed.
Run scalapack_qr(BlockCyclicMatrix& a);
Run scalapack_eigh(BlockCyclicMatrix& a);
Run scalapack_svd(BlockCyclicMatrix& a);
/// `stages` is 1 for its direct reduction to tridiagonal form, or 2 for the one through a band.
Run elpa_eigh(BlockCyclicMatrix& a, int stages);

}  // namespace eigentile::bench
