// An algorithm of your own: four codelets and the textbook loop. Its tasks run on the library's scheduler,
// on CPUs and GPUs, within the same budget as the built-in solvers. On several machines only the matrix
// changes.
#include <algorithm>
#include <cmath>
#include <eigentile/eigentile.hpp>
#include <iostream>

#ifdef WITH_MPI
#include <eigentile/mpi.hpp>
#endif

namespace {

using namespace eigentile;

// A codelet's parameter types say what it reads and writes. `auto` takes a CPU's context or a GPU's.

struct Factor {
  static Cost cost(InOut<double> a) { return gemm_cost<double>(a.rows, a.rows, a.rows / 6); }
  static void run(const auto& context, InOut<double> a) { blas::potrf(context, Triangle::lower, a); }
};

struct Solve {
  static Cost cost(In<double> l, InOut<double> a) { return gemm_cost<double>(a.rows, a.cols, l.rows / 2); }
  static void run(const auto& context, In<double> l, InOut<double> a) {
    blas::trsm(context, Side::right, Triangle::lower, Op::adjoint, blas::Diagonal::stored, l, a);
  }
};

struct UpdateDiagonal {
  static Cost cost(In<double> l, InOut<double> a) { return gemm_cost<double>(a.rows, a.cols, l.cols / 2); }
  static void run(const auto& context, In<double> l, InOut<double> a) {
    blas::herk(context, Triangle::lower, Op::none, -1, l, 1, a);
  }
};

struct Update {
  static Cost cost(In<double> left, In<double> /*right*/, InOut<double> a) {
    return gemm_cost<double>(a.rows, a.cols, left.cols);
  }
  static void run(const auto& context, In<double> left, In<double> right, InOut<double> a) {
    blas::gemm(context, Op::none, Op::adjoint, -1, left, right, 1, a);
  }
};

/// Overwrites the lower triangle of a with L, where a = L L'.
Report cholesky(const TiledMatrix<double>& a) {
  Operation operation("cholesky", a.device());
  for (Index k = 0; k < a.col_tiles(); ++k) {
    operation.submit_critical<Factor>(a.tile(k, k));
    for (Index i = k + 1; i < a.row_tiles(); ++i) operation.submit<Solve>(a.tile(k, k), a.tile(i, k));
    for (Index j = k + 1; j < a.col_tiles(); ++j) {
      operation.submit<UpdateDiagonal>(a.tile(j, k), a.tile(j, j));
      for (Index i = j + 1; i < a.row_tiles(); ++i) {
        operation.submit<Update>(a.tile(i, k), a.tile(j, k), a.tile(i, j));
      }
    }
  }
  return operation.wait();
}

int run() {
  // The factor of min(i, j) is a triangle of ones.
  constexpr Index n = 1000;
  const Matrix<double> a(n, n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i) a(i, j) = static_cast<double>(std::min(i, j) + 1);
  }

#ifdef WITH_MPI
  const TiledMatrix<double> tiles = mpi::scatter(MPI_COMM_WORLD, a, 0, {.rows = 192, .cols = 192});
#else
  const TiledMatrix<double> tiles(a, {.rows = 192, .cols = 192});
#endif
  const Report report = cholesky(tiles);
  const Matrix<double> l = tiles.get();

  double error = 0;
  for (Index j = 0; j < n; ++j) {
    for (Index i = j; i < n; ++i) error += std::abs(l(i, j) - 1);
  }
  std::cout << report.cpu_tasks << " tasks on the CPU and " << report.gpu_tasks << " on the GPU in "
            << report.seconds << " s; sum of the errors in L: " << error << '\n';
  return error < 1e-6 ? 0 : 1;
}

}  // namespace

int main() {
#ifdef WITH_MPI
  int threads = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threads);
  const int status = run();
  MPI_Finalize();
  return status;
#else
  return run();
#endif
}
