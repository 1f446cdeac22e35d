#include "bench/solvers/compare_command.hpp"

#include <CLI/CLI.hpp>
#include <eigentile/error.hpp>
#include <memory>

#include "bench/common/machine.hpp"
#include "bench/solvers/measure.hpp"
#include "bench/solvers/table.hpp"

namespace eigentile::bench {
namespace {

constexpr const char* manual = R"(Rows:
  WORK,...:TYPE,...:SIZE,...  every combination, as in eigh,qr:f32,f64:1024,4096 or qr:f32:1000000x64
      WORK  eigh, eigvalsh, qr (Q left as reflectors), qr-q (Q formed), svd (thin), svdvals
      TYPE  f32, f64, c64, c128
      SIZE  N or MxN, or N@COUNT for a batch
  eig:TYPE,...:N@COUNT,...    the non-symmetric eigenproblem
  eigh-list:TYPE:N@COUNT      a list of semidefinite matrices of half rank, with orders from 64 to N in even ratios
  tasks[:LENGTH,...]          a chain of dependent empty tasks; the times are per task
  all                         the full table for the platform, which takes minutes
  batches                     the platform's table of batches

Platforms:
  cpu   host data and no GPU, against OpenBLAS's syevd, geqrf, orgqr and gesdd on as many threads
  gpu   data on GPU 0 and a CPU budget of 0, against cuSOLVER's syevd, geqrf, orgqr and gesvdp
  both  host data with CPUs and GPU 0 allowed, against our own faster run on either alone. The three take
        turns in every order, and each turn's first call meets memory pools that have not seen its size.

A batch's rival is named in its row. On the GPU it is the fastest of cuSOLVER's routes; a loop over the members
is timed on the first few, and scaled. On the CPU it is a loop of single-threaded LAPACK on each thread. Our
errors are the worst of all members, and the rival's the worst of the first few.

Times are medians after one warm-up call, which is shown as "first". Ours are of the public blocking call,
with its allocations and input checks. The rival's leave out the workspace query, the allocations, the
restoring of the input that it overwrites, and the copying of R. "ratio" is its time over ours, "cores" is
process CPU time over wall time in the timed calls, and "MiB" our peak memory beyond input and result.

The residual and the loss of orthogonality are LAPACK's test ratios, computed in double precision. A row
fails if ours is over 20 (eig), 30 (QR) or 50, or if our error is over both 20 epsilon and 10 times the rival's.
Without vectors, the residual is the largest difference from the rival's values, in units of
sqrt(max(M, N)) epsilon times the largest value.

Exit status: 0, 1 if a row failed, 2 for bad arguments.)";

struct Options {
  std::vector<std::string> rows;
  std::string target = "cpu";
  std::optional<int> threads;
  Repeats repeats;
  bool stages = false;
  std::string csv_path;
};

bool compare(const Options& options) {
  if (options.rows.empty()) throw InvalidArgument("name some rows, such as eigh:f64:1024; see --help");
  const Target target = targets.at(options.target);
  const std::vector<Row> rows = parse_rows(options.rows, target);
  const Platform platform = select_platform(target, options.threads);

  Table table(describe_machine(platform), options.stages, options.csv_path);
  bool passed = true;
  for (const Row& row : rows) {
    const Result result = measure(row, platform, options.repeats);
    table.add(result);
    passed = passed && result.failure.empty();
  }
  return passed;
}

}  // namespace

void add_compare_command(CLI::App& app, bool& passed) {
  const auto options = std::make_shared<Options>();
  app.add_option("rows", options->rows, "What to measure; see below");
  app.add_option("--on", options->target, "The platform")
      ->check(CLI::IsMember(targets))
      ->capture_default_str();
  app.add_option("--threads", options->threads, "CPU threads for each side (default: the CPU budget)");
  app.add_option("--seconds", options->repeats.seconds, "Time for a row's repeats, shared among its sides")
      ->check(CLI::Range(0.0, 3600.0))
      ->capture_default_str();
  app.add_option("--repeats", options->repeats.at_least, "The fewest repeats, however long they take")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
  app.add_flag("--stages", options->stages, "Also print the time and the tasks of each of our stages");
  app.add_option("--save", options->csv_path, "Write the rows to this CSV file as they are measured");
  app.footer(manual);
  app.callback([&app, &passed, options] {
    if (app.get_subcommands().empty()) passed = compare(*options);
  });
}

}  // namespace eigentile::bench
