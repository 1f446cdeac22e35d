// The results, on standard output and in a CSV file.
#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "bench/solvers/result.hpp"

namespace eigentile::bench {

/// Flushes every row, so that a run that is cut short keeps what it has measured.
class Table {
 public:
  /// Writes the preamble, as comments, and the headings. An empty path saves nothing.
  Table(const std::vector<std::string>& preamble, bool with_stages, const std::string& csv_path);

  void add(const Result& result);

 private:
  void flush();

  bool with_stages_;
  std::ofstream csv_;
};

}  // namespace eigentile::bench
