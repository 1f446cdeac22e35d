// A report as lines of text.
#include <fmt/format.h>

#include <algorithm>
#include <eigentile/execution.hpp>

#include "runtime/trace/wording.hpp"

namespace eigentile {
namespace {

using runtime::time_text;
using Row = std::vector<std::string>;

std::string size_text(std::size_t bytes) {
  return bytes == 0 ? "0" : runtime::size_text(static_cast<double>(bytes));
}

/// The first row is the heading. Columns that hold only zeros are left out.
std::string table_text(const std::vector<Row>& rows) {
  if (rows.size() < 2) return "";
  std::vector<std::string> lines(rows.size());
  for (std::size_t column = 0; column < rows.front().size(); ++column) {
    const auto is_zero = [&](const Row& row) { return row[column] == "0"; };
    if (column > 0 && std::all_of(rows.begin() + 1, rows.end(), is_zero)) continue;
    std::size_t width = 0;
    for (const Row& row : rows) width = std::max(width, row[column].size());
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const std::string& cell = rows[k][column];
      lines[k] += column == 0 ? fmt::format("  {:<{}}", cell, width) : fmt::format("  {:>{}}", cell, width);
    }
  }
  std::string text = "\n";
  for (const std::string& line : lines) text.append(line).append("\n");
  return text;
}

}  // namespace

std::string to_string(const Report& report) {
  if (report.devices.empty()) return "no operation has been waited for\n";
  std::string text = fmt::format("{}: {}, of which start-up {}; {}; CPU budget {}", report.operation,
                                 time_text(report.seconds), time_text(report.startup_seconds),
                                 report.scheduled ? "scheduled" : "inline", report.cpu_budget);
  if (report.cpu_share < report.cpu_budget)
    text += ", of which other processes left " + std::to_string(report.cpu_share);
  text += "\nplaced on " + report.reason + "\n";

  std::vector<Row> devices{
      {"device", "tasks", "kernels", "launches", "transfers", "waiting", "received", "peak memory"}};
  for (const DeviceReport& each : report.devices) {
    devices.push_back({each.device.is_gpu() ? "GPU " + std::to_string(each.device.ordinal()) : "CPU",
                       std::to_string(each.tasks), time_text(each.kernel_seconds),
                       time_text(each.launch_seconds), time_text(each.transfer_seconds),
                       time_text(each.waiting_seconds), size_text(each.bytes_received),
                       size_text(each.peak_memory)});
  }
  std::vector<Row> stages{
      {"stage", "CPU tasks", "CPU kernels", "GPU tasks", "GPU kernels", "launches", "transfers", "waiting"}};
  for (const StageReport& each : report.stages) {
    stages.push_back({each.name, std::to_string(each.cpu_tasks), time_text(each.cpu_seconds),
                      std::to_string(each.gpu_tasks), time_text(each.gpu_seconds),
                      time_text(each.launch_seconds), time_text(each.transfer_seconds),
                      time_text(each.waiting_seconds)});
  }
  return text + table_text(devices) + table_text(stages);
}

}  // namespace eigentile
