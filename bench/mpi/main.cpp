// eigentile-bench-mpi: one fp64 problem on all ranks, beside ScaLAPACK and ELPA.
#include <cblas.h>
#include <fmt/format.h>
#include <malloc.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>

#include "accuracy/ratios.hpp"
#include "bench/mpi/rivals.hpp"

namespace eigentile::bench {
namespace {

constexpr const char* manual =
    R"(Each time is of one call with all vectors, or with Q, on a matrix that is already distributed. A rival is timed
on every grid of the ranks and with each block size, ELPA with each of its solvers, and its best is shown. Its
values must agree with ours, if we are timed too.
On one rank, ours is the ordinary call on a Matrix. "Peak" is the most resident memory of any rank during our
call, its input and results included, and "idle" what that rank had before the input was made.)";

struct Options {
  std::vector<std::string> works{"qr", "eigh", "svd"};
  int order = 4096;
  std::vector<int> blocks{32, 64};
  std::vector<int> grid_rows;
  std::vector<int> elpa_stages{1, 2};
  int threads = 1;
  std::vector<std::string> sides{"ours", "scalapack", "elpa"};

  bool times(const std::string& side) const { return std::ranges::count(sides, side) > 0; }
};

double resident_megabytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != field;) {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024 / 1e6;
}

void forget_peak_memory() {
  release_cached_memory();
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;
}

double over_ranks(MPI_Op operation, double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
  return value;
}

TiledMatrix<double> our_input(const mpi::Communicator& ranks, int order, bool symmetric) {
  const BlockCyclicMatrix a(order, {1, ranks.size()}, symmetric);
  if (ranks.size() > 1) return mpi::from_block_cyclic(ranks, a.local.data(), a.descriptor, a.grid);
  const Matrix<double> whole(order, order);
  std::ranges::copy(a.local, whole.begin());
  return TiledMatrix<double>(whole);
}

/// Returns what holds the values: R, or a column.
TiledMatrix<double> solve(const std::string& work, const TiledMatrix<double>& a, bool is_distributed) {
  const auto finish = [&](const auto&... results) {
    // A distributed call has ended already, and `get` would gather.
    if (!is_distributed) (results.get(), ...);
  };
  if (work == "qr") {
    const auto [q, r] = mpi::qr(a);
    finish(q, r);
    return r;
  }
  if (work == "eigh") {
    const auto [w, v] = mpi::eigh(a);
    finish(w, v);
    return w;
  }
  const auto [u, s, vh] = mpi::svd(a);
  finish(u, s, vh);
  return s;
}

/// Signs are left out, as those of R's diagonal are free.
bool agree(const Matrix<double>& ours, const std::vector<double>& theirs) {
  const double largest = std::abs(std::ranges::max(theirs, {}, [](double x) { return std::abs(x); }));
  const double tolerance = accuracy::spectral_limit * static_cast<double>(ours.rows()) *
                           std::numeric_limits<double>::epsilon() * largest;
  for (Index i = 0; i < ours.rows(); ++i) {
    const double difference = std::abs(ours(i, ours.cols() > 1 ? i : 0)) - std::abs(theirs[i]);
    if (std::isnan(difference) || std::abs(difference) > tolerance) return false;
  }
  return true;
}

struct Best {
  double seconds = std::numeric_limits<double>::infinity();
  std::string setting;

  std::string cell() const { return setting.empty() ? "" : fmt::format("{:.3g} ({})", seconds, setting); }
};

Best best_of(const auto& rival, const Options& options, int ranks, bool symmetric,
             const Matrix<double>& ours) {
  Best best;
  for (int rows = 1; rows <= ranks; ++rows) {
    const bool is_wanted = options.grid_rows.empty() || std::ranges::count(options.grid_rows, rows) > 0;
    if (ranks % rows != 0 || !is_wanted) continue;
    for (const int block : options.blocks) {
      BlockCyclicMatrix a(options.order, {rows, ranks / rows, block}, symmetric);
      const Run run = rival(a);
      if (options.times("ours") && !agree(ours, run.values))
        throw NumericalError("a rival's values are not ours");
      if (run.seconds < best.seconds)
        best = {run.seconds, fmt::format("{} x {}, blocks of {}", rows, ranks / rows, block)};
    }
  }
  return best;
}

Best best_of_elpa(const Options& options, int ranks, const Matrix<double>& ours) {
  Best best;
  for (const int stages : options.elpa_stages) {
    const auto solver = [&](BlockCyclicMatrix& a) { return elpa_eigh(a, stages); };
    const Best own = best_of(solver, options, ranks, /*symmetric=*/true, ours);
    if (own.seconds < best.seconds) best = {own.seconds, fmt::format("{}, {}-stage", own.setting, stages)};
  }
  return best;
}

/// The cells of our call. `values` are fetched only for the rivals.
std::string time_ours(const std::string& work, const Options& options, const mpi::Communicator& ranks,
                      Matrix<double>& values) {
  forget_peak_memory();
  const double idle = resident_megabytes("VmRSS:");
  const TiledMatrix<double> a = our_input(ranks, options.order, work == "eigh");
  forget_peak_memory();
  const std::size_t sent_before = ranks.bytes_sent();
  TiledMatrix<double> result;
  const double seconds = seconds_on_all_ranks([&] { result = solve(work, a, ranks.size() > 1); });
  const double sent = over_ranks(MPI_SUM, static_cast<double>(ranks.bytes_sent() - sent_before) / 1e6);
  const double peak = over_ranks(MPI_MAX, resident_megabytes("VmHWM:"));
  if (options.sides.size() > 1) values = result.get();
  return fmt::format("{:.3g} | {:.0f} | {:.0f} | {:.0f}", seconds, sent, peak, over_ranks(MPI_MAX, idle));
}

void compare(const Options& options) {
  const mpi::Communicator ranks(MPI_COMM_WORLD);
  openblas_set_num_threads(options.threads);
  std::cout << "| Work | Order | Ranks | s | Sent, MB | Peak, MB | Idle, MB | ScaLAPACK, s | ELPA, s |\n"
            << "|---|--:|--:|--:|--:|--:|--:|--:|--:|\n";
  for (const std::string& work : options.works) {
    const bool symmetric = work == "eigh";
    Matrix<double> values;
    const std::string ours = options.times("ours") ? time_ours(work, options, ranks, values) : "| | |";
    const auto routine = work == "qr" ? scalapack_qr : (symmetric ? scalapack_eigh : scalapack_svd);
    Best scalapack;
    Best elpa;
    if (options.times("scalapack")) scalapack = best_of(routine, options, ranks.size(), symmetric, values);
    if (options.times("elpa") && symmetric) elpa = best_of_elpa(options, ranks.size(), values);
    std::cout << fmt::format("| {} | {} | {} | {} | {} | {} |\n", work, options.order, ranks.size(), ours,
                             scalapack.cell(), elpa.cell())
              << std::flush;
  }
}

int run(int argc, char** argv) {
  Options options;
  CLI::App app("Times QR, eigh and the SVD on all ranks, beside ScaLAPACK and ELPA.", "eigentile-bench-mpi");
  app.option_defaults()->always_capture_default();
  app.add_option("works", options.works, "What to time")->check(CLI::IsMember(options.works));
  app.add_option("--order", options.order, "Of the square matrix")->check(CLI::Range(2, 1 << 20));
  app.add_option("--blocks", options.blocks, "The rivals' block sizes")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, 1024));
  app.add_option("--grid-rows", options.grid_rows, "Only the grids with so many rows")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--elpa-stages", options.elpa_stages, "ELPA's solvers, by their number of stages")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, 2));
  app.add_option("--threads", options.threads, "Of the rivals' BLAS, on each rank")
      ->check(CLI::Range(1, 1024));
  app.add_option("--sides", options.sides, "Whom to time")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(options.sides));
  app.footer(manual);
  CLI11_PARSE(app, argc, argv);
  compare(options);
  return 0;
}

}  // namespace
}  // namespace eigentile::bench

int main(int argc, char** argv) {
  int threads = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &threads);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) std::cout.setstate(std::ios::failbit);
  int status = 1;
  try {
    status = eigentile::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "eigentile-bench-mpi: " << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, status);  // a rival may have failed on this rank alone
  }
  MPI_Finalize();
  return status;
}
