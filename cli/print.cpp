#include "cli/print.hpp"

#include <fmt/format.h>

#include <cmath>
#include <eigentile/settings.hpp>
#include <iostream>

#include "cli/io/array.hpp"

namespace eigentile::cli {
namespace {

/// With no `digits`, the shortest text that reads back exactly. A complex number is spelled as in Python.
template <class T>
std::string number_text(T value, std::optional<int> digits = {}) {
  if constexpr (is_complex<T>) {
    return number_text(value.real(), digits) + (std::signbit(value.imag()) ? "" : "+") +
           number_text(value.imag(), digits) + 'j';
  } else {
    return digits ? fmt::format("{:.{}g}", value, *digits) : fmt::format("{}", value);
  }
}

/// The first and last few entries.
template <class T>
std::string preview(const Matrix<T>& values) {
  if (values.size() == 0) return "none";
  if (values.cols() > 1) return "a " + io::shape_text(values.rows(), values.cols()) + " matrix";
  constexpr Index each_end = is_complex<T> ? 1 : 3;
  std::string text;
  for (Index i = 0; i < values.size(); ++i) {
    if (i > 0) text += ", ";
    if (i == each_end && values.size() > 2 * each_end) {
      text += "..., ";
      i = values.size() - each_end;
    }
    text += number_text(values[i], 6);
  }
  return text;
}

template <class T>
std::string preview(const Batch<T>& values) {
  if (values.count() == 0) return "none";
  const std::string first = preview(io::member_of(values, 0));
  return values.shape().empty() ? first : first + " for matrix " + io::index_text(values.shape(), 0);
}

template <class T>
void print_rows(View<T> matrix) {
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index j = 0; j < matrix.cols; ++j) std::cout << (j > 0 ? " " : "") << number_text(matrix(i, j));
    std::cout << '\n';
  }
}

std::string ratio_text(const Ratio& ratio) {
  std::string text = rounded(ratio.value, 3) + " = " + ratio.formula;
  if (ratio.limit) text += (ratio.passes() ? ", limit " : ", OVER the limit of ") + rounded(*ratio.limit, 3);
  return ratio.member.empty() ? text : text + ", worst for matrix " + ratio.member;
}

std::string devices_text(const Report& report) {
  std::string text;
  if (report.cpu_tasks > 0) text = "CPU (budget " + std::to_string(report.cpu_budget) + ")";
  for (const DeviceReport& used : report.devices) {
    if (!used.device.is_gpu()) continue;
    text += (text.empty() ? "GPU " : " and GPU ") + std::to_string(used.device.ordinal());
    for (const GpuInfo& gpu : system_info().gpus) {
      if (gpu.ordinal == used.device.ordinal()) text += " (" + gpu.name + ")";
    }
  }
  return text.empty() ? "none" : text;
}

}  // namespace

std::string preview_text(const io::AnyArray& values) {
  return std::visit([](const auto& batch) { return preview(batch); }, values);
}

void print_summary(const Outcome& outcome) {
  std::cout << outcome.title << '\n';
  print_fact(outcome.values_name, preview_text(outcome.values));
  for (const Fact& fact : outcome.facts) print_fact(fact.name, fact.text);
  for (const Ratio& ratio : outcome.ratios) print_fact(ratio.name, ratio_text(ratio));
  print_fact("time", rounded(outcome.seconds, 3) + " s");
  print_fact("devices", devices_text(outcome.report));
  print_fact("tasks", std::to_string(outcome.report.cpu_tasks) + " on the CPU, " +
                          std::to_string(outcome.report.gpu_tasks) + " on the GPU");
}

void print_values(const io::AnyArray& values) {
  std::visit(
      [](const auto& batch) {
        const bool a_line_each = !batch.shape().empty() && batch.cols() == 1;
        for (Index k = 0; k < batch.count(); ++k) {
          if (k > 0 && !a_line_each) std::cout << '\n';
          print_rows(a_line_each ? batch[k].transposed() : batch[k]);
        }
      },
      values);
}

void print_fact(std::string_view name, std::string_view text) {
  std::cout << fmt::format("  {:<17}{}\n", name, text);
}

void print_note(std::string_view note) { std::cerr << "eigentile: note: " << note << '\n'; }

std::string rounded(double value, int significant_digits) { return number_text(value, significant_digits); }

}  // namespace eigentile::cli
