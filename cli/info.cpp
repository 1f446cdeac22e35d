#include "cli/info.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <eigentile/config.hpp>
#include <eigentile/settings.hpp>
#include <eigentile/sharing.hpp>
#include <iostream>

#include "cli/print.hpp"

namespace eigentile::cli {
namespace {

std::string gpu_text(const GpuInfo& gpu) {
  return fmt::format("{}, {:.3g} GiB, {} multiprocessors, compute capability {}.{}", gpu.name,
                     static_cast<double>(gpu.memory) / (1 << 30), gpu.multiprocessors,
                     gpu.compute_capability / 10, gpu.compute_capability % 10);
}

void print_ledger_state() {
  const LedgerContents ledger = read_ledger();
  if (ledger.directory.empty()) return print_fact("ledger", "off");
  if (const auto reason = why_ledger_is_unusable()) {
    return print_fact(
        "ledger", ledger.directory + " is unusable, so each process keeps its own budget (" + *reason + ")");
  }
  const auto busy = std::ranges::count(ledger.processes, LedgerEntry::State::busy, &LedgerEntry::state);
  print_fact("ledger",
             fmt::format("{} (processes: {}, busy: {})", ledger.directory, ledger.processes.size(), busy));
  for (const std::string& problem : ledger.problems) print_fact("", problem);
}

}  // namespace

std::string cpu_list(const std::vector<int>& cpus) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    if (first > 0) text += ',';
    text += std::to_string(cpus[first]);
    if (last > first) text.append("-").append(std::to_string(cpus[last]));
  }
  return text;
}

void print_info() {
  const SystemInfo system = system_info();
  std::cout << "eigentile " << version
            << (built_with_cuda ? ", built with CUDA\n" : ", built without CUDA\n");
  print_fact("CPUs", cpu_list(system.cpus) + " (" + system.cpus_reason + ")");
  print_fact("CPU budget", std::to_string(system.cpu_budget) + " (" + system.cpu_budget_reason + ")");
  print_ledger_state();
  for (const GpuInfo& gpu : system.gpus) print_fact("GPU " + std::to_string(gpu.ordinal), gpu_text(gpu));
  if (system.gpus.empty()) print_fact("GPUs", "none (" + system.no_gpu_reason + ")");
  print_fact("BLAS", system.blas);
  print_fact("cache", system.cache_directory.empty() ? "none" : system.cache_directory);
}

}  // namespace eigentile::cli
