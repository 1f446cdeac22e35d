#include "bench/matmul/command.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <iostream>
#include <map>
#include <memory>

#include "bench/common/machine.hpp"
#include "bench/matmul/contest.hpp"

namespace eigentile::bench {
namespace {

using namespace products;

constexpr const char* manual = R"(Products, for each type, length L and width W, or order:
  broadcast      [L/1024, 1024, 1, 1, 27] @ [1, 1, 160, 27, 27]; the rival gets it folded by hand into one GEMM
  inner          A^H B for row-major L x W matrices; inner-columns has column-major ones
  tall           a row-major L x W matrix times a W x W one; tall-columns has column-major ones
  square         two matrices of the order
  first-call     inner on host data, as the first call of a new process with the default settings

Platforms:
  cpu   host data and no GPU, against OpenBLAS on as many threads
  gpu   data on GPU 0 and a CPU budget of 0, against cuBLAS
  both  host data with CPUs and a warm GPU 0 allowed, against OpenBLAS on as many threads

Both sides are timed to completion; ours includes allocating the result. "ratio" is the rival's time over
ours. "GB/s" counts the operands and the result once, and "copy%" is that over the rate of a copy within the
GPU. "MiB" is our peak memory beyond operands and result, and "sent" the MiB that went to a GPU. Errors are in
epsilons of a typical entry. A row fails if ours is over twice the inner dimension, or in single precision
over both 20 and 10 times the rival's.)";

const std::map<std::string, Kind> kinds{{"first-call", Kind::first_call},
                                        {"broadcast", Kind::broadcast},
                                        {"inner", Kind::inner},
                                        {"inner-columns", Kind::inner_columns},
                                        {"tall", Kind::tall},
                                        {"tall-columns", Kind::tall_columns},
                                        {"square", Kind::square}};

struct Options {
  std::vector<std::string> products;
  std::vector<std::string> types{"f32"};
  std::vector<Index> lengths;
  std::vector<Index> widths{3};
  std::vector<Index> orders{4096};
  std::string target = "cpu";
  std::optional<int> threads;
  Repeats repeats;
};

std::vector<Case> cases_of(Kind kind, const Options& options) {
  const bool broadcast = kind == Kind::broadcast;
  const std::vector<Index> default_length{broadcast ? 128 * 1024 : 1'000'000};
  std::vector<Case> cases;
  for (const std::string& type : options.types) {
    if (kind == Kind::square) {
      for (const Index order : options.orders) cases.push_back({kind, type, order, order});
      continue;
    }
    for (const Index length : options.lengths.empty() ? default_length : options.lengths) {
      for (const Index width : broadcast ? std::vector<Index>{0} : options.widths) {
        cases.push_back({kind, type, length, width});
      }
    }
  }
  return cases;
}

double mebibytes(double bytes) { return std::round(bytes * 0x1p-20 * 100) / 100; }

void print_label(const std::string& name, const std::string& type, const std::string& size) {
  std::cout << fmt::format("{:<14}{:<5}{:>12}", name, type, size);
}

void print_row(const std::string& name, const Case& product,
               std::initializer_list<std::optional<double>> cells) {
  const bool has_width = product.kind != Kind::square && product.kind != Kind::broadcast;
  print_label(name, product.type,
              std::to_string(product.length) + (has_width ? 'x' + std::to_string(product.width) : ""));
  for (const std::optional<double>& cell : cells) {
    std::cout << fmt::format(" {:>9}", cell ? fmt::format("{:.4g}", *cell) : "-");
  }
}

bool run(const Options& options) {
  // Before anything starts the library in this process.
  std::vector<std::pair<Case, double>> first_calls;
  if (std::ranges::count(options.products, "first-call") > 0) {
    for (const Case& each : cases_of(Kind::first_call, options)) {
      first_calls.emplace_back(each, seconds_of_first_call(each));
    }
  }

  const Platform platform = select_platform(targets.at(options.target), options.threads);
  const Repeats repeats = options.repeats.shared_among(2);
  std::vector<std::string> preamble = describe_machine(platform);
  preamble.front() = "matmul on " + options.target + ", CPU budget " + std::to_string(platform.threads);
  const double copy_rate = platform.data().is_gpu() ? gpu_copy_bandwidth(repeats) : 0;
  if (copy_rate > 0) preamble.push_back("Copy: " + std::to_string(std::lround(copy_rate / 1e9)) + " GB/s");
  for (const std::string& line : preamble) std::cout << "# " << line << '\n';
  print_label("product", "type", "size");
  for (const char* heading :
       {"ms", "rival", "ratio", "GB/s", "copy%", "cores", "MiB", "sent", "error", "rival"}) {
    std::cout << fmt::format("{:>10}", heading);
  }
  std::cout << '\n';

  for (const auto& [product, seconds] : first_calls) {
    print_row("first-call", product, {1e3 * seconds});
    std::cout << '\n';
  }
  bool passed = true;
  for (const std::string& name : options.products) {
    if (kinds.at(name) == Kind::first_call) continue;
    for (const Case& product : cases_of(kinds.at(name), options)) {
      const Figures row = measure(product, platform.data(), repeats);
      const double seconds = row.ours.median_seconds;
      const double rate = row.bytes / seconds;
      print_row(name, product,
                {1e3 * seconds, 1e3 * row.rival.median_seconds, row.rival.median_seconds / seconds,
                 rate / 1e9, copy_rate > 0 ? std::optional(100 * rate / copy_rate) : std::nullopt,
                 row.ours.cores, mebibytes(row.extra_bytes), mebibytes(row.bytes_sent_to_gpu),
                 row.error.epsilons, row.rival_error.epsilons});
      std::cout << (row.failure.empty() ? "" : "  FAILED: " + row.failure) << '\n' << std::flush;
      passed = passed && row.failure.empty();
    }
  }
  return passed;
}

}  // namespace

void add_matmul_command(CLI::App& app, bool& passed) {
  const auto options = std::make_shared<Options>();
  CLI::App& command = *app.add_subcommand("matmul", "Matrix products");
  command.add_option("products", options->products, "What to measure; see below")
      ->required()
      ->check(CLI::IsMember(kinds));
  const auto add_list = [&](const char* name, auto& list, const CLI::Validator& valid,
                            const char* description) {
    // One word for each list, so that products may follow it.
    command.add_option(name, list, description)->delimiter(',')->allow_extra_args(false)->check(valid);
  };
  const CLI::Range extent(1, std::numeric_limits<int>::max());
  add_list("--types", options->types, CLI::IsMember({"f32", "f64", "c64", "c128"}), "Default: f32");
  add_list("--lengths", options->lengths, extent, "L (default: 1000000, and 131072 for broadcast)");
  add_list("--widths", options->widths, extent, "W (default: 3)");
  add_list("--orders", options->orders, extent, "Of square products (default: 4096)");
  command.add_option("--on", options->target, "The platform")
      ->check(CLI::IsMember(targets))
      ->capture_default_str();
  command.add_option("--threads", options->threads, "CPU threads for each side (default: the CPU budget)");
  command
      .add_option("--seconds", options->repeats.seconds, "Time for a row's repeats, shared among its sides")
      ->check(CLI::Range(0.0, 3600.0))
      ->capture_default_str();
  command.footer(manual);
  command.callback([&passed, options] { passed = run(*options); });
}

}  // namespace eigentile::bench
