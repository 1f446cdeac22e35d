#include "bench/mpi/rivals.hpp"

#include <elpa/elpa.h>

#include "bench/rivals/vendor.hpp"

using Int = const int*;

// ScaLAPACK installs no header. Each matrix is followed by its first row, its first column and its
// descriptor. NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void pdgeqrf_(Int m, Int n, double* a, Int, Int, Int, double* tau, double* work, Int lwork, int* info);
void pdorgqr_(Int m, Int n, Int k, double* a, Int, Int, Int, const double* tau, double* work, Int lwork,
              int* info);
void pdsyevd_(const char* job, const char* triangle, Int n, double* a, Int, Int, Int, double* w, double* z,
              Int, Int, Int, double* work, Int lwork, int* iwork, Int liwork, int* info, std::size_t,
              std::size_t);
void pdgesvd_(const char* job_u, const char* job_vt, Int m, Int n, double* a, Int, Int, Int, double* s,
              double* u, Int, Int, Int, double* vt, Int, Int, Int, double* work, Int lwork, int* info,
              std::size_t, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace eigentile::bench {
namespace {

constexpr int one = 1;

/// Of `routine(work, lwork, info)`, with the workspace that it asks for and `spare` more entries.
double seconds_of(const char* name, const auto& routine, Index spare = 0) {
  constexpr int query = -1;
  double wanted = 0;
  int info = 0;
  routine(&wanted, &query, &info);
  check_info(info, name);
  const int size = to_int(static_cast<Index>(wanted) + spare);
  std::vector<double> work(size);
  const double seconds = seconds_on_all_ranks([&] { routine(work.data(), &size, &info); });
  check_info(info, name);
  return seconds;
}

void check_elpa(int status) {
  if (status != ELPA_OK) throw NumericalError("ELPA returned the error " + std::to_string(status));
}

}  // namespace

Run scalapack_qr(BlockCyclicMatrix& a) {
  const int n = a.order();
  const Int layout = a.descriptor.data();
  std::vector<double> tau(n);
  Run run;
  run.seconds = seconds_of("pdgeqrf", [&](double* work, Int size, int* info) {
    pdgeqrf_(&n, &n, a.local.data(), &one, &one, layout, tau.data(), work, size, info);
  });
  run.values = a.diagonal();
  run.seconds += seconds_of("pdorgqr", [&](double* work, Int size, int* info) {
    pdorgqr_(&n, &n, &n, a.local.data(), &one, &one, layout, tau.data(), work, size, info);
  });
  return run;
}

Run scalapack_eigh(BlockCyclicMatrix& a) {
  const int n = a.order();
  const Int layout = a.descriptor.data();
  std::vector<double> values(n);
  std::vector<double> vectors(a.local.size());
  const int integer_count = 7 * n + 8 * a.grid.cols + 2;
  std::vector<int> integers(integer_count);
  // Its query leaves out some of what pdormtr needs.
  const Index spare = Index{a.block()} * (2 * n + a.block());
  const auto solve = [&](double* work, Int size, int* info) {
    pdsyevd_("V", "L", &n, a.local.data(), &one, &one, layout, values.data(), vectors.data(), &one, &one,
             layout, work, size, integers.data(), &integer_count, info, 1, 1);
  };
  const double seconds = seconds_of("pdsyevd", solve, spare);
  return {seconds, values};
}

Run scalapack_svd(BlockCyclicMatrix& a) {
  const int n = a.order();
  const Int layout = a.descriptor.data();
  std::vector<double> values(n);
  std::vector<double> u(a.local.size());
  std::vector<double> vt(a.local.size());
  const double seconds = seconds_of("pdgesvd", [&](double* work, Int size, int* info) {
    pdgesvd_("V", "V", &n, &n, a.local.data(), &one, &one, layout, values.data(), u.data(), &one, &one,
             layout, vt.data(), &one, &one, layout, work, size, info, 1, 1);
  });
  return {seconds, values};
}

Run elpa_eigh(BlockCyclicMatrix& a, int stages) {
  check_elpa(elpa_init(ELPA_API_VERSION));
  int status = ELPA_OK;
  const elpa_t solver = elpa_allocate(&status);
  check_elpa(status);
  const auto set = [&](const char* name, int value) {
    elpa_set(solver, name, value, &status);
    check_elpa(status);
  };
  set("na", a.order());
  set("nev", a.order());
  set("local_nrows", a.local_rows);
  set("local_ncols", a.local_cols);
  set("nblk", a.block());
  set("mpi_comm_parent", MPI_Comm_c2f(MPI_COMM_WORLD));
  set("process_row", a.grid.my_row);
  set("process_col", a.grid.my_col);
  check_elpa(elpa_setup(solver));
  set("solver", stages == 1 ? ELPA_SOLVER_1STAGE : ELPA_SOLVER_2STAGE);

  std::vector<double> values(a.order());
  std::vector<double> vectors(a.local.size());
  const double seconds = seconds_on_all_ranks(
      [&] { elpa_eigenvectors(solver, a.local.data(), values.data(), vectors.data(), &status); });
  check_elpa(status);
  elpa_deallocate(solver, &status);
  elpa_uninit(&status);
  return {seconds, values};
}

}  // namespace eigentile::bench
