#include "bench/solvers/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <eigentile/error.hpp>
#include <iomanip>
#include <iostream>

namespace eigentile::bench {
namespace {

using Figure = std::optional<double>;

struct Cell {
  const char* csv_heading;
  const char* heading;
  int width;
  /// Significant digits on the screen.
  int digits;
  Figure figure;
};

template <class Part>
Figure figure_of(const std::optional<Part>& part, double Part::* member, double scale = 1) {
  return part ? Figure((*part).*member * scale) : std::nullopt;
}

/// The numeric columns, for the screen and the file alike.
std::vector<Cell> cells_of(const Result& result) {
  const Score& ours = result.ours;
  const Score& rival = result.rival;
  const Figure our_ms = figure_of(ours.timing, &Timing::median_seconds, 1e3);
  const Figure rival_ms = figure_of(rival.timing, &Timing::median_seconds, 1e3);
  return {
      {"ms", "ms", 9, 4, our_ms},
      {"rival_ms", "rival", 9, 4, rival_ms},
      {"ratio", "ratio", 6, 3, our_ms && rival_ms ? Figure(*rival_ms / *our_ms) : std::nullopt},
      {"first_ms", "first", 8, 3, figure_of(ours.timing, &Timing::first_seconds, 1e3)},
      {"cores", "cores", 6, 3, figure_of(ours.timing, &Timing::cores)},
      {"rival_cores", "rival", 5, 3, figure_of(rival.timing, &Timing::cores)},
      {"extra_mib", "MiB", 7, 3, result.extra_bytes ? Figure(*result.extra_bytes * 0x1p-20) : std::nullopt},
      {"residual", "resid", 8, 2, figure_of(ours.accuracy.residual, &Deviation::ratio)},
      {"rival_residual", "rival", 7, 2, figure_of(rival.accuracy.residual, &Deviation::ratio)},
      {"orthogonality", "orthog", 8, 2, figure_of(ours.accuracy.orthogonality, &Deviation::ratio)},
      {"rival_orthogonality", "rival", 7, 2, figure_of(rival.accuracy.orthogonality, &Deviation::ratio)},
  };
}

/// Keeps the whole integer part of a time or a size, and uses an exponent only for extremes.
std::string rounded(double value, int digits) {
  if (!(value >= 1e-3 && value < 1e7)) return fmt::format("{:.{}g}", value, digits);
  const int integer_digits = static_cast<int>(std::floor(std::log10(value))) + 1;
  return fmt::format("{:.{}f}", value, std::max(0, digits - integer_digits));
}

void print_label(std::string_view work, std::string_view type, std::string_view size) {
  std::cout << fmt::format("{:<10}{:<4}{:>11}", work, type, size);
}

void print_cell(const Cell& cell, std::string_view text) {
  std::cout << fmt::format(" {:>{}}", text, cell.width);
}

void print_row(const Result& result) {
  const Row& row = result.row;
  print_label(name_of(row.work), row.type,
              std::to_string(row.rows) + (row.rows == row.cols ? "" : 'x' + std::to_string(row.cols)) +
                  (row.count == 0 ? "" : '@' + std::to_string(row.count)));
  for (const Cell& cell : cells_of(result)) {
    print_cell(cell, cell.figure ? rounded(*cell.figure, cell.digits) : "-");
  }
  if (!result.note.empty()) std::cout << "  " << result.note;
  if (!result.failure.empty()) std::cout << "  FAILED: " << result.failure;
  std::cout << '\n';
}

void print_tasks(const char* processor, Index tasks, double seconds) {
  if (tasks == 0) return;
  std::cout << fmt::format("{:>10} ms in {} {} task{}", rounded(1e3 * seconds, 4), tasks, processor,
                           tasks == 1 ? "" : "s");
}

void print_stages(const Report& report) {
  std::cout << "  last call: " << rounded(1e3 * report.seconds, 4) << " ms, "
            << (report.scheduled ? "through the scheduler" : "inline") << '\n';
  for (const StageReport& stage : report.stages) {
    std::cout << fmt::format("    {:<24}", stage.name);
    print_tasks("CPU", stage.cpu_tasks, stage.cpu_seconds);
    print_tasks("GPU", stage.gpu_tasks, stage.gpu_seconds);
    std::cout << '\n';
  }
}

void save_row(std::ostream& csv, const Result& result) {
  const Row& row = result.row;
  csv << name_of(row.work) << ',' << row.type << ',' << row.rows << ',' << row.cols << ',' << row.count
      << ',';
  for (const Cell& cell : cells_of(result)) {
    if (cell.figure) csv << *cell.figure;
    csv << ',';
  }
  if (result.report) csv << result.report->scheduled;
  csv << ',' << std::quoted(result.note, '"', '"') << ',' << std::quoted(result.failure, '"', '"') << '\n';
}

}  // namespace

Table::Table(const std::vector<std::string>& preamble, bool with_stages, const std::string& csv_path)
    : with_stages_(with_stages) {
  if (!csv_path.empty()) {
    csv_.open(csv_path);
    if (!csv_) throw InvalidArgument("cannot write to " + csv_path);
  }
  for (const std::string& line : preamble) {
    std::cout << "# " << line << '\n';
    csv_ << "# " << line << '\n';
  }
  print_label("work", "type", "size");
  csv_ << "work,type,rows,cols,count,";
  for (const Cell& cell : cells_of({})) {
    print_cell(cell, cell.heading);
    csv_ << cell.csv_heading << ',';
  }
  std::cout << '\n';
  csv_ << "scheduled,note,failure\n";
  flush();
}

void Table::add(const Result& result) {
  print_row(result);
  if (with_stages_ && result.report) print_stages(*result.report);
  save_row(csv_, result);
  flush();
}

void Table::flush() {
  std::cout.flush();
  if (csv_.is_open() && !csv_.flush()) throw ResourceError("writing the CSV file failed");
}

}  // namespace eigentile::bench
