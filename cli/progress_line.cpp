#include "cli/progress_line.hpp"

#include <fmt/format.h>

#include <unistd.h>

#include <iostream>
#include <utility>

namespace eigentile::cli {

ProgressLine::ProgressLine(std::string activity) : activity_(std::move(activity)) {}

ProgressLine::~ProgressLine() {
  if (shown_) std::cerr << "\r\033[K";
}

void ProgressLine::update(double fraction_done) {
  const double seconds = elapsed_seconds();
  if (seconds < 1 || isatty(STDERR_FILENO) == 0) return;
  std::cerr << fmt::format("\r{}: {:3.0f}% after {:.0f} s\033[K", activity_, 100 * fraction_done, seconds);
  shown_ = true;
}

double ProgressLine::elapsed_seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

}  // namespace eigentile::cli
